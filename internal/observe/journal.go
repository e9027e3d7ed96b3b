package observe

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"kindsoak/internal/agent/target"
	"kindsoak/results/history"
)

func readJournal(since time.Time) []string {
	return []string{
		"journalctl", "--follow", "--no-tail", "--all", "--output=short-unix", "--no-hostname", fmt.Sprintf("--since=@%d", since.Unix()),
		"--identifier=kubelet", "--identifier=containerd", "--identifier=" + target.JournalTag,
	}
}

// onJournalLine reads "1767225600.123456 kubelet[695]: message".
func (o *Observer) onJournalLine(line string) {
	stamp, rest, _ := strings.Cut(line, " ")
	source, message, _ := strings.Cut(rest, ": ")
	at, ok := parseUnix(stamp)
	if !ok {
		return
	}
	switch program, _, _ := strings.Cut(source, "["); program {
	case "kubelet":
		if namespace, uid, event, ok := parseKubeletLine(message); ok {
			o.onPodEvent(namespace, uid, at, event)
		}
	case "containerd":
		if id, event, ok := parseContainerdLine(message); ok {
			o.onContainerEvent(id, at, event)
		}
	case target.JournalTag:
		var note target.Note
		if json.Unmarshal([]byte(message), &note) == nil {
			note.Event.Source = history.FromTarget
			o.onPodEvent(note.Namespace, "", note.Time, note.Event)
		}
	}
}

func parseUnix(stamp string) (time.Time, bool) {
	micros, err := strconv.ParseInt(strings.Replace(stamp, ".", "", 1), 10, 64)
	return time.UnixMicro(micros), err == nil
}

func (o *Observer) onPodEvent(namespace string, uid types.UID, at time.Time, event history.Event) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if cell := o.cells[namespace]; cell != nil {
		if event.Pod = cell.nameOf(event.Pod, uid); cell.pods[event.Pod] != nil {
			cell.Record(at, event)
		}
	}
}

var kubeletMessages = map[string]history.Event{
	"Running preStop hook":                       {Kind: history.PreStopStarted},
	"PreStop hook completed":                     {Kind: history.PreStopEnded},
	"PreStop hook failed":                        {Kind: history.PreStopFailed},
	"PreStop hook not completed in grace period": {Kind: history.PreStopTimedOut},
	"Probe succeeded":                            {Kind: history.Probed, Passed: true},
	"Probe succeeded with a warning":             {Kind: history.Probed, Passed: true},
	"Probe failed":                               {Kind: history.Probed},
}

var kubeletField = regexp.MustCompile(`(\w+)=("(?:[^"\\]|\\.)*"|\S*)`)

// parseKubeletLine reads `I0102 03:04:05.678 695 file.go:12] "Message" key="value" ...`.
func parseKubeletLine(line string) (namespace string, uid types.UID, event history.Event, ok bool) {
	_, rest, _ := strings.Cut(line, `] "`)
	message, rest, _ := strings.Cut(rest, `"`)
	if event, ok = kubeletMessages[message]; !ok {
		return "", "", event, false
	}
	fields := map[string]string{}
	for _, match := range kubeletField.FindAllStringSubmatch(rest, -1) {
		if text, err := strconv.Unquote(match[2]); err == nil {
			fields[match[1]] = text
		} else if match[1] == "podUID" { // Older versions do not quote it.
			fields[match[1]] = match[2]
		}
	}
	namespace, event.Pod, ok = strings.Cut(fields["pod"], "/")
	event.Source, event.Container = history.FromKubelet, fields["containerName"]
	event.Probe = history.ProbeKind(strings.ToLower(fields["probeType"]))
	event.Detail = cmp.Or(fields["err"], fields["output"])
	return namespace, types.UID(fields["podUID"]), event, ok
}

var containerdSignal = regexp.MustCompile(`msg="(Stop|Kill) container \\"(\w+)\\"(?: with signal ([^"]+))?"`)

// parseContainerdLine reads what the runtime logs just before it sends a signal.
func parseContainerdLine(line string) (id string, event history.Event, ok bool) {
	match := containerdSignal.FindStringSubmatch(line)
	switch {
	case match == nil:
		return "", event, false
	case match[1] == "Kill":
		return match[2], history.Event{Kind: history.Killed}, true
	}
	return match[2], history.Event{Kind: history.Signalled, Detail: match[3]}, true
}
