package measure

import (
	"cmp"
	"slices"

	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

const (
	// leastQuiet is the number of requests that a comparison needs on its quiet side.
	leastQuiet = 100
	// In a slow phase at least this share of requests is slow, and timesQuiet times the share of quiet time.
	coldShare, stoppingShare = 0.2, 0.05
	timesQuiet               = 4
	// leastSlow is the number of slow requests that a pod needs to count as slow.
	leastSlow = 3
)

// Slowness is what the requests' latency shows.
type Slowness struct {
	// Usual and Slow are as in Latency.
	Usual, Slow history.Micros
	// Cold and Stopping are the pods that were slow in that phase, and OverLimit those that went past the user's
	// limit at any other time. Each has the slowest first.
	Cold, Stopping, OverLimit []SlowPod
	// Unjudged counts the slow requests at times when the machine was strained.
	Unjudged int64
}

// SlowPod is a pod's requests in one phase.
type SlowPod struct {
	// Pod is nil for requests that cannot be put down to one.
	Pod            *lifecycle.Pod
	Requests, Slow int64
	Worst          history.Request
	// LastSlow is when one of the last slow requests was sent.
	LastSlow history.Micros
}

func (l *latencies) finish(m *Measurement) {
	l.closeFaults(len(l.faults) + 1)
	if l.all.Count()+l.leftOut.Count() == 0 {
		return
	}
	s := &m.Slowness
	warm := l.warmAge()
	if warm > 0 {
		s.Cold = l.slowPods(l.slowAbove(l.pooled(false, warm, ageClasses)), func(at stage) bool { return at.age < warm })
	}
	// The first warm second may still hold some of the cold requests.
	stoppingFrom := warm + 1
	if s.Cold == nil {
		warm, stoppingFrom = 0, 0
	}
	quiet := l.pooled(false, warm, ageClasses)
	if quiet.Count() == 0 {
		quiet = &l.all
	}
	s.Usual, s.Slow = quiet.Quantile(0.5), l.slowAbove(quiet)
	isStopping := func(at stage) bool { return at.stopping && at.age >= stoppingFrom }
	if l.excess(l.pooled(true, stoppingFrom, ageClasses), quiet, stoppingShare) > 0 {
		s.Stopping = l.slowPods(s.Slow, isStopping)
	}
	if l.limit > 0 {
		l.findOverLimit(s, quiet, func(at stage) bool { return at.age >= warm && (s.Stopping == nil || !isStopping(at)) })
		s.OverLimit = slices.DeleteFunc(s.OverLimit, func(p SlowPod) bool { return l.isEndOfColdStart(p, s.Cold, warm) })
	}
	s.Unjudged = l.leftOut.Above(s.Slow)
	m.Cell.Latency = &Latency{
		Usual: SecondsOf(s.Usual), Slow: SecondsOf(s.Slow), Worst: SecondsOf(l.all.Max), Limit: SecondsOf(l.limit),
		Judged: l.all.Count(), Strained: l.leftOut.Count(),
	}
}

// pooled returns all pods' requests from one class of age until just before another.
func (l *latencies) pooled(stopping bool, from, to int) *lifecycle.Histogram {
	var sum lifecycle.Histogram
	for age := from; age < to; age++ {
		sum.Merge(&l.byStage[stage{stopping: stopping}.row()][age])
	}
	return &sum
}

// slowAbove is twice the usual latency, and at least slowBy more. A limit of the user's can lower it.
func (l *latencies) slowAbove(quiet *lifecycle.Histogram) history.Micros {
	usual := quiet.Quantile(0.5)
	slow := usual + max(usual, slowBy)
	if l.limit > 0 {
		return min(slow, max(l.limit, usual+max(noise, usual/10)))
	}
	return slow
}

// excess returns by how many requests a phase has more slow ones than it takes to be a slow phase.
func (l *latencies) excess(phase, quiet *lifecycle.Histogram, leastShare float64) float64 {
	if quiet.Count() < leastQuiet {
		return 0
	}
	slow := l.slowAbove(quiet)
	quietShare := float64(quiet.Above(slow)) / float64(quiet.Count())
	return float64(phase.Above(slow)) - max(leastShare, timesQuiet*quietShare)*float64(phase.Count())
}

// warmAge returns the age that best divides slow, young pods from quick, older ones, or 0 if there is none. Faults keep
// pods young, so a fixed age could leave no quiet time, or one that is itself cold.
func (l *latencies) warmAge() (best int) {
	var most float64
	for age := 1; age < ageClasses; age++ {
		if excess := l.excess(l.pooled(false, 0, age), l.pooled(false, age, ageClasses), coldShare); excess > most {
			best, most = age, excess
		}
	}
	return best
}

// slowPods returns nil if only one of several pods was slow, which says nothing of the phase.
func (l *latencies) slowPods(slow history.Micros, inPhase func(stage) bool) []SlowPod {
	pods := slices.DeleteFunc(l.podsAbove(slow, inPhase), func(p SlowPod) bool { return p.Pod == nil })
	seen := len(pods)
	pods = slices.DeleteFunc(pods, func(p SlowPod) bool { return p.Slow < leastSlow })
	if len(pods) == 0 || len(pods) == 1 && seen > 2 {
		return nil
	}
	return pods
}

// findOverLimit counts a request just past the limit only if many quiet ones are. One alone may be the machine's doing.
func (l *latencies) findOverLimit(s *Slowness, quiet *lifecycle.Histogram, unexplained func(stage) bool) {
	const many = 10
	above := max(l.limit, s.Usual+slowBy)
	if quiet.Above(l.limit)*many > quiet.Count() {
		above = l.limit
	}
	s.OverLimit = slices.DeleteFunc(l.podsAbove(above, unexplained), func(p SlowPod) bool { return p.Slow == 0 })
	// A cold or stopping pod with too few slow requests to be named there has still gone past the limit.
	for _, p := range l.podsAbove(above, func(at stage) bool { return !unexplained(at) }) {
		isSame := func(named SlowPod) bool { return named.Pod == p.Pod }
		if p.Slow > 0 && !slices.ContainsFunc(s.Cold, isSame) && !slices.ContainsFunc(s.Stopping, isSame) {
			s.OverLimit = append(s.OverLimit, p)
		}
	}
	slices.SortStableFunc(s.OverLimit, slowestFirst)
}

// isEndOfColdStart reports whether a pod that went past the limit while cold did so later only in the first warm class of age.
// A cold start seldom ends just where a class does.
func (l *latencies) isEndOfColdStart(over SlowPod, cold []SlowPod, warm int) bool {
	wasOverLimit := func(p SlowPod) bool { return p.Pod == over.Pod && p.Worst.Latency > l.limit }
	return slices.ContainsFunc(cold, wasOverLimit) && ageClass(over.LastSlow-over.Pod.FirstServed) == warm
}

// podsAbove returns the pods that had requests in a phase.
func (l *latencies) podsAbove(slow history.Micros, inPhase func(stage) bool) []SlowPod {
	var pods []SlowPod
	for _, pod := range append([]*lifecycle.Pod{nil}, l.life.Pods...) {
		requests, found := l.byPod[pod], SlowPod{Pod: pod}
		if requests == nil {
			continue
		}
		for age := range ageClasses {
			for _, at := range []stage{{age, false}, {age, true}} {
				if inPhase(at) {
					found.Requests += int64(requests.requests[at.row()][age])
				}
			}
		}
		for key, long := range requests.long {
			if inPhase(key.stage) && long.worst.Latency > slow {
				found.Slow, found.LastSlow = found.Slow+long.count, max(found.LastSlow, long.worst.Sent)
				if byLatency(long.worst, found.Worst) < 0 {
					found.Worst = long.worst
				}
			}
		}
		if found.Requests > 0 {
			pods = append(pods, found)
		}
	}
	slices.SortStableFunc(pods, slowestFirst)
	return pods
}

func byLatency(a, b history.Request) int {
	return cmp.Or(cmp.Compare(b.Latency, a.Latency), cmp.Compare(a.Sent, b.Sent))
}

func slowestFirst(a, b SlowPod) int { return byLatency(a.Worst, b.Worst) }
