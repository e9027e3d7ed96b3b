package lifecycle

import (
	"slices"

	"kindsoak/results/history"
)

const (
	// clockSlack is how far apart the generator and a node can put one moment, and watchSlack our watch and a proxy's.
	clockSlack = 20 * history.Millisecond
	watchSlack = 50 * history.Millisecond
	// overdue is how much later than it is set up to a route can still be taken to have acted on a change.
	overdue = 2 * history.Second
)

// Removal is when a route stopped sending to a pod.
type Removal struct {
	At history.Micros
	// Observed is set if the route itself reported it. Otherwise At is its last request, and it was no earlier.
	Observed bool
	// Longest is how long after the pod's deletion it could have been.
	Longest history.Micros
}

// RemovalOf returns false for a pod that the route did not have when it was deleted.
func (c *Cell) RemovalOf(pod *Pod) (Removal, bool) {
	unlisted := pod.Listed.End()
	if pod.Deleted == Never || unlisted == Never || max(unlisted+history.Second, pod.LastRouted) < pod.Deleted {
		return Removal{}, false
	}
	r := Removal{At: max(pod.LastRouted, pod.Deleted), Longest: c.RouteLag - c.Route.NodeLag}
	if removed := pod.InRouter.End(); removed != Never {
		r.At, r.Observed = max(r.At, removed), true
	} else if dropped, ok := c.droppedWith(pod); ok {
		r = Removal{At: dropped, Observed: true, Longest: c.RouteLag}
	} else if synced, ok := c.syncAfter(max(pod.LastRouted-clockSlack, unlisted-watchSlack, pod.Deleted)); ok {
		r.At, r.Observed = synced, true
	}
	return r, true
}

func (c *Cell) syncAfter(at history.Micros) (history.Micros, bool) {
	i, _ := slices.BinarySearch(c.syncs, at)
	if i == len(c.syncs) || c.syncs[i] > at+c.RouteLag+overdue {
		return 0, false
	}
	return c.syncs[i], true
}

// droppedWith returns when a balancer dropped the pod's node, if the pod had been the last on it.
func (c *Cell) droppedWith(pod *Pod) (history.Micros, bool) {
	drops, unlisted := c.drops[pod.Node], pod.Listed.End()
	i, _ := slices.BinarySearch(drops, unlisted)
	if i == len(drops) || drops[i] > unlisted+c.RouteLag+overdue {
		return 0, false
	}
	later := func(other *Pod) bool {
		return other.Node == pod.Node && other.Listed.End() > unlisted && other.Listed.End() < drops[i]
	}
	return drops[i], !slices.ContainsFunc(c.PodsAround(drops[i]), later)
}

// StoppedListening returns when the pod closed the port that load goes to. If that was not observed, it returns
// when its last container exited, which was no earlier.
func (p *Pod) StoppedListening() (at history.Micros, observed bool) {
	// A port that closed while requests were still accepted is not the one that served them.
	if p.portSeenOpen && p.portClosed != Never && p.portClosed+watchSlack >= p.LastAccepted {
		return min(p.portClosed, p.Exited()), true
	}
	return p.Exited(), false
}
