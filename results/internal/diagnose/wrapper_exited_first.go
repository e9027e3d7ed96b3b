package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"kindsoak/internal/finding"
	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

// It claims no request itself, and takes over those of the causes that it brings about.
var wrapperExitedFirst = register(&Rule{
	ID: finding.WrapperExitedFirst,
	describe: func(_ *lifecycle.Cell, o *Occurrence) string {
		container := o.container()
		path := history.PathToServer(container.Programs)
		server := path[len(path)-1]
		return fmt.Sprintf("in container %s (%s), %s got %s and exited %s later, which killed %s while it still listened on port %d; %s",
			container.Name, pathText(path), path[0], signalOf(container), since(container.Signalled, container.Exited),
			server, server.Ports[0], o.losses())
	},
	advise: func(_ *lifecycle.Cell, o *Occurrence) finding.Remedy { return wrapperAdvice(o.container()) },
})

// inits pass the stop signal on to their child, and wait for it.
var inits = []string{"tini", "tini-static", "docker-init", "dumb-init", "catatonit", "supervisord", "s6-svscan", "runsvdir"}

var shells = []string{"sh", "bash", "dash", "ash"}

// pathText has the form "npm > sh > node server.js".
func pathText(path []history.Program) string {
	var names []string
	for _, program := range path {
		names = append(names, program.String())
	}
	return strings.Join(names, " > ")
}

// wrappersOf returns the programs between the stop signal and a container's server, and that server.
func wrappersOf(container *lifecycle.ContainerRun) (wrappers []history.Program, server history.Program) {
	path := history.PathToServer(container.Programs)
	if len(path) < 2 {
		return nil, server
	}
	isInit := func(p history.Program) bool {
		return slices.Contains(inits, p.Name) || slices.Contains(inits, p.Script)
	}
	server = path[len(path)-1]
	return slices.DeleteFunc(path[:len(path)-1], isInit), server
}

// diedWithWrapper reports whether a server was killed because one of its ancestors had exited on the stop signal.
func diedWithWrapper(container *lifecycle.ContainerRun) bool {
	wrappers, server := wrappersOf(container)
	died, signal := container.ProgramExited(server), signalNumbers[signalOf(container)]
	// The kernel kills what is left of a container when its first process exits.
	if container.Killed != never || died == never || died < container.ProgramExited(container.Programs[0]) {
		return false
	}
	return slices.ContainsFunc(wrappers, func(wrapper history.Program) bool {
		exited := container.ProgramExited(wrapper)
		// Exits that come close together are seen at once. Of two programs, the one with no handler cannot have waited.
		first := exited < died || exited == died && wrapper.Parent != 0 && !wrapper.Handles.Has(signal) && server.Handles.Has(signal)
		return first && exited >= container.Signalled-skew
	})
}

// keptSignalBack reports whether a container's first process ignored the stop signal, and so never passed it on.
func keptSignalBack(container *lifecycle.ContainerRun) bool {
	wrappers, _ := wrappersOf(container)
	signal, known := signalNumbers[signalOf(container)]
	return known && len(wrappers) > 0 && wrappers[0].Parent == 0 && !wrappers[0].Handles.Has(signal) && container.Killed != never
}

// wrapperAdvice is empty unless a wrapper is known to have kept the server from stopping in its own way.
func wrapperAdvice(container *lifecycle.ContainerRun) finding.Remedy {
	wrappers, server := wrappersOf(container)
	var harm string
	switch {
	case diedWithWrapper(container):
		harm = "exits on %s without waiting for %s"
	case keptSignalBack(container):
		harm = "ignores %s, which so never reaches %s"
	default:
		return noAdvice
	}
	return remedy(fmt.Sprintf("in container %s, %s "+harm+": %s", container.Name, wrappers[0], signalOf(container),
		server, runDirectly(wrappers[0], server)))
}

func runDirectly(wrapper, server history.Program) string {
	if slices.Contains(shells, wrapper.Name) {
		return fmt.Sprintf("start %s with `exec` in the script, or directly, so that it gets the signal", server)
	}
	return fmt.Sprintf("run %s directly as the container's command, so that it gets the signal", server)
}

// withWrapperDoubt adds to a remedy where a wrapper and its server exited too close together to tell which was first.
func withWrapperDoubt(r finding.Remedy, container *lifecycle.ContainerRun) finding.Remedy {
	wrappers, server := wrappersOf(container)
	if died := container.ProgramExited(server); len(wrappers) > 0 && died != never && container.ProgramExited(wrappers[0]) == died {
		r.Text += fmt.Sprintf(". %s gets the signal first, and exited together with the server. If it does not wait for that, %s",
			wrappers[0], runDirectly(wrappers[0], server))
	}
	return r
}

// container returns the one whose stop the occurrence is about.
func (o *Occurrence) container() *lifecycle.ContainerRun { return cmp.Or(o.upstream, o.Pod.Main()) }

// dropEffectsOfWrappers leaves out the connections that a server could not close in order, because it was killed.
func (d *Diagnosis) dropEffectsOfWrappers() {
	maps.DeleteFunc(d.found, func(key occurrenceKey, o *Occurrence) bool {
		return key.rule == keepAliveCut && o.Failed == 0 && d.found[occurrenceKey{wrapperExitedFirst, key.fault, key.pod}] != nil
	})
}
