package load

import (
	"crypto/tls"
	"net"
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

// Secure reports whether the protocol uses TLS.
func (p Protocol) Secure() bool { return p == HTTPS || p == H2 }

// Multiplexed reports whether it is HTTP/2.
func (p Protocol) Multiplexed() bool { return p == H2 || p == H2C }

func (p Plan) origin() string {
	if p.Protocol.Secure() {
		return "https://" + p.Address.String()
	}
	return "http://" + p.Address.String()
}

func (p Plan) transport(mode history.Mode, dialer *dialer) *http.Transport {
	var protocols http.Protocols
	protocols.SetHTTP1(!p.Protocol.Multiplexed())
	protocols.SetHTTP2(p.Protocol == H2)
	protocols.SetUnencryptedHTTP2(p.Protocol == H2C)
	name := p.Targets[0].Header.Get("Host")
	if host, _, err := net.SplitHostPort(name); err == nil {
		name = host
	}
	return &http.Transport{
		Protocols:           &protocols,
		DialContext:         dialer.dial,
		DisableKeepAlives:   mode == history.NewConnections,
		DisableCompression:  true,
		MaxIdleConnsPerHost: p.maxInFlight(),
		IdleConnTimeout:     IdleLimit,
		// The peer is a pod of our own cluster, whose certificate is made out to its real site.
		TLSClientConfig:     &tls.Config{InsecureSkipVerify: true, ServerName: name},
		TLSHandshakeTimeout: p.Timeout,
		// A time-out ends only its stream, so a connection to a pod that has vanished would be used for ever.
		HTTP2: &http.HTTP2Config{SendPingTimeout: p.Timeout, PingTimeout: p.Timeout},
	}
}
