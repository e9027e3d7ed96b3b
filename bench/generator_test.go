package bench

import (
	"bytes"
	"context"
	"encoding/gob"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"kindsoak/internal/agent"
	"kindsoak/internal/agent/load"
	"kindsoak/internal/cluster/bundle"
	"kindsoak/results/history"
)

const (
	// ratePerMode makes 1,000 requests a second in all.
	ratePerMode = 500
	loadFor     = 5 * time.Second
	turns       = 3
)

// BenchmarkGenerator has the generator and `vegeta attack` send the same load to a server on loopback, in turns.
func BenchmarkGenerator(b *testing.B) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(20 * time.Millisecond)
		w.Header().Set(load.PodHeader, "app-7f96ff9c85-zjvrx")
		_, _ = io.WriteString(w, "ok\n")
	}))
	defer server.Close()
	binary, err := bundle.Agent(b.Context(), runtime.GOARCH)
	must(b, err)
	var ours, theirs time.Duration
	for range turns {
		ours += generatorCost(b, binary, server.Listener.Addr().String()) / turns
		// One command has one connection mode, so each takes half of the requests.
		theirs += (vegetaCost(b, server.URL, true) + vegetaCost(b, server.URL, false)) / (2 * turns)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(ours.Microseconds()), "µs/request")
	b.ReportMetric(float64(theirs.Microseconds()), "vegeta-µs/request")
	b.ReportMetric(float64(ours)/float64(theirs), "ratio")
}

func generatorCost(b *testing.B, binary, address string) time.Duration {
	var said bytes.Buffer
	ended := make(chan *exec.Cmd, 1)
	run := func(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer) error {
		cmd := exec.CommandContext(ctx, binary, agent.RoleLoad)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, io.MultiWriter(&said, stdout), stderr
		cmd.Env = []string{"GOMAXPROCS=" + strconv.Itoa(load.Threads(ratePerMode))}
		defer func() { ended <- cmd }()
		return cmd.Run()
	}
	generator, err := load.Connect(b.Context(), run, load.Config{
		Address: netip.MustParseAddrPort(address), Protocol: load.HTTP,
		Targets: []load.Target{{Method: http.MethodGet, Path: "/"}}, Browse: true,
		Rate: ratePerMode, Timeout: 2 * time.Second, Deadline: 2 * loadFor, PreflightTimeout: loadFor,
	})
	must(b, err)
	must(b, generator.Begin())
	served := 0
	for message := (load.Message{}); message.Planned == nil; {
		message, err = generator.Next()
		must(b, err)
		for _, result := range message.Results {
			served++
			if result.Outcome.Failed() {
				b.Fatalf("a request ended with %s", result.Outcome)
			}
		}
	}
	generator.Stop()
	return (cpuTime(<-ended) + recordingTime(b, &said)) / time.Duration(served)
}

// recordingTime is how long one thread takes over the harness's part: decoding the messages, and writing the history.
func recordingTime(b *testing.B, said io.Reader) time.Duration {
	began, messages := time.Now(), gob.NewDecoder(said)
	w, err := history.Create(b.TempDir(), history.Header{})
	must(b, err)
	for {
		var message load.Message
		must(b, messages.Decode(&message))
		for _, r := range message.Results {
			w.Request(history.Request{
				Mode: r.Mode, Sent: history.MicrosOf(r.Sent.Sub(began)),
				Latency: history.MicrosOf(r.Latency), Lag: history.MicrosOf(r.Lag),
				Outcome: r.Outcome, Connection: r.Connection, RoutedTo: history.Destination(r.AnsweredBy), AnsweredBy: r.AnsweredBy,
			})
		}
		must(b, w.Flush())
		if message.Planned != nil {
			must(b, w.Close(history.End{}))
			return time.Since(began)
		}
	}
}

func vegetaCost(b *testing.B, url string, keepAlive bool) time.Duration {
	results := filepath.Join(b.TempDir(), "results.bin")
	attack := program(b, "vegeta", "attack", "-rate", strconv.Itoa(2*ratePerMode), "-duration", loadFor.String(),
		"-timeout", "2s", "-keepalive="+strconv.FormatBool(keepAlive), "-output", results)
	attack.Stdin = strings.NewReader("GET " + url)
	must(b, attack.Run())
	report, err := program(b, "vegeta", "report", results).Output()
	must(b, err)
	if !strings.Contains(string(report), "100.00%") {
		b.Fatalf("vegeta's requests failed:\n%s", report)
	}
	return cpuTime(attack) / time.Duration(2*ratePerMode*loadFor.Seconds())
}
