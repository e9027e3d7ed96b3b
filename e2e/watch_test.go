package e2e

import (
	"context"
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"kindsoak/results"
)

// dropsWatches ends every watch after a moment, and lets other requests be.
type dropsWatches struct {
	http.RoundTripper
	dropped *atomic.Int64
}

const watchLife = 2 * time.Second

func (d dropsWatches) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := d.RoundTripper.RoundTrip(request)
	if err == nil && request.URL.Query().Has("watch") {
		whole := response.Body
		cut, passOn := io.Pipe()
		go func() { _, _ = io.Copy(passOn, whole) }()
		time.AfterFunc(watchLife, func() { d.dropped.Add(1); _, _ = passOn.Close(), whole.Close() })
		response.Body = cut
	}
	return response, err
}

func TestDroppedWatchesAreResumedWithNothingMissed(t *testing.T) {
	needsCluster(t)
	var dropped atomic.Int64
	config, sound := rest.CopyConfig(provider.cluster.Config), provider.cluster.Client
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return dropsWatches{next, &dropped} })
	provider.cluster.Client = kubernetes.NewForConfigOrDie(config)
	defer func() { provider.cluster.Client = sound }()

	plan, out := planned(t, Options{Suite: "smoke", Workloads: []string{"no-prestop"}, Faults: 3})
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	if err := provider.Run(ctx, plan); err != nil {
		t.Fatal(err)
	}
	judged, err := results.ReadRun(out)
	if err != nil {
		t.Fatal(err)
	}
	cell := judged.Cells[0]
	if cell.Verdict != results.Pass || cell.Unattributed > 0 || dropped.Load() < 9 {
		t.Errorf("after %d drops: %s, %q, %d unattributed", dropped.Load(), cell.Verdict, cell.Reasons, cell.Unattributed)
	}
	for i, fault := range cell.PerFault {
		if fault.Pods == 0 {
			t.Errorf("no pod was seen to stop in fault %d", i+1)
		}
	}
}
