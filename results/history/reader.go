package history

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/klauspost/compress/zstd"
)

// ErrTruncated tells that a history stops before its End. All that precedes the cut has been read.
var ErrTruncated = errors.New("the history is truncated")

const maxLineBytes = 4 << 20

// Visitor receives a history's records in the order of writing, which is only
// roughly that of time. Its functions may be nil.
type Visitor struct {
	Header  func(Header)
	Event   func(Event)
	Request func(Request)
	Health  func(Health)
	End     func(End)
}

// Read streams the history at path to visit. Its errors name the file.
func Read(path string, visit Visitor) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if err := decode(file, visit); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func decode(compressed io.Reader, visit Visitor) error {
	plain, err := zstd.NewReader(compressed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(32<<20))
	if err != nil {
		return err
	}
	defer plain.Close()
	lines := bufio.NewReaderSize(plain, maxLineBytes)
	ended := false
	var batches batchScanner
	var streams []Mode
	for number := 1; ; number++ {
		line, err := lines.ReadSlice('\n')
		switch {
		case errors.Is(err, io.EOF) && ended && len(line) == 0:
			return nil
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			return ErrTruncated
		case err != nil:
			return fmt.Errorf("the history is corrupt: %w", err)
		}
		if number == 1 {
			if err := checkHeader(line); err != nil {
				return err
			}
		}
		var r record
		if r.Requests = batches.scan(line); r.Requests == nil {
			r, err = decodeRecord(line)
		}
		if r.Header != nil {
			streams = r.Header.complete().Streams
		}
		if err == nil && r.Requests != nil && !slices.Contains(streams, r.Requests.Mode) {
			err = errors.New("a batch of requests has an unknown mode")
		}
		if err == nil {
			err = r.deliver(visit)
		}
		if err != nil {
			return fmt.Errorf("the history is corrupt at record %d: %w", number, err)
		}
		ended = r.End != nil
	}
}

func decodeRecord(line []byte) (r record, err error) {
	err = json.Unmarshal(line, &r)
	return r, err
}

// checkHeader reads the version alone, since the rest may have another shape in a newer format.
func checkHeader(line []byte) error {
	var first struct {
		Header struct{ FormatVersion int }
	}
	if err := json.Unmarshal(line, &first); err != nil {
		return fmt.Errorf("the history is corrupt at record 1: %w", err)
	}
	return CheckFormat(first.Header.FormatVersion)
}

func (r record) deliver(visit Visitor) error {
	switch {
	case r.Header != nil:
		call(visit.Header, r.Header.complete())
	case r.Event != nil:
		call(visit.Event, *r.Event)
	case r.Health != nil:
		call(visit.Health, *r.Health)
	case r.End != nil:
		call(visit.End, *r.End)
	case r.Requests != nil:
		return r.Requests.each(visit.Request)
	default:
		return errors.New("unknown record")
	}
	return nil
}

func call[T Header | Event | Health | End](visit func(T), value T) {
	if visit != nil {
		visit(value)
	}
}
