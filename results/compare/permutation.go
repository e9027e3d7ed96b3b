package compare

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// permutationRejects reports whether dealing each stratum's faults to the sides at random gives
// so large a change, in its direction, no more often than level. Its seed is fixed, so its answer is too.
func (s sample) permutationRejects(level float64) bool {
	const allowed, rounding = 100, 1e-9
	var dealt [][]float64
	for _, g := range s.strata {
		dealt = append(dealt, slices.Concat(g.old.values(), g.recent.values()))
	}
	change := func() (sum float64) {
		for i, g := range s.strata {
			old, recent := dealt[i][:len(g.old)], dealt[i][len(g.old):]
			sum += float64(g.size()) * (stat.Mean(recent, nil) - stat.Mean(old, nil))
		}
		return sum
	}
	observed, asLarge := change(), 1 // The real division is one of the possible ones.
	random := rand.New(rand.NewPCG(1, 1))
	for deals := 1; asLarge <= allowed; deals++ {
		// A count far below the expected one needs no more deals.
		if expected := level * float64(deals); expected >= allowed || asLarge == 1 && expected >= 8 {
			return true
		}
		for _, values := range dealt {
			random.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
		}
		if change()*math.Copysign(1, observed) >= math.Abs(observed)-rounding {
			asLarge++
		}
	}
	return false
}
