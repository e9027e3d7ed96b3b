package lifecycle

import (
	"math"

	"kindsoak/results/history"
)

const bucketsPerDoubling = 16

// Histogram gives quantiles of lengths of time to within 5%, in constant memory.
type Histogram struct {
	counts [40 * bucketsPerDoubling]int64
	total  int64
	Max    history.Micros
}

// Add counts a length.
func (h *Histogram) Add(length history.Micros) {
	h.counts[min(len(h.counts)-1, int(math.Log2(float64(max(1, length)))*bucketsPerDoubling))]++
	h.total++
	h.Max = max(h.Max, length)
}

// Quantile returns the length that the share q of those counted do not exceed, or 0 if there are none.
func (h *Histogram) Quantile(q float64) history.Micros {
	left := int64(math.Ceil(q * float64(h.total)))
	for bucket, count := range &h.counts {
		if left -= count; left <= 0 {
			return min(h.Max, history.Micros(math.Exp2(float64(bucket+1)/bucketsPerDoubling)))
		}
	}
	return h.Max
}
