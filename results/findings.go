package results

import (
	"slices"

	"kindsoak/results/internal/diagnose"
)

const evidenceKept = 3

// findingsOf takes occurrences in the order of diagnose, with each rule's together.
func findingsOf(occurrences []*diagnose.Occurrence) []Finding {
	findings := []Finding{}
	errorIn := map[int]bool{}
	for i, o := range occurrences {
		if i == 0 || o.Rule != occurrences[i-1].Rule {
			clear(errorIn)
			findings = append(findings, Finding{ID: o.Rule.ID, Level: Warning, Remedy: o.Rule.Remedy})
		}
		f := &findings[len(findings)-1]
		f.Failed += o.Failed
		f.Faults = append(f.Faults, o.Fault)
		if o.IsError() {
			errorIn[o.Fault] = true
			f.Level, f.ErrorFaults = Error, len(errorIn)
		}
		if len(f.Evidence) < evidenceKept {
			f.Evidence = append(f.Evidence, Evidence{o.Fault, o.PodName(), o.Evidence})
		}
	}
	for i := range findings {
		slices.Sort(findings[i].Faults)
		findings[i].Faults = slices.Compact(findings[i].Faults)
	}
	return findings
}
