package cell

import (
	"testing"
	"time"
)

func TestSpacingStretchesOnlyWhileTheMachineIsOftenSaturated(t *testing.T) {
	type spell struct{ seconds, percent int }
	for _, c := range []struct {
		name        string
		spells      []spell
		least, most time.Duration
	}{
		{"no sample yet", nil, time.Second, time.Second},
		{"busy, with room", []spell{{60, 97}}, time.Second, time.Second},
		{"a brief peak", []spell{{10, 70}, {2, 100}, {10, 70}}, time.Second, time.Second},
		{"saturated half the time", []spell{{5, 70}, {3, 100}, {3, 70}, {3, 100}, {3, 70}}, 1500 * time.Millisecond, 1600 * time.Millisecond},
		{"taken by something else", []spell{{600, 100}}, 3 * time.Second, 3 * time.Second},
		{"and free again", []spell{{600, 100}, {60, 50}}, time.Second, time.Second},
	} {
		// How many cells report the one machine must not matter.
		for _, cells := range []int{1, 7} {
			var s strain
			at := time.Now()
			for _, spell := range c.spells {
				for range spell.seconds * cells {
					at = at.Add(time.Second / time.Duration(cells))
					s.note(at, spell.percent)
					s.note(at.Add(-time.Minute), 100)
				}
			}
			if got := s.stretch(time.Second); got < c.least || got > c.most {
				t.Errorf("%s, %d cells: 1s became %s, want %s to %s", c.name, cells, got, c.least, c.most)
			}
		}
	}
}
