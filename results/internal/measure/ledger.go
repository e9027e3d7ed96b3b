package measure

import (
	"slices"

	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

const examplesKept = 2

// Ledger tells what became of the journeys' writes. Each acknowledged one is verified, lost, doubled or unknown.
type Ledger struct {
	Acknowledged int64 `json:"acknowledged"`
	Verified     int64 `json:"verified"`
	Lost         int64 `json:"lost"`
	Doubled      int64 `json:"doubled"`
	// Unknown counts those whose lookups failed.
	Unknown int64 `json:"unknown"`
	// Replayed counts the doubled ones that the client had sent more than once.
	Replayed int64 `json:"replayed,omitempty"`
	// Late, VerifiedEarly and Unacknowledged are as in history.Ledger.
	Late           int64 `json:"late,omitempty"`
	VerifiedEarly  int64 `json:"verifiedEarly,omitempty"`
	Unacknowledged int64 `json:"unacknowledged,omitempty"`

	// LookupFailure is how the last failed lookup did.
	LookupFailure history.Outcome `json:"-"`
}

// BadWrites are writes that went wrong in the same way, and for the same reason.
type BadWrites struct {
	BadWritesCause
	Count int64
	// Sent runs from the first of them to the last.
	Sent     lifecycle.Span
	Examples []string
}

// BadWritesCause is what some lost or doubled writes have in common.
type BadWritesCause struct {
	Fate history.Fate
	// Replayed is set for doubled ones that the client had sent more than once.
	Replayed bool
	// Destroyed is set for lost ones that a lookup had found before.
	Destroyed bool
	Fault     int
	// Pod is the one to blame, whose ContainerRun ended before they were noticed. Both are nil if none did.
	Pod          *lifecycle.Pod
	ContainerRun *lifecycle.ContainerRun
	// Acknowledged is set if that pod had acknowledged them.
	Acknowledged bool
}

// ledgerFigures gathers the ledger's records. Its size depends on the number of pods, and not on that of the writes.
type ledgerFigures struct {
	Ledger
	summed bool
}

func (s *secondReading) addLedger(totals history.Ledger) {
	l := &s.ledger
	l.summed, l.LookupFailure = true, max(l.LookupFailure, totals.LookupFailure)
	l.Acknowledged, l.Verified, l.Unknown = l.Acknowledged+totals.Acknowledged, l.Verified+totals.Verified, l.Unknown+totals.Unknown
	l.Late, l.VerifiedEarly = l.Late+totals.Late, l.VerifiedEarly+totals.VerifiedEarly
	l.Unacknowledged += totals.Unacknowledged
}

func (s *secondReading) addBadWrite(write history.BadWrite) {
	cause := causeOf(s.Life, write)
	switch l := &s.ledger; {
	case write.Fate != history.WriteDoubled:
		l.Lost++
	case cause.Replayed:
		l.Doubled, l.Replayed = l.Doubled+1, l.Replayed+1
	default:
		l.Doubled++
	}
	i := slices.IndexFunc(s.BadWrites, func(known BadWrites) bool { return known.BadWritesCause == cause })
	if i < 0 {
		i = len(s.BadWrites)
		s.BadWrites = append(s.BadWrites, BadWrites{BadWritesCause: cause, Sent: lifecycle.Span{From: write.Sent, To: write.Sent}})
	}
	group := &s.BadWrites[i]
	group.Count, group.Sent = group.Count+1, lifecycle.Span{From: min(group.Sent.From, write.Sent), To: max(group.Sent.To, write.Sent)}
	if len(group.Examples) < examplesKept {
		group.Examples = append(group.Examples, write.ID)
	}
}

// causeOf blames the pod that acknowledged a write, if that ended before the write was noticed to be wrong, and
// otherwise the first pod to end.
func causeOf(life *lifecycle.Cell, write history.BadWrite) BadWritesCause {
	doubled := write.Fate == history.WriteDoubled
	cause := BadWritesCause{
		Fate: write.Fate, Replayed: doubled && write.Replayed, Destroyed: !doubled && write.Seen > 0, Fault: life.FaultAt(write.Sent),
	}
	from := write.Sent
	if cause.Destroyed {
		from = write.Seen
	}
	if cause.Replayed {
		return cause
	}
	acknowledging := life.Pod(write.RoutedTo)
	for _, pod := range life.PodsAround(from) {
		container := pod.FirstExit(from, write.Noticed)
		if container == nil {
			continue
		}
		if pod == acknowledging && !cause.Destroyed {
			cause.Pod, cause.ContainerRun, cause.Acknowledged = pod, container, true
			break
		}
		if cause.ContainerRun == nil || container.Exited < cause.ContainerRun.Exited {
			cause.Pod, cause.ContainerRun = pod, container
		}
	}
	if cause.ContainerRun != nil {
		cause.Fault = life.FaultAt(cause.ContainerRun.Exited)
	}
	return cause
}
