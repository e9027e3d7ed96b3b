package cell

import (
	"math"
	"sync"
	"time"

	"kindsoak/internal/base/health"
)

const (
	calmPercent = 92
	// The stretch rises four times as fast as it falls, and so holds saturation to about a fifth of the time.
	risePerSecond = 1.1
	fallPerSecond = 1.025
	// On a machine that is busy with something else, the cells are to end as invalid, not to crawl.
	maxStretch = 3
	// longestSample keeps a pause between samples from counting as one long one.
	longestSample = 2 * time.Second
)

// strain follows how busy the machine's CPUs are. Much of a fault's work comes seconds after its start, so
// waiting for a calm moment does not by itself keep a slow machine from starving.
type strain struct {
	mutex   sync.Mutex
	sampled time.Time
	percent int
	factor  float64
}

// note takes a sample. Every cell's generator sends them, so each counts only for the time since the one before.
func (s *strain) note(at time.Time, percent int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !at.After(s.sampled) {
		return
	}
	change := 1 / fallPerSecond
	if percent >= health.SaturatedPercent {
		change = risePerSecond
	}
	seconds := min(at.Sub(s.sampled), longestSample).Seconds()
	s.sampled, s.percent, s.factor = at, percent, min(max(s.factor, 1)*math.Pow(change, seconds), maxStretch)
}

func (s *strain) calm() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.percent < calmPercent
}

// desperate reports whether the machine has been saturated for so long that stretching can do no more.
func (s *strain) desperate() bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.factor >= maxStretch
}

// stretch lengthens a spacing for a machine that has often been saturated of late.
func (s *strain) stretch(spacing time.Duration) time.Duration {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return time.Duration(float64(spacing) * max(s.factor, 1))
}
