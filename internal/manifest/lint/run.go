package lint

import (
	"slices"

	"kindsoak/internal/finding"
	"kindsoak/internal/manifest"
	"kindsoak/internal/manifest/choose"
	"kindsoak/results/history"
)

// These bound what a history holds. One warning is enough for a verdict, and lint lists them all.
const (
	maxWarnings = 50
	maxOthers   = 200
)

// ForRun returns what a history must hold of the manifests, so that it can be judged without them.
func ForRun(app *choose.App, minor int) *history.Manifests {
	annotations := acceptancesOf(app.Set, manifest.CheckAcceptPrefix)
	problems, accepted := annotations.split(app.Set.Problems(minor))
	m := &history.Manifests{Workload: stored(app.Workload.At("")), Places: placesOf(app), Others: placesOfOthers(app)}
	warn := func(at manifest.Place, text, remedy, reason string) {
		if len(m.Warnings) < maxWarnings {
			m.Warnings = append(m.Warnings, history.Warning{
				Place: stored(at), ID: finding.DoubtfulInput,
				Text: app.Set.Scrub(text), Remedy: app.Set.Scrub(remedy), Accepted: reason,
			})
		}
	}
	for _, p := range slices.Concat(problems, annotations.malformed()) {
		if p.Severity == manifest.Doubtful {
			warn(p.Place, p.Text, p.Remedy, "")
		}
	}
	// These come last, so that the bound never cuts off all that count.
	for _, one := range accepted {
		warn(one.Evidence[0].Place, one.Evidence[0].Text, one.Remedy, one.Reason)
	}

	objects := []*manifest.Object{app.Workload.Object}
	if !app.IsWorker() {
		objects = append(objects, app.Service)
	}
	for _, budget := range app.Workload.Budgets() {
		objects = append(objects, budget.Object)
	}
	for _, id := range finding.OfRuns() {
		for _, a := range annotations.matching(id, objects) {
			m.Acceptances = append(m.Acceptances, history.Acceptance{
				Place: stored(a.Place), Annotation: a.Name(), Finding: id, Reason: annotations.reasonOf(a),
			})
		}
	}
	return m
}

func stored(p manifest.Place) history.Place {
	return history.Place{File: p.File, Line: p.Line, Object: p.Object}
}

func placesOfOthers(app *choose.App) []history.Place {
	var places []history.Place
	for _, o := range app.Set.Objects {
		template, _, _ := manifest.TemplateOf(o.Typed)
		if (template != nil || o.Finishes()) && o != app.Workload.Object && len(places) < maxOthers {
			places = append(places, stored(o.At("")))
		}
	}
	return places
}

// serverFields names the field of the serving container in which each finding is usually fixed.
var serverFields = map[finding.ID]string{
	finding.StoppedWhileRouted:  "lifecycle.preStop",
	finding.SidecarExitedFirst:  "lifecycle.preStop",
	finding.PreStopFailed:       "lifecycle.preStop",
	finding.PreStopExceedsGrace: "lifecycle.preStop",
	finding.ErrorsWhileStopping: "lifecycle.preStop",
	finding.InFlightCut:         "lifecycle.preStop",
	finding.KeepAliveCut:        "lifecycle.preStop",
	finding.KilledAtGrace:       "command",
	finding.Crashed:             "image",
	finding.ReadyButNotServing:  "readinessProbe",
	finding.RestartedByProbe:    "livenessProbe",
}

// placesOf prefers the place at which lint suspects the same finding.
func placesOf(app *choose.App) map[finding.ID]history.Place {
	w := app.Workload
	places := map[finding.ID]history.Place{finding.NoReadyEndpoints: stored(w.At("spec.replicas"))}
	serverPath := "containers.0"
	_, server := w.Resolve(manifest.TargetOf(app.Port))
	for path, c := range w.Containers() {
		if c == server {
			serverPath = path
		}
	}
	for id, field := range serverFields {
		places[id] = stored(w.InPod(serverPath + "." + field))
	}
	if budgets := w.Budgets(); len(budgets) > 0 {
		places[finding.DrainBlocked] = stored(budgets[0].At("spec"))
	}
	var suspected Report
	newExaminer(app.Set, Target{}, &acceptances{}, &suspected).examine(w)
	for _, f := range slices.Backward(suspected.Findings) {
		places[f.ID] = stored(f.Evidence[0].Place)
	}
	return places
}
