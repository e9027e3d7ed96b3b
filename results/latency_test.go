package results_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"kindsoak/internal/finding"
	"kindsoak/results"
	h "kindsoak/results/history"
	"kindsoak/results/internal/story"
)

// pace gives a request's latency from its pod's number, its age, and the time since its deletion, which is negative before.
type pace func(pod, age, sinceDeletion int) int

// replaced has four pods that each get 25 requests a second for 10 s, and are deleted after 8 s.
func replaced(latency pace) *story.Story {
	s := story.New(h.Service)
	s.Header.Expect.Loss = h.LossNone
	for number := range 4 {
		pod, ready := fmt.Sprint("pod-", number), 12_000+number*10_000
		s.Start(ready-1000, pod, "node-1").Ready(ready-100, pod).Delete(ready+8000, pod, 30_000).Stop(ready+12_000, ready+13_000, pod)
		for age := 0; age < 10_000; age += 40 {
			s.Request(ready+age, latency(number, age, age-8000), h.Destination(pod), h.Reused, 200)
		}
	}
	return s
}

func slowIf(slow bool, latency int) int {
	if slow {
		return latency
	}
	return 20
}

func coldFor(length, latency int) *story.Story {
	return replaced(func(_, age, _ int) int { return slowIf(age < length, latency) })
}

func slowStop() *story.Story {
	return replaced(func(_, _, deleted int) int { return slowIf(deleted > 1000, 800) })
}

func limitedTo(ms int, s *story.Story) *story.Story {
	s.Header.Expect.MaxLatency = story.Ms(ms)
	return s
}

// busyAtStarts has the machine's CPUs this busy in each pod's first three seconds.
func busyAtStarts(percent int, s *story.Story) *story.Story {
	for at := 1000; at < 60_000; at += 1000 {
		busy := 30
		if at > 12_000 && (at-12_001)%10_000 < 3000 {
			busy = percent
		}
		s.Health = append(s.Health, h.Health{At: story.Ms(at), BusyPercent: busy})
	}
	return s
}

func lateAtStarts(s *story.Story) *story.Story {
	for i, r := range s.Requests {
		if r.Latency > story.Ms(100) {
			s.Requests[i].Lag = story.Ms(80)
		}
	}
	return s
}

func latencyCases() []findingCase {
	random := rand.New(rand.NewPCG(1, 2))
	once := func(latency int) *story.Story {
		return replaced(func(pod, age, _ int) int { return slowIf(pod == 1 && age == 4000, latency) })
	}
	coldAndOnce := func(coldLatency, at int) *story.Story {
		return replaced(func(pod, age, _ int) int {
			return max(slowIf(age < 4000, coldLatency), slowIf(pod == 1 && age == at, 1500))
		})
	}
	return []findingCase{
		{"cold for a second", coldFor(1000, 600), "slow-when-cold?"},
		{"cold for most of a short life", coldFor(6000, 1500), "slow-when-cold?"},
		{"cold past the limit", limitedTo(500, coldFor(6000, 1500)), "slow-when-cold"},
		{"cold past the limit, until just after a whole second", limitedTo(500, coldFor(6020, 1500)), "slow-when-cold"},
		{"cold past the limit, and once more when warm", limitedTo(500, coldAndOnce(1500, 6000)), "over-max-latency slow-when-cold"},
		{"cold within the limit, and then once past it", limitedTo(500, coldAndOnce(400, 4000)), "over-max-latency slow-when-cold?"},
		{"cold within the limit", limitedTo(1900, coldFor(6000, 1500)), "slow-when-cold?"},
		{"a little cold", coldFor(3000, 150), ""},
		{"a little cold, past a low limit", limitedTo(100, coldFor(3000, 150)), "slow-when-cold"},
		{"cold with CPU to spare", busyAtStarts(70, coldFor(3000, 600)), "slow-when-cold?"},
		{"slow while the machine is busy", limitedTo(100, busyAtStarts(95, coldFor(3000, 600))), ""},
		{"slow while the generator is late", limitedTo(100, lateAtStarts(coldFor(1000, 600))), ""},
		{"one young pod pauses", replaced(func(pod, age, _ int) int { return slowIf(pod == 0 && age < 1000, 900) }), ""},
		{"always slow", coldFor(10_000, 1500), ""},
		{"a third of requests are always slow", replaced(func(_, _, _ int) int { return slowIf(random.IntN(3) == 0, 900) }), ""},
		{"slow after deletion", slowStop(), "slow-while-stopping?"},
		{"slow after deletion, past the limit", limitedTo(500, slowStop()), "slow-while-stopping"},
		{"slow at both ends", replaced(func(_, age, deleted int) int { return slowIf(age < 2000 || deleted > 1000, 800) }),
			"slow-when-cold? slow-while-stopping?"},
		{"always past the limit", limitedTo(10, coldFor(0, 0)), "over-max-latency"},
		{"once far past the limit", limitedTo(100, once(900)), "over-max-latency"},
		{"once just past the limit", limitedTo(100, once(130)), ""},
	}
}

func TestSlownessFailsOnlyPastTheLimit(t *testing.T) {
	warned := judge(t, coldFor(6000, 1500))
	const want = "in about its first 6 s of serving, 150 of 150 requests took over 270 ms, the slowest 1.5 s"
	if got := warned.Findings[0].Evidence[0]; warned.Verdict != results.Pass || got.Pod != "pod-0" || !strings.HasPrefix(got.Text, want) {
		t.Errorf("got %s, %+v", warned.Verdict, got)
	}
	if got := warned.PerFault[0].Latency; got == nil || *got != 1.5 {
		t.Errorf("the fault's latency is %v", got)
	}
	for _, loss := range []h.Loss{h.LossNone, h.LossAny} {
		s := limitedTo(500, coldFor(6000, 1500))
		s.Header.Expect.Loss, s.Header.Expect.LossPerFault = loss, h.Second
		if cell := judge(t, s); cell.Verdict != results.Fail {
			t.Errorf("with loss %s: got %s", loss, cell.Verdict)
		}
	}
}

func TestSlownessOnABusyMachineIsSaidNotToBeTested(t *testing.T) {
	cell := judge(t, busyAtStarts(95, coldFor(3000, 600)))
	if !strings.Contains(strings.Join(cell.NotTested, "\n"), "300 requests that took over") || *cell.PerFault[0].Latency > 0.03 {
		t.Errorf("got %q, and a latency of %v", cell.NotTested, *cell.PerFault[0].Latency)
	}
}

func TestTimeoutsOnABusyMachineAreNeitherAPassNorAFailure(t *testing.T) {
	const busyAt, quietAt = 23_000, 27_000
	for name, c := range map[string]struct {
		percent  int
		failures map[int]h.Outcome
		want     results.Verdict
	}{
		"a timeout while it is busy":  {95, map[int]h.Outcome{busyAt: h.Timeout}, results.Invalid},
		"a timeout with CPU to spare": {70, map[int]h.Outcome{busyAt: h.Timeout}, results.Fail},
		"one more in quiet time":      {95, map[int]h.Outcome{busyAt: h.Timeout, quietAt: h.Timeout}, results.Fail},
		"an error while it is busy":   {95, map[int]h.Outcome{busyAt: 500}, results.Fail},
		"no failure while it is busy": {95, nil, results.Pass},
	} {
		s := busyAtStarts(c.percent, coldFor(0, 0))
		for at, outcome := range c.failures {
			s.Request(at, 2000, "pod-1", h.Reused, outcome)
		}
		if cell := judge(t, s); cell.Verdict != c.want {
			t.Errorf("%s: got %s, %q", name, cell.Verdict, cell.Reasons)
		}
	}
}

func TestANewPodsTimeoutsOnABusyMachineFailUnlessOtherPodsTimedOutToo(t *testing.T) {
	for name, c := range map[string]struct {
		timedOut []h.Destination
		accepted []h.FindingID
		want     results.Verdict
	}{
		"only the new pod": {[]h.Destination{"pod-1"}, nil, results.Fail},
		"a warm pod too":   {[]h.Destination{"pod-1", "warm"}, nil, results.Invalid},
		"a warm pod too, with the new pod's loss accepted": {
			[]h.Destination{"pod-1", "warm"}, []h.FindingID{finding.ReadyButNotServing}, results.Invalid,
		},
	} {
		s := accepting(busyAtStarts(95, coldFor(3000, 1500)), c.accepted...)
		s.Start(1000, "warm", "node-2").Ready(2000, "warm")
		s.Request(21_000, 20, "warm", h.Reused, 200)
		for _, pod := range c.timedOut {
			s.Request(23_000, 2000, pod, h.Reused, h.Timeout)
		}
		cell := judge(t, s)
		if cell.Verdict != c.want || cell.Unattributed != int64(len(c.timedOut)-1) {
			t.Errorf("%s: got %s, %q, with %d unattributed", name, cell.Verdict, cell.Reasons, cell.Unattributed)
		}
	}
}

// Some of these make clients wait for a pod, or ran on a busy machine. Only two are slow when new: cold-queue, and etcd, which
// is Ready before it can serve and then answers the requests that it has held.
func TestRecordedHistoriesRaiseNoFalseAlarmOfLatency(t *testing.T) {
	paths, err := filepath.Glob("testdata/c*/*.zst")
	if err != nil || len(paths) == 0 {
		t.Fatal(paths, err)
	}
	for _, path := range paths {
		cell, err := results.ReadCell(path)
		cold := strings.Contains(path, "etcd-tcp-probe") || strings.Contains(path, "cold-queue")
		if err != nil || cell.Has(finding.SlowWhenCold) != cold || cell.Has(finding.SlowWhileStopping) {
			t.Errorf("%s: got %+v, %v", path, cell.Findings, err)
		}
	}
}

func TestSlowRequestsAreInTheirPodsLanes(t *testing.T) {
	detail, err := results.ReadDetail(judge(t, coldFor(1000, 600)), 10, []int{1})
	if err != nil || len(detail.Lanes[1].Slow["pod-2"]) != 25 || len(detail.Lanes[1].Failures) > 0 {
		t.Errorf("got %+v, %v", detail.Lanes[1], err)
	}
}
