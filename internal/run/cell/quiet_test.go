package cell

import (
	"testing"
	"time"
)

func TestQuietIsJudgedAgainstWhatTheLoadAloneCosts(t *testing.T) {
	for _, c := range []struct {
		load, now int
		quiet     bool
	}{
		{load: 10, now: 30, quiet: true},
		{load: 10, now: 60},
		{load: 50, now: 60, quiet: true},
		{load: 50, now: 90},
	} {
		var q quiet
		q.noteSecond(100)
		q.noteSecond(c.load)
		q.noteMoment(time.Unix(1, 0), c.now)
		if q.holds() != c.quiet {
			t.Errorf("%+v", c)
		}
	}
}

func TestOneIdleMomentDoesNotEndABurst(t *testing.T) {
	var q quiet
	q.noteSecond(10)
	busyUntil := time.Unix(1, 0)
	q.noteMoment(busyUntil, 100)
	if q.noteMoment(busyUntil.Add(quietMemory/10), 10); q.holds() {
		t.Error("quiet at once")
	}
	if q.noteMoment(busyUntil.Add(2*quietMemory), 10); !q.holds() {
		t.Error("never quiet")
	}
}
