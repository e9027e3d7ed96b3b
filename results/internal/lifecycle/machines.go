package lifecycle

import (
	"slices"

	"kindsoak/results/history"
)

// NodeLoss is one time that a node was away.
type NodeLoss struct {
	Node string
	// Span lasts until it was ready again.
	Span
}

// KubeletRestart is a restart that the harness caused.
type KubeletRestart struct {
	Node string
	At   history.Micros
}

// applyToMachines takes what the harness did outside the API.
func (c *Cell) applyToMachines(fault *Fault, event history.Event) {
	switch event.Kind {
	case history.KillSent:
		if container := c.pod(event.Pod).container(event); container != nil && container.Exited == Never {
			container.KillSent, fault.Victim = event.At, container
		}
	case history.KubeletRestarting:
		c.KubeletRestarts = append(c.KubeletRestarts, KubeletRestart{event.Node, event.At})
		if fault.Cordoned != Never {
			fault.Drained = event.At
		}
	case history.NodeStopping:
		c.NodeLosses = append(c.NodeLosses, NodeLoss{event.Node, Span{event.At, Never}})
		c.loseContainersOn(event.Node, event.At)
	case history.NodeStarting, history.ControlPlaneUpgrading:
		c.Boots.set(true, event.At)
	case history.NodeStarted:
		c.Boots.set(false, event.At)
		if len(c.NodeLosses) > 0 {
			c.NodeLosses[len(c.NodeLosses)-1].To = event.At
		}
	case history.ControlPlaneUpgraded:
		c.Boots.set(false, event.At)
		fault.Upgraded = true
	default:
		return
	}
	fault.OnMachines = true
}

// loseContainersOn ends them, as no runtime is left to report it.
func (c *Cell) loseContainersOn(node string, at history.Micros) {
	for _, pod := range c.Pods {
		for _, container := range pod.ContainerRuns {
			if pod.Node == node && container.Exited == Never {
				container.Exited, container.Lost = at, true
			}
		}
	}
}

// KilledByFault reports whether a fault ended the container, without notice to it or to Kubernetes.
func (p *ContainerRun) KilledByFault() bool { return p.Lost || p.KillSent != Never }

// Successor returns the next run of a container, or nil.
func (p *Pod) Successor(container *ContainerRun) *ContainerRun {
	for _, later := range p.ContainerRuns[slices.Index(p.ContainerRuns, container)+1:] {
		if later.Name == container.Name {
			return later
		}
	}
	return nil
}

// failuresInARow is how many make a spell from which a pod can be said to recover.
const failuresInARow = 3

func (p *Pod) noteOutcome(request history.Request) {
	if request.Outcome.Failed() {
		p.failing++
		return
	}
	if p.failing >= failuresInARow {
		p.recoveries = append(p.recoveries, request.Sent)
	}
	p.failing = 0
}

// RecoveredAfter returns when the pod next served a request after several had failed, or Never.
func (p *Pod) RecoveredAfter(at history.Micros) history.Micros {
	if i, _ := slices.BinarySearch(p.recoveries, at); i < len(p.recoveries) {
		return p.recoveries[i]
	}
	return Never
}
