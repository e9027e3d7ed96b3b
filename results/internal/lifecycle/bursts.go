package lifecycle

import (
	"cmp"
	"iter"
	"slices"

	"kindsoak/results/history"
)

const (
	// A burst is at least burstLength failures of one kind, each within burstGap of the last.
	burstLength = 5
	burstGap    = history.Second
	// startingUp is for how long after its first answer a pod's failures can be put down to its own start.
	startingUp = 2 * history.Second
)

// Burst is a time in which requests kept failing in one way. Its Span goes by when they ended.
type Burst struct {
	Span
	Outcome history.Outcome

	firstSent history.Micros
	count     int
}

func (p *Pod) addToBurst(request history.Request) {
	if request.Connection == history.Waiting { // It never met the pod.
		return
	}
	if p.bursts == nil {
		p.bursts = map[history.Outcome][]Burst{}
	}
	bursts, done := p.bursts[request.Outcome], request.Done()
	last := len(bursts) - 1
	if last < 0 || done > bursts[last].To+burstGap {
		if last >= 0 && bursts[last].count < burstLength {
			bursts = bursts[:last]
		}
		bursts = append(bursts, Burst{Span: Span{done, done}, Outcome: request.Outcome, firstSent: request.Sent})
	}
	b := &bursts[len(bursts)-1]
	b.From, b.To, b.firstSent, b.count = min(b.From, done), max(b.To, done), min(b.firstSent, request.Sent), b.count+1
	p.bursts[request.Outcome] = bursts
}

// findSharedBursts keeps the bursts that began on a running pod when another went away. Each is extended by the bursts
// of other pods that overlap it.
func (c *Cell) findSharedBursts() {
	type podBurst struct {
		Burst
		pod *Pod
	}
	var all []podBurst
	for _, pod := range c.Pods {
		for _, bursts := range pod.bursts {
			for _, burst := range bursts {
				all = append(all, podBurst{burst, pod})
			}
		}
	}
	slices.SortFunc(all, func(a, b podBurst) int { return cmp.Compare(a.From, b.From) })
	c.sharedBursts = map[history.Outcome][]Burst{}
	for _, b := range all {
		shared := c.sharedBursts[b.Outcome]
		if last := len(shared) - 1; last >= 0 && b.From <= shared[last].To+burstGap {
			shared[last].To = max(shared[last].To, b.To)
		} else if b.count >= burstLength && b.pod.runningAt(b.Burst) && c.LastToLeave(b.From) != nil {
			c.sharedBursts[b.Outcome] = append(shared, b.Burst)
		}
	}
}

// runningAt reports whether the pod was neither starting nor stopping when a burst began.
func (p *Pod) runningAt(b Burst) bool {
	return b.firstSent > p.FirstServed+startingUp && b.From < p.Left()-lifeSlack
}

// Left returns when the pod was deleted or first lost a container under load, or Never.
func (p *Pod) Left() history.Micros {
	left := p.Deleted
	for _, container := range p.ContainerRuns {
		if ended := min(container.Signalled, container.Exited); ended > p.FirstServed {
			left = min(left, ended)
		}
	}
	return left
}

// LastToLeave returns the pod that the fault under way at an instant has most recently taken away. It returns nil if
// there is none, or if the workload has long been whole again.
func (c *Cell) LastToLeave(at history.Micros) *Pod {
	number := c.FaultAt(at)
	if number == 0 || at > c.Faults[number-1].Settled+c.RouteLag+overdue {
		return nil
	}
	var last *Pod
	for _, pod := range c.PodsAround(at) {
		if left := pod.Left(); left <= at && c.FaultAt(left) == number && (last == nil || left > last.Left()) {
			last = pod
		}
	}
	return last
}

// SharedBurstAt returns the burst in which running pods ended requests with an outcome at an instant, or nil.
func (c *Cell) SharedBurstAt(outcome history.Outcome, at history.Micros) *Burst {
	bursts := c.sharedBursts[outcome]
	i, _ := slices.BinarySearchFunc(bursts, at, func(b Burst, at history.Micros) int { return cmp.Compare(b.To, at) })
	if i < len(bursts) && bursts[i].From-burstGap <= at {
		return &bursts[i]
	}
	return nil
}

// SharedBursts yields all that SharedBurstAt can return, in no order.
func (c *Cell) SharedBursts() iter.Seq[*Burst] {
	return func(yield func(*Burst) bool) {
		for _, bursts := range c.sharedBursts {
			for i := range bursts {
				if !yield(&bursts[i]) {
					return
				}
			}
		}
	}
}
