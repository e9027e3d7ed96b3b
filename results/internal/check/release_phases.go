package check

import (
	"slices"

	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
	"kindsoak/results/internal/measure"
)

// releasePhases says which phases of a release the verdict does not cover.
func releasePhases() check {
	var rolledBack bool
	return check{
		event: func(event history.Event) { rolledBack = rolledBack || event.Kind == history.Restoring },
		judge: func(m *measure.Measurement, r result) {
			if !slices.Contains(m.Header.Evidence, history.ReleaseEvents) {
				r.addIf(rolledBack && m.Header.Manifests != nil, notTested,
					`the release's hooks and phases: the run did not record what that needs (release-events)`)
				return
			}
			r.addIf(m.Header.NoRollback, notTested, "a rollback, as --no-rollback was given")
			var together, met bool
			for i, fault := range m.Cell.PerFault {
				if cycle := m.Life.CycleOf(i + 1); cycle != nil && !fault.Disturbed {
					together = together || cycle.NewListed != lifecycle.Never && cycle.NewListed < cycle.OldGone
					met = met || cycle.Held != nil && cycle.Held.Passed
				}
			}
			r.addIf(together && !met, notTested,
				"old and new together for long enough: too few requests met pods of both releases while both were ready")
		},
	}
}
