package load

import (
	"context"
	"net/http"
	"time"

	"kindsoak/results/history"
)

// Protocol is what the generator speaks.
type Protocol string

// The protocols. HTTP and HTTPS are HTTP/1.1; H2 is HTTP/2 over TLS, and H2C without it.
const (
	HTTP  Protocol = "http"
	HTTPS Protocol = "https"
	H2    Protocol = "h2"
	H2C   Protocol = "h2c"
)

// IdleLimit is how long a connection is kept without a request, as by Go's default client.
const IdleLimit = 90 * time.Second

// driver is a protocol's client for one stream. Pacing, the time-out, source ports and reporting are not its concern.
type driver interface {
	// send makes one exchange, to its end or that of ctx, and tells tr of each attempt and its connection.
	// Calls overlap. The request holds the target, and need not be sent as it is.
	send(ctx context.Context, request *http.Request, tr *trace) answer
	// close is called when no exchange is left.
	close()
}

// answer is a driver's judgement of one exchange.
type answer struct {
	outcome              history.Outcome
	answeredBy, routedTo string
	// cause is the error behind a failure, if there was one.
	cause error
}

// registration is all that is known of a protocol.
type registration struct {
	name                Protocol
	secure, multiplexed bool
	// open returns a driver that connects through the dialer alone.
	open func(Plan, history.Mode, *dialer) driver
}

// registry is a function because drivers refer back to it, which a variable's initialiser may not.
func registry() []registration {
	return []registration{
		{name: HTTP, open: openHTTP},
		{name: HTTPS, open: openHTTP, secure: true},
		{name: H2, open: openHTTP, secure: true, multiplexed: true},
		{name: H2C, open: openHTTP, multiplexed: true},
	}
}

// Protocols returns all that the generator speaks.
func Protocols() []Protocol {
	var names []Protocol
	for _, r := range registry() {
		names = append(names, r.name)
	}
	return names
}

// registration is that of HTTP for a plan that names no known protocol.
func (p Protocol) registration() registration {
	for _, r := range registry() {
		if r.name == p {
			return r
		}
	}
	return HTTP.registration()
}

// Secure reports whether the protocol uses TLS.
func (p Protocol) Secure() bool { return p.registration().secure }

// Multiplexed reports whether it is HTTP/2.
func (p Protocol) Multiplexed() bool { return p.registration().multiplexed }

func (p Plan) origin() string {
	if p.Protocol.Secure() {
		return "https://" + p.Address.String()
	}
	return "http://" + p.Address.String()
}
