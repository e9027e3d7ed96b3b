package watcher

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAPortIsSeenToCloseWithoutBeingConnectedTo(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("nodes run Linux")
	}
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	const gone = 1 << 30
	port := Port{Key: "pod", PIDs: []int{gone, os.Getpid()}, Number: netip.MustParseAddrPort(listener.Addr().String()).Port()}
	seen := make(chan Observation, 1)
	port.watch(t.Context(), func(s Observation) { seen <- s })
	if len(seen) == 0 || (<-seen).Open != "pod" {
		t.Fatal("the port was not seen to be open")
	}
	port.UntilClosed = true
	go port.watch(t.Context(), func(s Observation) { seen <- s })
	must(t, listener.SetDeadline(time.Now().Add(4*portPoll)))
	if _, err := listener.Accept(); err == nil || len(seen) > 0 {
		t.Fatalf("accepting: %v; %d observations while it was open", err, len(seen))
	}
	must(t, listener.Close())
	if got := <-seen; got.Closed != "pod" {
		t.Errorf("got %+v", got)
	}
}

func TestTheTimeOfASyncIsReadFromOldAndNewKubeProxies(t *testing.T) {
	const metrics = "# HELP\nkubeproxy_sync_proxy_rules_last_timestamp_seconds 1.7673230455e+09\n"
	for health, want := range map[string]time.Time{
		`{"lastUpdated":"2026-01-02T03:04:09Z","status":{"IPv4":{"lastUpdated":"2026-01-02T03:04:07Z"}}}`: time.Unix(1767323047, 0),
		`{"lastUpdated": "2026-01-02 03:04:09 +0000 UTC m=+12.345"}`:                                      time.Unix(1767323045, 5e8),
	} {
		pages := map[string]string{"/healthz": health, "/metrics": metrics}
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.WriteString(w, pages[r.URL.Path])
		}))
		t.Cleanup(server.Close)
		watcher := syncWatcher{health: server.URL + "/healthz", metrics: server.URL + "/metrics"}
		if got, err := watcher.lastSync(server.Client()); err != nil || !got.Equal(want) {
			t.Errorf("%s: got %v, %v", health, got, err)
		}
	}
}

func TestTheGateHoldsOnlyAControllersFirstDeletionAndRefusesNone(t *testing.T) {
	seen := make(chan Observation, 1)
	g := &webhook{report: func(s Observation) { seen <- s }, held: map[uint64]chan struct{}{}}
	must(t, g.open(t.Context()))
	opened, roots := (<-seen).Webhook, x509.NewCertPool()
	roots.AppendCertsFromPEM(opened.Certificate)
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	answers := make(chan string, 1)
	ask := func(user, deleted string) {
		const form = `{"request":{"uid":"7","userInfo":{"username":%q},
			"oldObject":{"metadata":{"name":"a","deletionTimestamp":%s},"spec":{"nodeName":"n"}}}}`
		response, err := client.Post(opened.URL, "application/json", strings.NewReader(fmt.Sprintf(form, user, deleted)))
		if err != nil {
			answers <- err.Error()
			return
		}
		defer func() { _ = response.Body.Close() }()
		body, _ := io.ReadAll(response.Body)
		answers <- string(body)
	}
	mustBeAllowed := func() {
		t.Helper()
		if answer := <-answers; !strings.Contains(answer, `"uid":"7","allowed":true`) || len(seen) > 0 {
			t.Fatalf("got %s", answer)
		}
	}
	const controller = "system:serviceaccount:kube-system:replicaset-controller"
	ask("kubernetes-admin", "null")
	mustBeAllowed()
	ask(controller, `"2026-01-02T03:04:05Z"`)
	mustBeAllowed()

	go ask(controller, "null")
	held := (<-seen).PendingAdmission
	if held.Pod != "a" || held.Node != "n" || len(answers) > 0 {
		t.Fatalf("got %+v", held)
	}
	g.admit(held.ID)
	mustBeAllowed()
}

func TestTheWebhookHoldsTheCreationOfAJobsPod(t *testing.T) {
	var held *PendingAdmission
	g := &webhook{held: map[uint64]chan struct{}{}}
	g.report = func(s Observation) {
		held = s.PendingAdmission
		g.admit(held.ID)
	}
	const creation = `{"request":{"uid":"7","namespace":"shop","userInfo":{"username":"system:serviceaccount:kube-system:job-controller"},
		"object":{"metadata":{"generateName":"migrate-","labels":{"job-name":"migrate"}}},"oldObject":null}}`
	answer := httptest.NewRecorder()
	g.ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", strings.NewReader(creation)))
	if held == nil || held.Job != "migrate" || held.Namespace != "shop" || !strings.Contains(answer.Body.String(), `"allowed":true`) {
		t.Errorf("got %+v, and %s", held, answer.Body)
	}
}
