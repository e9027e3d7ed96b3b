package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"kindsoak/internal/finding"
	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

const (
	// One finding can have several causes, each with a remedy. They are sought among its costliest occurrences.
	occurrencesAdvised = 30
	remediesKept       = 3
	// delayToSpare is what an advised delay has beyond the longest lag.
	delayToSpare = 500 * history.Millisecond
	// shutdownAllowed is what an advised grace period leaves after the hook.
	shutdownAllowed = 5 * history.Second
)

// dependOnTheSignal are the findings whose own remedies are of no use to a server that its wrapper keeps from stopping.
var dependOnTheSignal = []finding.ID{finding.InFlightCut, finding.KeepAliveCut, finding.StreamCut, finding.KilledAtGrace}

// Remedies returns what to do about the occurrences of one rule, which come costliest first.
func Remedies(c *lifecycle.Cell, occurrences []*Occurrence) []finding.Remedy {
	rule := occurrences[0].Rule
	var remedies []finding.Remedy
	for _, o := range occurrences[:min(len(occurrences), occurrencesAdvised)] {
		// What cost nothing must not dilute the remedy for what did.
		if rule.advise == nil || len(remedies) == remediesKept || occurrences[0].IsError() && !o.IsError() {
			continue
		}
		advice := rule.advise(c, o)
		if o.Pod != nil && slices.Contains(dependOnTheSignal, rule.ID) {
			if wrapped := wrapperAdvice(o.container()); wrapped.Text != "" {
				advice = wrapped
			}
		}
		if advice.Text != "" && !slices.ContainsFunc(remedies, func(r finding.Remedy) bool { return r.Text == advice.Text }) {
			remedies = append(remedies, advice)
		}
	}
	if len(remedies) == 0 {
		return []finding.Remedy{remedy(rule.Entry.Remedy)}
	}
	return remedies
}

var noAdvice finding.Remedy

// remedy is about the workload itself, whose name the analysis does not see.
func remedy(text string, patch ...finding.Change) finding.Remedy { return remedyIn("", text, patch...) }

func remedyIn(object, text string, patch ...finding.Change) finding.Remedy {
	return finding.Remedy{Object: object, Text: text, Patch: patch}
}

func set[T int | int64 | bool | string](setting finding.Setting, value T) finding.Change {
	return setIn("", setting, value)
}

func setIn[T int | int64 | bool | string](container string, setting finding.Setting, value T) finding.Change {
	return finding.Change{Setting: setting, Container: container, Value: fmt.Sprint(value)}
}

// budgetOf names the workload's disruption budget, or only the kind if it has none.
func budgetOf(w history.Workload) string {
	if w.Budget == nil {
		return "PodDisruptionBudget"
	}
	return "PodDisruptionBudget/" + w.Budget.Name
}

// wholeSeconds rounds up, as the fields of a manifest need it.
func wholeSeconds(length history.Micros) int64 {
	return int64((length + history.Second - 1) / history.Second)
}

// longestLag is the longest that the route is set up to take, took, or is published to take, to stop sending to a pod.
func longestLag(c *lifecycle.Cell) history.Micros {
	lag := c.RouteLag
	for _, pod := range c.Pods {
		// A route that has no other pod keeps one for as long as it lives, which is no lag.
		if removal, routed := c.RemovalOf(pod); routed && removal.At-pod.Deleted <= c.RouteLag+reaction {
			lag = max(lag, removal.At-pod.Deleted)
		}
	}
	if c.PublishedLag != nil {
		return max(lag, c.PublishedLag.Lag)
	}
	return lag
}

// slowestRoute names the route whose lag longestLag returns.
func slowestRoute(c *lifecycle.Cell) string {
	if lag := c.PublishedLag; lag != nil && lag.Lag == longestLag(c) {
		return fmt.Sprintf("%s (%s)", lag.Name(), lag.Origin())
	}
	return c.Route.Title
}

// neededDelay is the preStop delay, in seconds, that the measurement supports.
func neededDelay(c *lifecycle.Cell) int64 { return wholeSeconds(longestLag(c) + delayToSpare) }

// settingsOf returns empty settings, and false, if the history has none.
func settingsOf(container *lifecycle.ContainerRun) (history.Settings, bool) {
	if container.Settings == nil {
		return history.Settings{}, false
	}
	return *container.Settings, true
}

// hookOf describes a container's hook, with its field and value where those are known.
func hookOf(container *lifecycle.ContainerRun) string {
	text := "the preStop hook of container " + container.Name
	if settings, _ := settingsOf(container); settings.PreStop != nil {
		text += fmt.Sprintf(" (lifecycle.preStop.%s)", settings.PreStop.Field)
	}
	return text
}

func hasHook(container *lifecycle.ContainerRun) bool {
	settings, _ := settingsOf(container)
	return settings.PreStop != nil || container.PreStop.Started != never
}

func hasCommandWithoutSleep(container *lifecycle.ContainerRun) bool {
	settings, _ := settingsOf(container)
	return settings.PreStop != nil && strings.HasPrefix(settings.PreStop.Name, "exec") && settings.PreStop.Sleep == 0
}

func sleepOf(container *lifecycle.ContainerRun) history.Micros {
	if settings, _ := settingsOf(container); settings.PreStop != nil {
		return settings.PreStop.Sleep
	}
	return 0
}

// withGrace adds to a remedy a grace period that has room for a delay, if the pod's has none.
func withGrace(r finding.Remedy, pod *lifecycle.Pod, delaySeconds int64) finding.Remedy {
	delay := history.Micros(delaySeconds) * history.Second
	if pod.Grace >= delay+leastShutdown {
		return r
	}
	grace := wholeSeconds(delay + shutdownAllowed)
	r.Text += fmt.Sprintf("; raise terminationGracePeriodSeconds from %d to %d", wholeSeconds(pod.Grace), grace)
	r.Patch = append(r.Patch, set(finding.GracePeriod, grace))
	return r
}

// noGraceAdvice has no patch, because a forced deletion hides the pod's own grace period, which may be long enough.
func noGraceAdvice(killed *lifecycle.ContainerRun) finding.Remedy {
	return remedy(fmt.Sprintf("the pod had no grace period: do not force its deletion, keep terminationGracePeriodSeconds "+
		"above 0, and have container %s exit on %s", killed.Name, signalOf(killed)))
}

// delayAdvice tells how to keep a pod serving for as long as it is routed. It failed to from failedAt on.
func delayAdvice(c *lifecycle.Cell, pod *lifecycle.Pod, failedAt history.Micros) finding.Remedy {
	if c.Workload != nil && c.Workload.PublishesUnready {
		return unreadyPublished()
	}
	main, needed := pod.Main(), neededDelay(c)
	hook := main.PreStop
	duringHook := outlivedByHook(main) || hook.Started != never && failedAt < min(hook.Ended, main.Signalled)-skew
	lastsLongEnough := sleepOf(main) >= history.Micros(needed)*history.Second
	lacking := slices.DeleteFunc(servingContainers(pod)[1:], func(p *lifecycle.ContainerRun) bool { return wholeSeconds(sleepOf(p)) >= needed })
	var advice string
	patch := []finding.Change{setIn(main.Name, finding.PreStopDelay, needed)}
	switch {
	case pod.Grace == 0:
		return remedy(fmt.Sprintf("the pod had no grace period, so no hook can keep it up: do not force its deletion, "+
			"and keep terminationGracePeriodSeconds at %d or more", needed+wholeSeconds(shutdownAllowed)))
	case !hasHook(main) && hasHook(c.Pods[0].Main()):
		advice = fmt.Sprintf("the new release has dropped the lifecycle.preStop of container %s: keep a sleep of %d s", main.Name, needed)
	case !hasHook(main) && slices.ContainsFunc(c.Pods, func(other *lifecycle.Pod) bool { return hasHook(other.Main()) }):
		advice = fmt.Sprintf("the old release's pods have no lifecycle.preStop, and a pod stops as its own spec says, so the "+
			"new hook protects only later rollouts. Make this one while traffic is low, or take each old pod out of the "+
			"Service by its labels %d s before it is deleted", needed)
		patch = nil
	case !hasHook(main):
		advice = fmt.Sprintf("container %s has no lifecycle.preStop: add a preStop sleep of %d s", main.Name, needed)
	case hookFailed(pod, main):
		advice = fmt.Sprintf("fix %s, which failed and so ended early, and have it last at least %d s", hookOf(main), needed)
		patch = nil
	case duringHook && !main.HookOnlySleeps():
		advice = fmt.Sprintf("%s stops the server too soon: have it sleep %d s before it does", hookOf(main), needed)
	case usedUpGrace(pod, main):
		advice = fmt.Sprintf("the grace period cut short %s, which must last %d s", hookOf(main), needed)
	case hasCommandWithoutSleep(main):
		advice = fmt.Sprintf("%s ends too soon: begin it with a sleep of %d s", hookOf(main), needed)
	case lastsLongEnough && len(lacking) > 0:
		advice, patch = fmt.Sprintf("%s is long enough", hookOf(main)), nil
	case lastsLongEnough && duringHook:
		return remedy(fmt.Sprintf("%s is long enough, and the pod failed before it had ended: find what else stops the "+
			"server when its pod is deleted", hookOf(main)))
	case lastsLongEnough:
		return remedy(fmt.Sprintf("%s already outlasts the %s that %s is set up to take, yet requests still came after it: "+
			"the fault's timeline shows what kept the pod in the route", hookOf(main), longestLag(c), slowestRoute(c)))
	default:
		advice = fmt.Sprintf("lengthen %s to %d s", hookOf(main), needed)
	}
	for _, other := range lacking {
		advice += fmt.Sprintf("; give container %s, which requests also pass through, a preStop sleep of %d s", other.Name, needed)
		patch = append(patch, setIn(other.Name, finding.PreStopDelay, needed))
	}
	advice += fmt.Sprintf(", as %s takes up to %s to stop sending to a pod", slowestRoute(c), longestLag(c))
	return withGrace(remedy(advice, patch...), pod, needed)
}

func unreadyPublished() finding.Remedy {
	return remedyIn("Service", "the Service has publishNotReadyAddresses: true, so it routes to a pod from its start "+
		"until it is gone, whatever its probes and hooks: set that to false, and give peers a headless Service of their own",
		set(finding.PublishNotReadyAddresses, false))
}

// probeOf describes a probe with its field, as in "the readinessProbe of container web (httpGet /healthz)".
func probeOf(container *lifecycle.ContainerRun, kind history.ProbeKind, probe *history.Probe) string {
	return fmt.Sprintf("the %sProbe of container %s (%s)", kind, container.Name, probe.Action)
}

func timedOut(probeFailure string) bool {
	return strings.Contains(probeFailure, "deadline exceeded") || strings.Contains(probeFailure, "timed out") || strings.Contains(probeFailure, "i/o timeout")
}

// timeoutAdvice returns a clause about a probe's timeout, if that is what its failure says.
func timeoutAdvice(probe *history.Probe, failure string) string {
	if !timedOut(failure) {
		return ""
	}
	return fmt.Sprintf("; it timed out, so raise its timeoutSeconds, which is %d", wholeSeconds(probe.Timeout))
}
