package observe

import (
	"encoding/json"
	"maps"
	"strings"
	"time"

	"kindsoak/results/history"
)

var runtimeEvents = []string{"ctr", "--namespace", "k8s.io", "events"}

// container holds back the runtime's events until the API has said which pod they belong to.
type container struct {
	cell      *namespaceWatch
	id        string
	pod, name string
	held      []history.Event
	seen      history.Micros

	started, exited bool
	pid             int
	pathToServer    []history.Program
}

func (o *Observer) container(id string) *container {
	if o.containers[id] == nil {
		o.containers[id] = &container{id: id, seen: o.clock.Now()}
	}
	return o.containers[id]
}

func (o *Observer) identify(id string, cell *namespaceWatch, pod, name string) {
	c := o.container(id)
	c.cell, c.pod, c.name = cell, pod, name
	c.release()
}

func (c *container) running() bool { return c.started && !c.exited }

func (c *container) release() {
	for _, event := range c.held {
		event.Pod, event.Container = c.pod, c.name
		c.cell.record(event)
		if event.Kind == history.Exited {
			c.cell.recordLastLogLines(c.id, event)
		}
	}
	c.held = nil
}

func (o *Observer) onContainerEvent(id string, at time.Time, event history.Event) {
	o.mu.Lock()
	defer o.mu.Unlock()
	c := o.container(id)
	c.started = c.started || event.Kind == history.Started
	c.exited = c.exited || event.Kind == history.Exited
	event.At, event.Source = o.clock.At(at), history.FromRuntime
	if c.held = append(c.held, event); c.cell != nil {
		c.release()
	}
}

func (o *Observer) onRuntimeLine(line string) {
	task, at, event, ok := parseRuntimeLine(line)
	if !ok {
		return
	}
	if event.Kind == history.Started {
		o.mu.Lock()
		o.container(task.Container).pid = task.PID
		o.mu.Unlock()
	}
	o.onContainerEvent(task.Container, at, event)
}

// runtimeTask is the body of one of the runtime's events.
type runtimeTask struct {
	Container string `json:"container_id"`
	Process   string `json:"id"`
	PID       int    `json:"pid"`
	Status    int    `json:"exit_status"`
}

// parseRuntimeLine reads "2026-01-02 03:04:05.678 +0000 UTC k8s.io /tasks/exit {...}".
func parseRuntimeLine(line string) (task runtimeTask, at time.Time, event history.Event, ok bool) {
	stamp, rest, _ := strings.Cut(line, " k8s.io /tasks/")
	topic, body, _ := strings.Cut(rest, " ")
	at, err := time.Parse("2006-01-02 15:04:05.999999999 -0700 MST", stamp)
	if err != nil || json.Unmarshal([]byte(body), &task) != nil {
		return task, at, event, false
	}
	switch {
	case topic == "start":
		event.Kind = history.Started
	case topic == "oom":
		event.Kind = history.OutOfMemory
	case topic == "exit" && task.Process == task.Container: // Hooks and exec probes have ids of their own.
		event = history.Event{Kind: history.Exited, ExitCode: task.Status}
	}
	return task, at, event, event.Kind != ""
}

const forgetAfter = 300 * history.Second

// sweep forgets what is long over, so that a soak's memory stays flat.
func (o *Observer) sweep(now history.Micros) {
	if now-o.swept < forgetAfter {
		return
	}
	o.swept = now
	running := map[string]bool{}
	maps.DeleteFunc(o.containers, func(_ string, c *container) bool {
		if c.cell == nil { // A pod's sandbox, or a container of no cell.
			return now-c.seen > forgetAfter
		}
		running[c.pod] = running[c.pod] || c.running()
		return c.cell.pods[c.pod] == nil
	})
	for _, cell := range o.cells {
		maps.DeleteFunc(cell.pods, func(name string, pod *podState) bool {
			return pod.gone != 0 && now-pod.gone > forgetAfter && !running[name]
		})
	}
}
