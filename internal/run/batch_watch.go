package run

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"kindsoak/internal/base/progress"
	"kindsoak/internal/run/cell"
)

// batchWatch summarises the progress of a batch's cells.
type batchWatch struct {
	// part says which batch it is, in a run of several.
	part  string
	cells []*watchedCell
	// duration is 0 if faults go by count.
	duration time.Duration
	// loaded is when all cells were first seen under load.
	loaded time.Time
}

type gauge interface {
	Progress() cell.Progress
	Status() string
}

type watchedCell struct {
	gauge
	ended atomic.Bool
}

func (r runner) partOf(batch batchPlan) string {
	if len(r.batches) < 2 || len(batch.cells) == 0 {
		return ""
	}
	index := slices.IndexFunc(r.batches, func(other batchPlan) bool {
		return slices.ContainsFunc(other.cells, func(plan cellPlan) bool { return plan.id == batch.cells[0].id })
	})
	return fmt.Sprintf("part %d of %d", index+1, len(r.batches))
}

func (w *batchWatch) status(now time.Time) progress.Status {
	var starting []string
	var running []gauge
	var begun, done, planned, failed int64
	for _, watched := range w.cells {
		p := watched.Progress()
		begun, failed = begun+p.Begun, failed+p.Failed
		if watched.ended.Load() {
			done, planned = done+p.Begun, planned+p.Begun
			continue
		}
		running, done, planned = append(running, watched), done+max(0, p.Begun-1), planned+p.Planned
		if !p.Measuring {
			starting = append(starting, p.Workload)
		}
	}
	if len(starting) > 0 {
		return progress.Status{Part: w.part, Text: "waiting for pods to start and answer: " + strings.Join(starting, ", ")}
	}
	if w.loaded.IsZero() {
		w.loaded = now
	}
	status := w.estimate(now.Sub(w.loaded), done, planned)
	switch {
	case begun == 0:
		status.Text = "sending load, before the first fault"
	case len(running) == 1:
		status.Text = running[0].Status()
	case w.duration > 0:
		status.Text = fmt.Sprintf("fault %d, %d failed", begun, failed)
	default:
		status.Text = fmt.Sprintf("fault %d/%d, %d failed", begun, planned, failed)
	}
	return status
}

// estimate assumes that the remaining faults take as long as the finished ones did.
func (w *batchWatch) estimate(elapsed time.Duration, done, planned int64) progress.Status {
	status := progress.Status{Part: w.part, Measured: true}
	switch {
	case w.duration > 0:
		status.Done, status.Left = float64(elapsed)/float64(w.duration), max(0, w.duration-elapsed)
	case done > 0:
		status.Done = float64(done) / float64(planned)
		status.Left = elapsed / time.Duration(done) * time.Duration(planned-done)
	}
	return status
}
