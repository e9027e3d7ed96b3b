package observe

import (
	"slices"
	"time"

	"kindsoak/internal/agent/watcher"
	"kindsoak/results/history"
)

// listPrograms asks a pod's node what runs in each container. It is called when the pod becomes an endpoint: at its
// deletion, the processes could be gone before the node had looked.
func (c *namespaceWatch) listPrograms(name string) {
	c.askAboutContainers(name, func(container *container) *watcher.Command {
		return &watcher.Command{Programs: &watcher.Programs{Container: container.id, PID: container.pid}}
	})
}

// watchExits asks which ends first, wherever a server is not its container's first process.
func (c *namespaceWatch) watchExits(name string) {
	c.askAboutContainers(name, func(container *container) *watcher.Command {
		if len(container.pathToServer) < 2 {
			return nil
		}
		exits := &watcher.Exits{Container: container.id}
		for _, program := range container.pathToServer {
			exits.PIDs = append(exits.PIDs, program.PID)
		}
		return &watcher.Command{Exits: exits}
	})
}

func (c *namespaceWatch) askAboutContainers(name string, ask func(*container) *watcher.Command) {
	node := c.observer.watchers[c.pods[name].node]
	for _, container := range c.observer.containers {
		if node != nil && container.cell == c && container.pod == name && container.running() {
			if command := ask(container); command != nil {
				node.send(*command)
			}
		}
	}
}

func (o *Observer) onPrograms(at time.Time, listed watcher.Programs) {
	c := o.containers[listed.Container]
	if c == nil || len(listed.Found) == 0 {
		return
	}
	for i, program := range listed.Found {
		listed.Found[i].Name, listed.Found[i].Script = c.cell.scrub(program.Name), c.cell.scrub(program.Script)
	}
	c.pathToServer = history.PathToServer(listed.Found)
	c.cell.Record(at, history.Event{
		Kind: history.ProgramsListed, Source: history.FromKernel, Pod: c.pod, Container: c.name, Programs: listed.Found,
	})
}

func (o *Observer) onExits(at time.Time, exits watcher.Exits) {
	if c := o.containers[exits.Container]; c != nil {
		for _, program := range c.pathToServer {
			if slices.Contains(exits.PIDs, program.PID) {
				c.cell.Record(at, history.Event{
					Kind: history.ProgramExited, Source: history.FromKernel, Pod: c.pod, Container: c.name, PID: program.PID, Detail: program.Name,
				})
			}
		}
	}
}
