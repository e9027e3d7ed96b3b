package compare_test

import (
	"slices"
	"testing"

	"kindsoak/results"
	"kindsoak/results/baseline"
	"kindsoak/results/compare"
	"kindsoak/results/history"
)

// Each of these pools real runs of `default`: five, and three.
const (
	fasterMachine = "../testdata/default-faster-machine.json"
	slowerMachine = "../testdata/default-slower-machine.json"
)

func read(t *testing.T, path string) baseline.Set {
	t.Helper()
	sets, err := baseline.Read(path)
	if err != nil {
		t.Fatal(err)
	}
	return sets[0]
}

// runsOf splits a baseline into its runs. It relies on each finding having been made in every fault.
func runsOf(t *testing.T, path string) []baseline.Set {
	t.Helper()
	pooled := read(t, path)
	runs := slices.Repeat([]baseline.Set{{Suite: pooled.Suite}}, len(pooled.Cells[0].Runs))
	for _, whole := range pooled.Cells {
		rest := whole.Faults
		for i, length := range whole.Runs {
			cell := cellOf(whole.Workload, rest[:length])
			cell.Conditions, rest = whole.Conditions, rest[length:]
			for id, faults := range whole.Findings {
				if faults != len(whole.Faults) {
					t.Fatalf("%s has %s in only some faults", whole.CellID, id)
				}
				cell.FindingsByTiming[history.Worst][id] = length
			}
			runs[i].Cells = append(runs[i].Cells, cell)
		}
	}
	return runs
}

func TestRealRunsOnOneMachineAreTheSame(t *testing.T) {
	pairs, verdicts := 0, map[compare.Verdict]int{}
	for _, path := range []string{fasterMachine, slowerMachine} {
		runs := runsOf(t, path)
		for i, old := range runs {
			for _, recent := range slices.Concat(runs[:i], runs[i+1:]) {
				pairs++
				verdicts[compare.Sets(old, recent).Verdict]++
			}
		}
	}
	t.Log(verdicts)
	if verdicts[compare.Regressed] > 0 || 10*verdicts[compare.Same] < 9*pairs {
		t.Fail()
	}
}

func TestAnotherMachineIsTheSameUntilAHookIsShortened(t *testing.T) {
	old := read(t, fasterMachine)
	for _, run := range runsOf(t, slowerMachine) {
		for i := range run.Cells {
			run.Cells[i].Conditions.CPUs = 1 // The recorded conditions do not tell these two machines apart.
		}
		got := compare.Sets(old, run)
		isTime := func(m compare.Metric) bool { return m.Name == compare.Terminate }
		if got.Verdict != compare.Same || slices.ContainsFunc(got.Cells[0].Metrics, isTime) || len(got.Notes) != 1 {
			t.Errorf("got %+v", got)
		}
		for _, cell := range run.Cells {
			for _, fault := range cell.Faults {
				for i := range fault.Stops {
					fault.Stops[i].Margin -= results.Seconds(0.5)
				}
			}
		}
		for _, cell := range compare.Sets(old, run).Cells {
			if cell.Verdict != compare.Regressed {
				t.Errorf("with half a second less: %+v", cell)
			}
		}
	}
}
