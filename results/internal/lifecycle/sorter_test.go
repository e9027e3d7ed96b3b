package lifecycle

import (
	"math/rand/v2"
	"slices"
	"testing"

	"kindsoak/results/history"
)

func TestASorterOrdersALongStreamAndHoldsLittleOfIt(t *testing.T) {
	var in, out []history.Micros
	s := Sorter[history.Micros]{At: func(at *history.Micros) history.Micros { return *at }, Emit: func(at history.Micros) { out = append(out, at) }}
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 5 * sorterReach {
		in = append(in, history.Micros(i+random.IntN(sorterReach)))
		if s.Add(in[i]); len(in)-len(out) > 2*sorterReach {
			t.Fatalf("it holds %d", len(in)-len(out))
		}
	}
	if s.Finish(); !slices.Equal(out, slices.Sorted(slices.Values(in))) {
		t.Error("what came out is not what went in, in order")
	}
}
