package load

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"kindsoak/results/history"
)

// BenchmarkExchange is what one request costs between vegeta and the result, with the server's share included.
func BenchmarkExchange(b *testing.B) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"id": 1}`) }))
	defer server.Close()
	capturing := step(http.MethodGet, "/{{id}}")
	capturing.Capture = map[string]string{"order": "id"}
	for name, journey := range map[string]*Journey{"plain": nil, "journey": {Steps: []Step{capturing}}} {
		b.Run(name, func(b *testing.B) {
			config, ports := planFor(server.URL), &dialer{}
			if config.Browse, config.Journey = true, journey; journey != nil {
				config.script = newScript(config, ports)
			}
			tracer := newStream(history.ReusedConnections, config, ports).tracer
			defer tracer.driver.close()
			request := httptest.NewRequestWithContext(b.Context(), http.MethodGet, server.URL, nil)
			request.Header.Set(numberHeader, "1")
			b.ReportAllocs()
			for b.Loop() {
				//nolint:bodyclose // It has none.
				if _, err := tracer.RoundTrip(request); err != nil || tracer.take(1).Outcome.Failed() {
					b.Fatal("the request failed", err)
				}
			}
		})
	}
}
