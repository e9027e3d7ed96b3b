package route

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"kindsoak/results/history"
)

// toWorker is for a workload that no Service leads to. Nothing sends requests to its pods, so there is no lag.
type toWorker struct {
	// front is nil if there is no load.
	front Route
}

// ToWorker returns the route for a worker, whose load goes by front to a frontend. front may be nil.
func ToWorker(front Route) Route { return toWorker{front} }

func (t toWorker) Facts() (facts Facts) {
	if t.front != nil {
		facts = t.front.Facts()
	}
	facts.Traits, facts.Lag, facts.Cycle = history.Traits{Title: "the frontend", ViaFrontend: true, Worker: true}, 0, 0
	return facts
}

func (t toWorker) Adapt(service *corev1.Service) {
	if t.front != nil {
		t.front.Adapt(service)
	}
}

func (t toWorker) Open(ctx context.Context, site Site) (path Path, err error) {
	if t.front != nil {
		site.Watch, site.Aims = unwatched{}, false
		path, err = t.front.Open(ctx, site)
	}
	path.Trace, path.Untraced, path.Aim = nil, true, func(context.Context, string) error { return nil }
	return path, err
}
