package lifecycle

import (
	"slices"

	"kindsoak/results/history"
)

// ProgramExited returns when one of the container's programs ended, or Never if that was not observed.
func (p *ContainerRun) ProgramExited(program history.Program) history.Micros {
	if at, observed := p.programExits[program.PID]; observed {
		return at
	}
	return Never
}

// Listener returns the latest run of the container that listens on the tested port, or else of the main container.
func (p *Pod) Listener() *ContainerRun {
	holdsPort := func(program history.Program) bool { return slices.Contains(program.Ports, p.port) }
	for _, container := range slices.Backward(p.ContainerRuns) {
		if slices.ContainsFunc(container.Programs, holdsPort) {
			return container
		}
	}
	return p.Main()
}
