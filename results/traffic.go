package results

import (
	"slices"

	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

// outageGap is the number of successes in a row that ends an outage. With one
// of several pods broken, successes and failures alternate at random.
const outageGap = 15

func (c *Counts) add(request history.Request) {
	c.Requests++
	if request.Outcome.Failed() {
		c.Failed++
	}
	if request.Replays > 0 {
		c.Replayed++
	}
}

// tally gathers one connection mode's requests.
type tally struct {
	Counts
	outcomes map[string]int64
	failures []history.Micros
	latency  lifecycle.Histogram
}

func (t *tally) add(request history.Request) {
	t.Counts.add(request)
	if !request.Outcome.Failed() {
		t.latency.Add(request.Latency)
		return
	}
	t.outcomes[request.Outcome.String()]++
	t.failures = append(t.failures, request.Sent)
}

func (t *tally) traffic(rate int, life *lifecycle.Cell) Traffic {
	traffic := Traffic{
		Counts: t.Counts, Outcomes: t.outcomes,
		LatencyP50: secondsOf(t.latency.Quantile(0.5)), LatencyP99: secondsOf(t.latency.Quantile(0.99)),
	}
	if t.Failed == 0 || rate <= 0 {
		return traffic
	}
	traffic.ErrorRate = float64(t.Failed) / float64(t.Requests)
	if faults := len(life.Faults); faults > 0 {
		traffic.LostPerFault = Seconds(t.Failed) / Seconds(rate*faults)
	}
	interval := history.Second / history.Micros(rate)
	slices.Sort(t.failures)
	began := t.failures[0]
	for i, sent := range t.failures {
		if i > 0 && (sent-t.failures[i-1] > outageGap*interval+interval/2 || life.FaultAt(sent) != life.FaultAt(t.failures[i-1])) {
			began = sent
		}
		traffic.LongestOutage = max(traffic.LongestOutage, secondsOf(sent-began+interval))
	}
	return traffic
}
