package run

import (
	"testing"
	"time"

	"kindsoak/internal/base/progress"
	"kindsoak/internal/run/cell"
)

type setGauge struct{ now cell.Progress }

func (g *setGauge) Progress() cell.Progress { return g.now }
func (g *setGauge) Status() string          { return g.now.Workload + " alone" }

func TestABatchSaysWhatItWaitsForAndForHowLong(t *testing.T) {
	a := &setGauge{cell.Progress{Workload: "a", Planned: 3, Measuring: true}}
	b := &setGauge{cell.Progress{Workload: "b", Planned: 3}}
	watch, began := &batchWatch{cells: []*watchedCell{{gauge: a}, {gauge: b}}}, time.Now()
	expect := func(after time.Duration, want progress.Status) {
		t.Helper()
		if got := watch.status(began.Add(after)); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	expect(-time.Hour, progress.Status{Text: "waiting for pods to start and answer: b"})

	b.now.Measuring = true
	expect(0, progress.Status{Text: "sending load, before the first fault", Measured: true})

	a.now.Begun, b.now.Begun, a.now.Failed = 3, 2, 7
	expect(time.Minute, progress.Status{Text: "fault 5/6, 7 failed", Measured: true, Done: 0.5, Left: time.Minute})

	watch.cells[0].ended.Store(true)
	expect(2*time.Minute, progress.Status{Text: "b alone", Measured: true, Done: 4.0 / 6, Left: time.Minute})

	watch.duration = time.Hour
	expect(15*time.Minute, progress.Status{Text: "b alone", Measured: true, Done: 0.25, Left: 45 * time.Minute})

	watch.part = "part 2 of 3"
	expect(time.Hour, progress.Status{Part: "part 2 of 3", Text: "b alone", Measured: true, Done: 1})
}
