package load

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"kindsoak/results/history"
)

type traceKey struct{}

// trace gathers what vegeta's Result lacks: typed errors, attempts and sockets.
type trace struct {
	mu       sync.Mutex
	began    time.Time
	attempts uint8
	result   Result
	err      error
}

func (t *trace) attempting(string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.attempts > 0 && t.result.Connection == history.NotConnected {
		return // HTTP/2 asks again when another request has taken the connection. Nothing was sent.
	}
	if t.attempts++; t.attempts == 2 {
		t.result.First = t.result.Last
	}
	t.result.Last, t.result.Connection = Socket{}, history.NotConnected
}

func (t *trace) dialing(socket Socket) {
	t.mu.Lock()
	defer t.mu.Unlock()
	// An idle connection may have been taken while this one was being dialled.
	if t.result.Connection == history.NotConnected {
		t.result.Last = socket
	}
}

func (t *trace) connected(socket Socket, reused bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.result.Last, t.result.Connection = socket, history.Fresh
	if reused {
		t.result.Connection = history.Reused
	}
}

func (t *trace) finish() Result {
	t.mu.Lock()
	defer t.mu.Unlock()
	result := t.result
	result.Replays = max(t.attempts, 1) - 1
	if t.err != nil {
		result.Outcome, result.cause = classify(t.err), t.err
	}
	return result
}

func classify(err error) history.Outcome {
	var network net.Error
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		return history.Refused
	case errors.Is(err, syscall.ECONNRESET), errors.Is(err, syscall.EPIPE):
		return history.Reset
	case errors.Is(err, syscall.EHOSTUNREACH), errors.Is(err, syscall.ENETUNREACH):
		return history.Unreachable
	case errors.As(err, &network) && network.Timeout():
		return history.Timeout
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, net.ErrClosed):
		return history.EOF
	}
	for _, known := range unexportedErrors {
		if strings.Contains(err.Error(), known.text) {
			return known.outcome
		}
	}
	return history.OtherError
}

// unexportedErrors are those of net/http that can be told only by their text.
var unexportedErrors = []struct {
	text    string
	outcome history.Outcome
}{
	{"server closed idle connection", history.EOF},
	{"GOAWAY", history.EOF},
	{"http2: client conn could not be established", history.EOF},
	{"http2: client conn is closed", history.EOF},
	{"http2: no cached connection", history.EOF},
	{"http2: client connection lost", history.Timeout},
	{"REFUSED_STREAM", history.Reset},
}

// tracer is the RoundTripper that keeps a trace for each of vegeta's sequence numbers.
type tracer struct {
	transport *http.Transport
	dialer    *dialer
	timeout   time.Duration

	mu     sync.Mutex
	traces map[uint64]*trace
}

func (t *tracer) RoundTrip(request *http.Request) (*http.Response, error) {
	seq, err := strconv.ParseUint(request.Header.Get("X-Vegeta-Seq"), 10, 64)
	if err != nil {
		return nil, err
	}
	tr := &trace{began: time.Now()}
	t.mu.Lock()
	t.traces[seq] = tr
	t.mu.Unlock()

	ctx, cancel := context.WithTimeout(context.WithValue(request.Context(), traceKey{}, tr), t.timeout)
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GetConn: tr.attempting, GotConn: func(info httptrace.GotConnInfo) {
		tr.connected(t.dialer.socketOf(info.Conn), info.Reused)
	}})
	transport := t.transport
	if transport.DisableKeepAlives && !transport.Protocols.HTTP1() {
		transport = transport.Clone() // HTTP/2 pools even a connection that is for one request.
		// A transport appends to this list at its first request, and Clone leaves it shared.
		transport.TLSClientConfig.NextProtos = slices.Clone(transport.TLSClientConfig.NextProtos)
	}
	response, err := transport.RoundTrip(request.WithContext(ctx))

	tr.mu.Lock()
	defer tr.mu.Unlock()
	if err != nil {
		cancel()
		tr.err = err
		return nil, err
	}
	tr.result.Outcome = history.Outcome(response.StatusCode)
	tr.result.AnsweredBy, tr.result.RoutedTo = response.Header.Get(PodHeader), response.Header.Get(RoutedHeader)
	response.Body = &tracedBody{response.Body, tr, cancel}
	return response, nil
}

// take returns the result of a finished request and forgets it.
func (t *tracer) take(seq uint64) Result {
	t.mu.Lock()
	tr := t.traces[seq]
	delete(t.traces, seq)
	t.mu.Unlock()
	if tr == nil {
		return Result{Outcome: history.OtherError}
	}
	return tr.finish()
}

// oldestOpen returns when the oldest request not yet taken began, or now if there is none.
func (t *tracer) oldestOpen(now time.Time) time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, tr := range t.traces {
		if tr.began.Before(now) {
			now = tr.began
		}
	}
	return now
}

// tracedBody notices a response that is cut short.
type tracedBody struct {
	io.ReadCloser
	trace  *trace
	cancel context.CancelFunc
}

func (b *tracedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		b.trace.mu.Lock()
		b.trace.err = err
		b.trace.mu.Unlock()
	}
	return n, err
}

func (b *tracedBody) Close() error {
	defer b.cancel()
	return b.ReadCloser.Close()
}
