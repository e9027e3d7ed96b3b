package observe

import (
	"slices"
	"strings"

	"kindsoak/results/history"
)

// recordLastLogLines records the end of the log of a container that has exited although its pod was not deleted. It reads
// the node's file, as the API may by then show the log of the restarted container.
func (c *namespaceWatch) recordLastLogLines(id string, exit history.Event) {
	pod := c.pods[exit.Pod]
	isIt := func(container history.Container) bool { return container.Name == exit.Container }
	if pod == nil || pod.deleted || !slices.ContainsFunc(pod.containers, isIt) {
		return
	}
	o := c.observer
	node, err := o.worker(pod.node)
	if err != nil {
		return
	}
	go func() {
		// An error is ignored: the exit is still a finding without these lines.
		if log, err := node.Shell(o.ctx, nil, "tail -n 5 /var/log/containers/*-"+id+".log"); err == nil {
			exit.Kind, exit.Detail = history.LastLogLines, endOf(c.scrub(textOfLog(log)))
			c.record(exit)
		}
	}()
}

// textOfLog reads lines of the form "TIME STREAM F text", where P in place of F marks a line that goes on.
func textOfLog(log string) string {
	var text strings.Builder
	for line := range strings.Lines(log) {
		fields := strings.SplitN(line, " ", 4)
		switch {
		case len(fields) < 4:
		case fields[2] == "P":
			text.WriteString(strings.TrimSuffix(fields[3], "\n"))
		default:
			text.WriteString(fields[3])
		}
	}
	return text.String()
}

// endOf is like clip, but keeps the end of the text.
func endOf(text string) string {
	const mark = "…"
	if len(text) <= longestText {
		return text
	}
	return mark + strings.ToValidUTF8(text[len(text)-longestText+len(mark):], "")
}
