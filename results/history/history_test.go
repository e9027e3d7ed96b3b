package history_test

import (
	"errors"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"pgregory.net/rapid"

	"kindsoak/internal/base/seeded"
	"kindsoak/results/history"
)

var header = history.Header{CellID: history.CellID{Kubernetes: "v1.34.3", Workload: "app", Route: history.Service}}

func requests() *rapid.Generator[[]history.Request] {
	micros := rapid.Map(rapid.Int64Range(0, 1<<40), func(n int64) history.Micros { return history.Micros(n) })
	return rapid.SliceOf(rapid.Custom(func(t *rapid.T) history.Request {
		return history.Request{
			Mode:       history.NewConnections,
			Sent:       micros.Draw(t, "sent"),
			Latency:    micros.Draw(t, "latency"),
			Lag:        micros.Draw(t, "lag"),
			Outcome:    history.Outcome(rapid.IntRange(1, 599).Draw(t, "outcome")),
			Connection: history.Connection(rapid.IntRange(0, 2).Draw(t, "connection")),
			Replays:    rapid.Uint8().Draw(t, "replays"),
			RoutedTo:   history.Destination(rapid.String().Draw(t, "routed")),
			CutBy:      history.Destination(rapid.String().Draw(t, "cut")),
			AnsweredBy: rapid.String().Draw(t, "answered"),
		}
	}))
}

func TestAllThatWasFlushedSurvivesAKill(t *testing.T) {
	seeded.Check(t, func(r *rapid.T) {
		dir, flushed, later := t.TempDir(), requests().Draw(r, "flushed"), requests().Draw(r, "later")
		w, err := history.Create(dir, header)
		if err != nil {
			r.Fatal(err)
		}
		read := func(want []history.Request, wantErr error) {
			var got []history.Request
			visitor := history.Visitor{Request: func(request history.Request) { got = append(got, request) }}
			err := history.Read(history.Path(dir, header.CellID), visitor)
			if !slices.Equal(got, want) || !errors.Is(err, wantErr) {
				r.Fatalf("got %v, %v; want %v, %v", got, err, want, wantErr)
			}
		}
		for _, request := range flushed {
			w.Request(request)
		}
		if err := w.Flush(); err != nil {
			r.Fatal(err)
		}
		for _, request := range later {
			w.Request(request)
		}
		read(flushed, history.ErrTruncated)
		if err := w.Close(history.End{}); err != nil {
			r.Fatal(err)
		}
		read(slices.Concat(flushed, later), nil)
	})
}

func TestEventsRoundTrip(t *testing.T) {
	dir := t.TempDir()
	want := history.Event{
		At: 5, Kind: history.EndpointChanged, Source: history.FromAPI, Pod: "a\n\"b\"",
		Endpoint: &history.Endpoint{Serving: true},
	}
	w, err := history.Create(dir, header)
	if err != nil {
		t.Fatal(err)
	}
	w.Event(want)
	var got history.Event
	visitor := history.Visitor{Event: func(e history.Event) { got = e }}
	err = errors.Join(w.Close(history.End{}), history.Read(history.Path(dir, header.CellID), visitor))
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := history.Create(dir, header); !errors.Is(err, os.ErrExist) {
		t.Errorf("a second history of the cell: got %v", err)
	}
}

func TestBadFilesAreRefusedWithTheCause(t *testing.T) {
	const start = `{"header":{"formatVersion":1}}` + "\n"
	compressor, err := zstd.NewWriter(nil)
	if err != nil {
		t.Fatal(err)
	}
	for text, cause := range map[string]string{
		`{"header":{"formatVersion":99,"start":7}}` + "\n":        "format version 99",
		`{"event":{}}` + "\n":                                     "no formatVersion",
		start + "{\n":                                             "corrupt at record 2",
		start + `{"novelty":1}` + "\n":                            "unknown record",
		start + `{"requests":{"mode":"new","sent":[1]}}` + "\n":   "differ in length",
		start + `{"requests":{"mode":"other","sent":[1]}}` + "\n": "unknown mode",
	} {
		path := t.TempDir() + "/cell.jsonl.zst"
		if err := os.WriteFile(path, compressor.EncodeAll([]byte(text), nil), 0o644); err != nil {
			t.Fatal(err)
		}
		err := history.Read(path, history.Visitor{})
		if err == nil || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), path) {
			t.Errorf("%q: got %v, want %q", text, err, cause)
		}
	}
}
