package lifecycle

import (
	"math"

	"kindsoak/results/history"
)

const (
	bucketBits         = 5
	bucketsPerDoubling = 1 << bucketBits
)

// Histogram gives quantiles of lengths of time to within 5%, in constant memory.
type Histogram struct {
	counts [40 * bucketsPerDoubling]int64
	total  int64
	Max    history.Micros
}

const mantissaBits = 52

// bucketOf takes a float's exponent and the first bits after it, which is far quicker than a logarithm.
func bucketOf(length float64) int {
	return int(math.Float64bits(length) >> (mantissaBits - bucketBits))
}

// Add counts a length.
func (h *Histogram) Add(length history.Micros) {
	h.counts[min(len(h.counts)-1, bucketOf(float64(max(1, length)))-bucketOf(1))]++
	h.total++
	h.Max = max(h.Max, length)
}

// Quantile returns the length that the share q of those counted do not exceed, or 0 if there are none.
func (h *Histogram) Quantile(q float64) history.Micros {
	left := int64(math.Ceil(q * float64(h.total)))
	for bucket, count := range &h.counts {
		if left -= count; left <= 0 {
			return min(h.Max, history.Micros(math.Float64frombits(uint64(bucketOf(1)+bucket+1)<<(mantissaBits-bucketBits))))
		}
	}
	return h.Max
}
