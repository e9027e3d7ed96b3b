package load

import (
	"context"
	"errors"
	"net"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	firstPort    = 1024
	portCount    = 1<<16 - firstPort
	portAttempts = 200
)

// dialer chooses source ports itself, for two reasons. The port of a connection
// that failed is then known, and finds its entry in the kernel's connection
// tracking. And taking them in turn puts off reuse for as long as possible: a
// port reused early can meet a stale entry that still points at a dead pod.
type dialer struct {
	timeout time.Duration
	next    atomic.Uint32
}

// trackedConn is a connection that knows its Socket.
type trackedConn struct {
	net.Conn
	socket Socket
}

func (d *dialer) dial(ctx context.Context, _, address string) (net.Conn, error) {
	for tries := 1; ; tries++ {
		socket := Socket{Port: uint16(firstPort + d.next.Add(1)%portCount), Dialed: time.Now()}
		if trace, ok := ctx.Value(traceKey{}).(*trace); ok {
			trace.dialing(socket)
		}
		tcp := net.Dialer{Timeout: d.timeout, KeepAlive: -1, LocalAddr: &net.TCPAddr{Port: int(socket.Port)}}
		conn, err := tcp.DialContext(ctx, "tcp4", address)
		if err == nil {
			return trackedConn{conn, socket}, nil
		}
		if !errors.Is(err, syscall.EADDRINUSE) || tries == portAttempts {
			return nil, err
		}
	}
}
