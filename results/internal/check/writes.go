package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kindsoak/internal/base/plural"
	"kindsoak/internal/finding"
	"kindsoak/results/history"
	"kindsoak/results/internal/measure"
)

const writeEvidenceKept = 3

// writes checks that each write that was acknowledged has been done, and only once.
func writes() check {
	return check{
		subject: "whether acknowledged writes are lost or doubled",
		needs:   []history.Evidence{history.Writes},
		applies: func(header history.Header) bool { return header.Journey != nil && header.Journey.Within > 0 },
		find: func(m *measure.Measurement) []measure.Finding {
			return slices.Concat(writeFinding(m, history.WriteLost, finding.WriteLost), writeFinding(m, history.WriteDoubled, finding.WriteDoubled))
		},
		judge: func(m *measure.Measurement, r result) {
			l := m.Cell.Ledger
			if l == nil {
				r.add(broken, "the writes were never looked up")
				return
			}
			r.addIf(l.Verified+l.Lost+l.Doubled+l.Unknown != l.Acknowledged, broken,
				"the history is damaged: it does not account for every acknowledged write")
			r.addIf(l.Acknowledged == 0, inconclusive, "inconclusive: no write was acknowledged")
			r.addIf(l.Unknown > 0, inconclusive, fmt.Sprintf("inconclusive: could not tell what became of %d of %s, "+
				"as their lookups kept failing (%s)", l.Unknown, plural.Count(l.Acknowledged, "acknowledged write"), l.LookupFailure))
		},
	}
}

// writeFinding returns none, or the one finding about the writes of a fate.
func writeFinding(m *measure.Measurement, fate history.Fate, id finding.ID) []measure.Finding {
	groups := slices.DeleteFunc(slices.Clone(m.BadWrites), func(g measure.BadWrites) bool { return g.Fate != fate })
	if len(groups) == 0 {
		return nil
	}
	// What the application did comes before what the client did, and then the most writes first.
	weight := func(g measure.BadWrites) int64 {
		if g.Replayed {
			return 0
		}
		return g.Count
	}
	slices.SortStableFunc(groups, func(a, b measure.BadWrites) int { return cmp.Compare(weight(b), weight(a)) })
	f := measure.Finding{ID: id, Level: finding.Warning, Remedy: writeRemedy(m, groups[0], id), ErrorWithoutLoss: true}
	f.Remedies = []finding.Remedy{{Text: f.Remedy}}
	errorIn := map[int]bool{}
	for _, g := range groups {
		if f.Faults = append(f.Faults, g.Fault); !g.Replayed {
			errorIn[g.Fault], f.Level = true, finding.Error
		}
		if len(f.Evidence) < writeEvidenceKept {
			evidence := measure.Evidence{Fault: g.Fault, Text: describeWrites(g, m.Header.Journey.Within)}
			if g.Pod != nil {
				evidence.Pod = g.Pod.Name
			}
			f.Evidence = append(f.Evidence, evidence)
		}
	}
	slices.Sort(f.Faults)
	f.Faults, f.ErrorFaults = slices.Compact(f.Faults), len(errorIn)
	return []measure.Finding{f}
}

func describeWrites(g measure.BadWrites, within history.Micros) string {
	what := "still missing after " + within.String()
	switch {
	case g.Replayed:
		what = "done more than once, as the client sent them again after their connection was cut"
	case g.Fate == history.WriteDoubled:
		what = "done more than once"
	case g.Destroyed:
		what = "found at first, and gone later"
	}
	text := plural.Count(g.Count, "acknowledged write") + ": " + what
	switch {
	case g.Replayed:
	case g.ContainerRun == nil:
		text += "; no pod stopped in that time"
	case g.Destroyed:
		text += "; this pod was the first to exit after they were found"
	case g.Acknowledged:
		text += fmt.Sprintf("; this pod had acknowledged them in the last %s before it exited with code %d",
			g.ContainerRun.Exited-g.Sent.From, g.ContainerRun.ExitCode)
	default:
		text += fmt.Sprintf("; they were made in the last %s before this pod exited with code %d",
			g.ContainerRun.Exited-g.Sent.From, g.ContainerRun.ExitCode)
	}
	return text + "; example IDs: " + strings.Join(g.Examples, ", ")
}

func writeRemedy(m *measure.Measurement, g measure.BadWrites, id finding.ID) string {
	switch l := m.Cell.Ledger; {
	case g.Replayed:
		return "clients repeat a request whose connection was cut if its method or its Idempotency-Key allows that: " +
			"recognise a key that has been seen before, or write with a POST"
	case g.Fate == history.WriteDoubled:
		return finding.Of(id).Remedy
	case l != nil && l.Late == l.Lost:
		return fmt.Sprintf("each of them showed up in the end, but later than the %s that the journey allows: "+
			"have the work taken up again sooner after a pod stops, or raise verify.within", m.Header.Journey.Within)
	case g.ContainerRun == nil:
		return "writes are lost even while no pod stops: look for errors in the application's log, or raise verify.within if it is only slow"
	case g.Destroyed:
		return "the data went away with the pod: keep it on a PersistentVolumeClaim or in a database, and not in memory, " +
			"an emptyDir or the container's own files"
	case g.Acknowledged:
		return "the pod answers before the write is safe: store it first and answer afterwards, or at least, on SIGTERM, " +
			"flush buffered writes before exiting"
	}
	return finding.Of(id).Remedy
}
