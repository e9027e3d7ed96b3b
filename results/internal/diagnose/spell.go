package diagnose

import (
	"fmt"
	"net/http"
	"slices"

	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

// lasting is how close to a pod's last request its failures must come to count as never having stopped.
const lasting = 2 * history.Second

// spell is the time in which one pod failed in one way. Behind a frontend it covers all failures, and has no pod.
type spell struct {
	lifecycle.Span
	pod *lifecycle.Pod
	// persistent is set if the failures went on for as long as there were requests.
	persistent bool
}

// spellOf returns the spell that a failed request is part of. It reports false for what says nothing about a release:
// a stray failure, or one of a pod that had stopped.
func spellOf(c *lifecycle.Cell, r history.Request) (spell, bool) {
	if c.Route.ViaFrontend {
		return spell{Span: c.Failing, persistent: c.Failing.To >= c.LoadEnded-lasting}, c.Failing.To-c.Failing.From > skew
	}
	pod := c.Pod(r.RoutedTo)
	if _, stopped := stopping(c, r); pod == nil || stopped || pod.FirstFailures[2] == never {
		return spell{}, false
	}
	s := spell{Span: lifecycle.Span{From: pod.FirstFailures[0], To: pod.LastFailed}, pod: pod}
	if errors := pod.Errors[r.Outcome]; errors != nil {
		s.Span = lifecycle.Span{From: errors.First, To: errors.Last()}
	}
	s.persistent = s.To >= pod.LastRequest()-lasting
	return s, s.From < pod.Deleted-skew
}

// mayBeOf is true behind a frontend, where it is not known which pod a request met.
func (s spell) mayBeOf(release history.Release) bool { return s.pod == nil || s.pod.Release == release }

// jobBefore returns the last of the jobs to have started by an instant, or nil.
func jobBefore(jobs []*lifecycle.Job, at history.Micros) *lifecycle.Job {
	for _, job := range slices.Backward(jobs) {
		if job.From <= at {
			return job
		}
	}
	return nil
}

// jobAt returns a job that was running at an instant, or had only just ended, or nil.
func jobAt(jobs []*lifecycle.Job, at history.Micros) *lifecycle.Job {
	for _, job := range slices.Backward(jobs) {
		if job.From <= at && at <= job.To+reaction {
			return job
		}
	}
	return nil
}

// isServerError is true of a status with which an application, and no proxy, says that it could not do its work.
func isServerError(outcome history.Outcome) bool {
	return outcome >= http.StatusInternalServerError && !isAbsence(outcome)
}

// subject names what failed, at the start of a sentence.
func (o *Occurrence) subject(release history.Release) string {
	if o.Pod == nil {
		return fmt.Sprintf("while the %s release's pods were in the route, requests", release)
	}
	return "it"
}
