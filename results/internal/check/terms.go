package check

import (
	"fmt"
	"slices"

	"kindsoak/internal/finding"
	"kindsoak/results/history"
	"kindsoak/results/internal/measure"
)

// applyTerms marks what the user has accepted, with an annotation or with --allow-loss.
func applyTerms(m *measure.Measurement) {
	cell := &m.Cell
	if manifests := m.Header.Manifests; manifests != nil {
		cell.Place, cell.Warnings = &manifests.Workload, slices.Clone(manifests.Warnings)
		for i := range cell.Findings {
			annotate(&cell.Findings[i], manifests)
		}
	}
	// An allowance limits all loss, whatever its cause. Without one, only what accepted findings explain may be lost.
	if cell.AllowedLoss > 0 {
		acceptWithinAllowance(m)
		return
	}
	for _, f := range cell.Findings {
		if f.Accepted != "" && !f.Unavoidable {
			cell.FailedAccepted += f.Failed
		}
	}
}

// annotate gives a finding its line and object in the manifests, and the reason for which it is accepted there.
func annotate(f *measure.Finding, manifests *history.Manifests) {
	f.Place = &manifests.Workload
	if place, known := manifests.Places[f.ID]; known {
		f.Place = &place
	}
	for _, other := range manifests.Others {
		if len(f.Remedies) > 0 && f.Remedies[0].Object == other.Object {
			f.Place = &other
			break
		}
	}
	for i := range f.Remedies {
		if f.Remedies[i].Object == "" {
			f.Remedies[i].Object = manifests.Workload.Object
		}
	}
	if i := slices.IndexFunc(manifests.Acceptances, func(a history.Acceptance) bool { return a.Finding == f.ID }); i >= 0 {
		f.Accepted = manifests.Acceptances[i].Reason
	}
}

func acceptWithinAllowance(m *measure.Measurement) {
	if len(overAllowance(m)) > 0 {
		return
	}
	cell := &m.Cell
	cell.FailedAccepted = cell.FailedUndisturbed()
	for i := range cell.Findings {
		f := &cell.Findings[i]
		if f.Level == finding.Error && !f.ErrorWithoutLoss && f.ProjectedLoss <= cell.AllowedLoss && f.Accepted == "" {
			f.Accepted = fmt.Sprintf("its loss is within the %g s that each fault may cost", cell.AllowedLoss)
		}
	}
}

// warnOfStaleAnnotations comes after the verdict, even a strict one. Otherwise a finding that needs bad luck would
// fail one run without its annotation, and the next run with it.
func warnOfStaleAnnotations(m *measure.Measurement) {
	cell := &m.Cell
	if m.Header.Manifests == nil || cell.Broken || cell.Verdict == measure.Invalid {
		return
	}
	for _, a := range m.Header.Manifests.Acceptances {
		if !cell.Has(a.Finding) {
			cell.Warnings = append(cell.Warnings, history.Warning{
				Place: a.Place, ID: finding.StaleAnnotation,
				Text: fmt.Sprintf("the annotation %s matches no finding of this run", a.Annotation),
				Remedy: fmt.Sprintf("%s; if only lint needs it, name it kindsoak/lint-accept-%s",
					finding.Of(finding.StaleAnnotation).Remedy, a.Finding),
			})
		}
	}
}
