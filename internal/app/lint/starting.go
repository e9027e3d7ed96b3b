package lint

import (
	"cmp"
	"fmt"
	"slices"
)

func weakReadiness(s subject) {
	serving := s.serving()
	probedWell := func(c container) bool { return c.ReadinessProbe != nil && c.ReadinessProbe.TCPSocket == nil }
	// Any container's probe holds back the whole pod.
	if len(serving) == 0 || slices.ContainsFunc(s.containers(), probedWell) {
		return
	}
	c := serving[0]
	has := "no readiness probe"
	if c.ReadinessProbe != nil {
		has = "only a TCP readiness probe"
	}
	s.found("ready-but-not-serving", false, c.at("readinessProbe"), fmt.Sprintf("container %s has %s", c.Name, has))
}

// briskStart is the start-up, in seconds, that is assumed where the readiness probe tells of none.
const briskStart = 10

func earlyLiveness(s subject) {
	for _, c := range s.containers() {
		probe := c.LivenessProbe
		if probe == nil || c.StartupProbe != nil {
			continue
		}
		retries, period := int64(cmp.Or(probe.FailureThreshold, 3)-1), int64(cmp.Or(probe.PeriodSeconds, 10))
		kills := int64(probe.InitialDelaySeconds) + retries*period
		text := fmt.Sprintf("container %s has no startup probe, and its liveness probe can kill it after %d s", c.Name, kills)
		if ready := c.ReadinessProbe; ready != nil && kills < int64(ready.InitialDelaySeconds) {
			s.found("restarted-by-probe", false, c.at("livenessProbe"),
				fmt.Sprintf("%s, while its readiness probe allows %d s for starting", text, ready.InitialDelaySeconds))
		} else if kills < briskStart {
			s.found("restarted-by-probe", false, c.at("livenessProbe"), text)
		}
	}
}
