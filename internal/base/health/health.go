// Package health has the limits of a sound measurement, which a run keeps to and the analysis judges by.
package health

import "time"

const (
	// MaxLagP99 is how late 99% of requests must be sent at most.
	MaxLagP99 = 100 * time.Millisecond
	// MaxLag is a pause in which a whole burst of failures could hide.
	MaxLag = 500 * time.Millisecond
	// SaturatedPercent is the use of CPU from which the machine has none to spare.
	SaturatedPercent = 98
	// MaxSaturated disturbs the faults that it touches.
	MaxSaturated = 10 * time.Second
	// Hopeless is a longer saturation than doing those again can mend.
	Hopeless = 30 * time.Second
	// Aftermath is how long a pause goes on showing in requests.
	Aftermath = 5 * time.Second
)

// MostRepeats is how many of so many faults may be done again. Few machines go for hours without a pause.
func MostRepeats(faults int) int { return max(4, faults/20) }
