package diagnose

import (
	"fmt"

	"kindsoak/internal/finding"
	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

var versionSkew = register(&Rule{
	ID: finding.VersionSkew,
	// Requests for assets are only a sample, so their number says nothing of how many users are hurt.
	beyondAllowance: true,
	claim: func(c *lifecycle.Cell, r history.Request) (*lifecycle.Pod, bool) {
		if c.Route.ViaFrontend { // Behind a frontend no pod is known. A missing asset is one that was served earlier, so its phase is enough.
			phase := c.PhaseAt(r.Done())
			return nil, r.IsMissingAsset() && (phase == lifecycle.Together || phase == lifecycle.RollingBack)
		}
		return c.Pod(r.RoutedTo), r.IsRejected() && c.OnlyReleasesDisagree && c.CrossesReleases(r.Referrer, r.RoutedTo)
	},
	describe: func(c *lifecycle.Cell, o *Occurrence) string {
		if o.Pod == nil {
			return "while both releases ran, scripts or styles that a page named were not found; " + o.losses()
		}
		what := "the scripts or styles of a page from"
		switch r := o.example; {
		case r.Step > 0:
			what = c.Journey.StepName(r.Step) + " of journeys that had been to"
		case r.Role == history.Redirected:
			what = "requests that were redirected by"
		}
		from := c.Pod(o.example.Referrer)
		return fmt.Sprintf("it is of the %s release, and refused %s the %s one, such as pod %s; %s",
			o.Pod.Release, what, from.Release, from.Name, o.losses())
	},
	advise: func(_ *lifecycle.Cell, o *Occurrence) finding.Remedy {
		if o.example.Role != history.Asset {
			return noAdvice
		}
		return remedy("serve each release's scripts and styles for as long as its pages may be open, from a place that all " +
			"pods share: upload them to a CDN or a bucket before the rollout, and keep the last release's. Keeping the old " +
			"files in the new image is not enough, as old pods still lack the new ones")
	},
})
