package compare

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"kindsoak/results"
	"kindsoak/results/history"
)

// sample is one value for each fault, with like faults together. Only strata that both sides have are kept.
type sample struct{ strata []stratum }

type likeness struct {
	kind history.FaultKind
	pods int
}

type stratum struct {
	likeness
	old, recent []float64
}

// sampleOf groups by kind and, for times, by the pods stopped: a drain that meets both replicas on its node takes twice as long.
// If the sides then have no group in common, it does not group at all.
func sampleOf(old, recent []results.Fault, byPods bool, value func(results.Fault) *results.Seconds) sample {
	s := group(old, recent, value, func(f results.Fault) likeness { return likeness{f.Kind, map[bool]int{true: f.Pods}[byPods]} })
	if len(s.strata) == 0 {
		return group(old, recent, value, func(results.Fault) likeness { return likeness{} })
	}
	return s
}

func group(old, recent []results.Fault, value func(results.Fault) *results.Seconds, likenessOf func(results.Fault) likeness) sample {
	var s sample
	for side, faults := range [][]results.Fault{old, recent} {
		for _, fault := range faults {
			v := value(fault)
			if v == nil {
				continue
			}
			i := slices.IndexFunc(s.strata, func(other stratum) bool { return other.likeness == likenessOf(fault) })
			if i < 0 {
				i, s.strata = len(s.strata), append(s.strata, stratum{likeness: likenessOf(fault)})
			}
			values := []*[]float64{&s.strata[i].old, &s.strata[i].recent}[side]
			*values = append(*values, float64(*v))
		}
	}
	s.strata = slices.DeleteFunc(s.strata, func(g stratum) bool { return len(g.old) == 0 || len(g.recent) == 0 })
	return s
}

func (g stratum) size() int { return len(g.old) + len(g.recent) }

func (s sample) size() int {
	size := 0
	for _, g := range s.strata {
		size += g.size()
	}
	return size
}

func (s sample) largest() float64 {
	var largest float64
	for _, g := range s.strata {
		largest = max(largest, slices.Max(g.old), slices.Max(g.recent))
	}
	return largest
}

// estimate holds both sides' means, with the strata weighted alike, and the uncertainty of their difference.
type estimate struct {
	old, recent, standardError float64
	// freedom is 0 if a side has too few faults to show its spread.
	freedom float64
}

func (s sample) estimate() estimate {
	var means, variances, freedoms [2]float64
	for side := range 2 {
		var squares, weights float64
		for _, g := range s.strata {
			values, weight := [2][]float64{g.old, g.recent}[side], float64(g.size())/float64(s.size())
			mean, variance := stat.PopMeanVariance(values, nil)
			n := float64(len(values))
			means[side], squares, weights, freedoms[side] = means[side]+weight*mean, squares+n*variance, weights+weight*weight/n, freedoms[side]+n-1
		}
		variances[side] = weights * squares / max(1, freedoms[side])
	}
	total := variances[0] + variances[1]
	e := estimate{old: means[0], recent: means[1], standardError: math.Sqrt(total), freedom: min(freedoms[0], freedoms[1])}
	if e.freedom > 0 && total > 0 {
		e.freedom = total * total / (variances[0]*variances[0]/freedoms[0] + variances[1]*variances[1]/freedoms[1])
	}
	return e
}

func (e estimate) student() distuv.StudentsT { return distuv.StudentsT{Sigma: 1, Nu: e.freedom} }

func (e estimate) halfWidth() float64 { return e.student().Quantile(0.95) * e.standardError }

// welchP is one-sided, in the direction of the change.
func (e estimate) welchP() float64 {
	if e.standardError == 0 {
		return 0
	}
	return e.student().Survival(math.Abs(e.recent-e.old) / e.standardError)
}

// permutationRejects reports whether dealing each stratum's faults to the sides at random gives
// so large a change, in its direction, no more often than level. Its seed is fixed, so its answer is too.
func (s sample) permutationRejects(level float64) bool {
	const allowed, rounding = 100, 1e-9
	var dealt [][]float64
	for _, g := range s.strata {
		dealt = append(dealt, slices.Concat(g.old, g.recent))
	}
	change := func() (sum float64) {
		for i, g := range s.strata {
			sum += float64(g.size()) * (stat.Mean(dealt[i][len(g.old):], nil) - stat.Mean(dealt[i][:len(g.old)], nil))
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
