package lifecycle

import (
	"regexp"

	"kindsoak/results/history"
)

var bareSleep = regexp.MustCompile(`^\[("[\w/]*sh", "-c", )?"[\w/]*sleep(", "| )[\d.]+s?"\]$`)

// HookOnlySleeps is true of a preStop hook that cannot affect the server.
func (p *ContainerRun) HookOnlySleeps() bool {
	if p.Settings == nil || p.Settings.PreStop == nil {
		return false
	}
	return p.Settings.PreStop.Name == "sleep.seconds" || bareSleep.MatchString(p.Settings.PreStop.Value)
}

// NodeDelay returns how much of the time from the pod's deletion until an instant the node added: the kubelet's
// reaction, the start of a hook that only sleeps, and the sending of the signal. A slower machine adds more.
func (p *Pod) NodeDelay(until history.Micros) history.Micros {
	main := p.Main()
	if main.StopBegan() == Never {
		return 0
	}
	end := min(until, main.Signalled, main.Killed)
	var hook history.Micros
	if main.PreStop.Started < end {
		hook = min(end, main.PreStop.Ended) - main.PreStop.Started
		if main.HookOnlySleeps() {
			hook = min(hook, main.Settings.PreStop.Sleep)
		}
	}
	return max(0, end-p.Deleted-hook)
}
