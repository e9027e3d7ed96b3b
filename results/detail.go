package results

import (
	"slices"

	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
	"kindsoak/results/internal/measure"
)

// Detail is what a picture of a cell needs. Its times count from the cell's first request.
type Detail struct {
	// Buckets divide the cell's length evenly.
	Length  Seconds
	Buckets []Bucket
	// Faults has every fault, and Lanes those that were asked for, by their numbers.
	Faults []Span
	Lanes  map[int]*Lanes
}

// Bucket is the requests of both modes that were sent in one stretch of time.
type Bucket struct {
	Requests, Failed int64
	// MeanLatency and MaxLatency are of those that succeeded.
	MeanLatency, MaxLatency Seconds
	// Phase is that of its middle, or "" if the cell tested no release.
	Phase PhaseName
}

// Span is a stretch of time, or an instant if its ends are equal.
type Span struct{ From, To Seconds }

// Lanes is one fault, pod by pod. Its times count from the fault's start, and are cut off at Length.
type Lanes struct {
	Length Seconds
	Pods   []Lane
	// Failures has the times at which failed requests were sent, under their pod's name, or "" if they have none.
	Failures map[string][]Seconds
	// Slow has the same for the good requests that were slow.
	Slow map[string][]Seconds
}

// Lane is one pod in one fault.
type Lane struct {
	Pod string
	// Routed is inferred from the traffic. Stopping runs from a stop signal to its process's exit.
	Alive, Ready, Routed, PreStop, Stopping []Span
	Deleted, Signalled, Killed, Exited      []Span
}

// ReadDetail returns a cell's course in so many buckets, and the lanes of the faults with the given numbers.
func ReadDetail(cell Cell, buckets int, faults []int) (Detail, error) {
	r, err := measure.ReadRecord(cell.History, history.Visitor{})
	if err != nil || r.Load.To <= r.Load.From {
		return Detail{}, err
	}
	life, length := r.Life, r.Load.To-r.Load.From
	d := Detail{Length: measure.SecondsOf(length), Buckets: make([]Bucket, max(1, min(buckets, int(4*length/history.Second)))), Lanes: map[int]*Lanes{}}
	for i, fault := range life.Faults {
		end := r.Load.To
		if i+1 < len(life.Faults) {
			end = life.Faults[i+1].Start
		}
		d.Faults = append(d.Faults, Span{measure.SecondsOf(fault.Start - r.Load.From), measure.SecondsOf(min(fault.Settled, end) - r.Load.From)})
		if slices.Contains(faults, fault.Number) && end > fault.Start {
			d.Lanes[fault.Number] = lanesOf(life, lifecycle.Span{From: fault.Start, To: end})
		}
	}
	for i := 0; life.TestsRelease && i < len(d.Buckets); i++ {
		d.Buckets[i].Phase = life.PhaseAt(r.Load.From + length*history.Micros(2*i+1)/history.Micros(2*len(d.Buckets)))
	}
	strained := r.Strained()
	return d, measure.Reread(cell.History, history.Visitor{Request: func(request history.Request) {
		// A run that is still going has grown since the first reading.
		b := &d.Buckets[max(0, min(len(d.Buckets)-1, int((request.Sent-r.Load.From)*history.Micros(len(d.Buckets))/length)))]
		latency, failed := measure.SecondsOf(request.Latency), request.Outcome.Failed()
		if b.Requests++; failed {
			b.Failed++
		} else {
			b.MeanLatency += (latency - b.MeanLatency) / Seconds(b.Requests-b.Failed)
			b.MaxLatency = max(b.MaxLatency, latency)
		}
		slow := cell.Latency != nil && latency > cell.Latency.Slow && request.Role != history.Asset &&
			!strained.Overlap(request.Sent, request.Done())
		if !failed && !slow {
			return
		}
		if number := life.FaultAt(request.Done()); d.Lanes[number] != nil {
			lanes, pod := d.Lanes[number], string(request.RoutedTo)
			if !slices.ContainsFunc(lanes.Pods, func(lane Lane) bool { return lane.Pod == pod }) {
				pod = ""
			}
			marks := lanes.Slow
			if failed {
				marks = lanes.Failures
			}
			marks[pod] = append(marks[pod], measure.SecondsOf(max(0, request.Sent-life.Faults[number-1].Start)))
		}
	}})
}

func lanesOf(life *lifecycle.Cell, window lifecycle.Span) *Lanes {
	add := func(spans *[]Span, from, to history.Micros) {
		if from <= to && from < window.To && to >= window.From {
			*spans = append(*spans, Span{measure.SecondsOf(max(from, window.From) - window.From), measure.SecondsOf(min(to, window.To) - window.From)})
		}
	}
	lanes := &Lanes{Length: measure.SecondsOf(window.To - window.From), Failures: map[string][]Seconds{}, Slow: map[string][]Seconds{}}
	for _, pod := range life.Pods {
		lane, end := Lane{Pod: pod.Name}, pod.Gone
		if exited := pod.Exited(); exited != lifecycle.Never {
			end = max(end, exited)
		}
		if add(&lane.Alive, pod.Created, end); lane.Alive == nil {
			continue
		}
		for _, span := range pod.Readiness {
			add(&lane.Ready, span.From, span.To)
		}
		add(&lane.Routed, max(pod.FirstRouted, pod.Ready), pod.LastRouted)
		add(&lane.Deleted, pod.Deleted, pod.Deleted)
		for _, p := range pod.ContainerRuns {
			add(&lane.PreStop, p.PreStop.Started, min(p.PreStop.Ended, p.PreStop.Failed, p.Signalled))
			add(&lane.Stopping, p.Signalled, p.Exited)
			add(&lane.Signalled, p.Signalled, p.Signalled)
			add(&lane.Killed, p.Killed, p.Killed)
			add(&lane.Exited, p.Exited, p.Exited)
		}
		lanes.Pods = append(lanes.Pods, lane)
	}
	return lanes
}
