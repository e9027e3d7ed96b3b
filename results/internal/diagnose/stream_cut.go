package diagnose

import (
	"fmt"

	"kindsoak/internal/finding"
	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

const endStreams = "stop accepting, close each stream cleanly (a WebSocket with a close frame, such as 1001; " +
	"an event stream by ending the response), and only then exit"

// streamCut has neither claim nor detect: ExplainStream finds it.
var streamCut = register(&Rule{
	ID:         finding.StreamCut,
	Unprovoked: true,
	describe: func(c *lifecycle.Cell, o *Occurrence) string {
		cut := count(o.streams, "stream")
		if o.Pod == nil {
			return cut + " to no known pod ended without an orderly close"
		}
		main := o.Pod.Main()
		switch cutterOf(c, o) {
		case byWaiting:
			return fmt.Sprintf("closed its port, and waited for its streams until it was killed, %s after deletion; that cut %s",
				since(o.Pod.Deleted, main.Killed), cut)
		case byKill:
			return fmt.Sprintf("still held %s when it was killed, %s after deletion", cut, since(o.Pod.Deleted, main.Killed))
		case bySidecar:
			return fmt.Sprintf("container %s exited before %s, and that cut %s", cuttingSidecar(o).Name, main.Name, cut)
		case byStop:
			return fmt.Sprintf("cut %s as it stopped, %s after deletion, with no orderly close",
				cut, since(o.Pod.Deleted, o.first))
		case byCrash:
			return "its crash cut " + cut
		default:
			return fmt.Sprintf("%s ended without an orderly close while the pod was not stopping, "+
				"the oldest after %s", cut, o.oldestStream)
		}
	},
	advise: func(c *lifecycle.Cell, o *Occurrence) finding.Remedy {
		if o.Pod == nil {
			return noAdvice
		}
		main := o.Pod.Main()
		switch cutterOf(c, o) {
		case byWaiting:
			return remedy(waitingAdvice(main))
		case byKill:
			return remedy(fmt.Sprintf("container %s goes on after %s, and may be waiting for its streams, which do not end by "+
				"themselves: on that signal, have it %s", main.Name, signalOf(main), endStreams))
		case bySidecar:
			return remedy(fmt.Sprintf("keep container %s up until %s has ended its streams: make it a native sidecar",
				cuttingSidecar(o).Name, main.Name),
				setIn(cuttingSidecar(o).Name, finding.NativeSidecar, true))
		case byStop:
			return remedy(fmt.Sprintf("on %s, have container %s %s. A preStop sleep does not help, as open streams stay on the pod",
				signalOf(main), main.Name, endStreams))
		case byCrash:
			return remedy("fix the crash: no way of shutting down prevents these cuts")
		default:
			return remedy("look for a timeout of the server or of a proxy that applies to streams, " +
				"and for a probe that restarts the container")
		}
	},
})

func waitingAdvice(main *lifecycle.ContainerRun) string {
	return fmt.Sprintf("container %s waits for its streams, which do not end by themselves, so no grace period is long "+
		"enough: on %s, have it %s", main.Name, signalOf(main), endStreams)
}

// cutter is what cut a pod's streams.
type cutter int

const (
	byUnknown cutter = iota
	byWaiting
	byKill
	bySidecar
	byStop
	byCrash
)

func cutterOf(c *lifecycle.Cell, o *Occurrence) cutter {
	pod, main := o.Pod, o.Pod.Main()
	for _, container := range crashesOf(c, pod) {
		if o.last >= container.Exited-2*skew && o.first <= container.Exited+noticed {
			return byCrash
		}
	}
	closed, observed := pod.StoppedListening()
	killed := killedAfterSignal(pod, main) && o.last >= main.Killed-skew
	switch {
	case o.last < pod.Deleted-skew:
		return byUnknown
	case killed && observed && closed < main.Killed-skew:
		return byWaiting
	case killed:
		return byKill
	case cuttingSidecar(o) != nil:
		return bySidecar
	}
	return byStop
}

// cuttingSidecar returns a sidecar that exited just as the streams ended, well before the main container was signalled.
func cuttingSidecar(o *Occurrence) *lifecycle.ContainerRun {
	for _, p := range o.Pod.ContainerRuns {
		withIt := o.last >= p.Signalled-skew && o.last <= p.Exited+skew
		if p.Sidecar && o.Pod.Stopped(p) && withIt && o.last+skew < o.Pod.Main().Signalled {
			return p
		}
	}
	return nil
}

// ExplainStream takes a long-lived stream, and returns its cause if it was cut.
func (d *Diagnosis) ExplainStream(stream history.Stream) *Occurrence {
	pod, at := d.cell.Pod(stream.RoutedTo), CutAt(d.cell, stream)
	if at == never {
		return nil
	}
	o := d.occurrence(streamCut, pod, at)
	o.streams++
	o.first, o.last, o.oldestStream = min(o.first, at), max(o.last, at), max(o.oldestStream, at-stream.Opened)
	return o
}

// CutAt returns when a stream was cut, or Never. That is at its pod's exit at the latest: the client may notice only
// later, or not before the load ends.
func CutAt(c *lifecycle.Cell, stream history.Stream) history.Micros {
	exited := never
	if pod := c.Pod(stream.RoutedTo); pod != nil && pod.Exited() >= stream.Opened {
		exited = pod.Exited()
	}
	if stream.End == history.StreamCut || stream.End == history.StreamOpen && stream.Ended > exited+reaction {
		return min(stream.Ended, exited)
	}
	return never
}

// noteWaiting tells each kill whether its pod was waiting for its streams.
func (d *Diagnosis) noteWaiting() {
	for key, cut := range d.found {
		if key.rule != streamCut || key.pod == nil || cutterOf(d.cell, cut) != byWaiting {
			continue
		}
		if kill := d.found[occurrenceKey{killedAtGrace, key.fault, key.pod}]; kill != nil {
			kill.awaitedStreams = true
		}
	}
}
