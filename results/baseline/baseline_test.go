package baseline_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"kindsoak/results"
	"kindsoak/results/baseline"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func recorded(t *testing.T) baseline.Set {
	t.Helper()
	run, err := results.ReadRun("../testdata/smoke")
	must(t, err)
	return baseline.Of(run)
}

func stored(t *testing.T, set baseline.Set) (dir, file string, data []byte) {
	t.Helper()
	dir = t.TempDir()
	changes, err := baseline.Update(dir, set, false)
	must(t, err)
	data, err = os.ReadFile(changes[0].File)
	must(t, err)
	return dir, changes[0].File, data
}

func TestABaselineIsStableAndReadsBackWhole(t *testing.T) {
	set := recorded(t)
	dir, file, data := stored(t, set)
	sets, err := baseline.Read(dir)
	if err != nil || !reflect.DeepEqual(sets[0].Cells, set.Cells) || filepath.Base(file) != "smoke_v1.34.3.json" {
		t.Errorf("%s: got %+v, %v", file, sets, err)
	}
	slices.Reverse(set.Cells)
	if _, _, again := stored(t, set); string(again) != string(data) {
		t.Errorf("the order of cells changed the file to %s", again)
	}
	if lines := strings.Count(string(data), `{ "kind"`); lines != 2*len(set.Cells[0].Faults) {
		t.Errorf("%d faults have a line of their own in %s", lines, data)
	}
}

func TestAnUpdateKeepsOtherCellsUnlessPruned(t *testing.T) {
	set := recorded(t)
	dir, _, _ := stored(t, set)
	set.Cells = set.Cells[:1]
	for i, prune := range []bool{false, true} {
		_, err := baseline.Update(dir, set, prune)
		must(t, err)
		if sets, err := baseline.Read(dir); err != nil || len(sets[0].Cells) != 2-i {
			t.Errorf("prune %t: got %+v, %v", prune, sets, err)
		}
	}
}

func TestInvalidCellsAreRefused(t *testing.T) {
	set, dir := recorded(t), t.TempDir()
	set.Invalid[set.Cells[0].CellID] = "the generator lagged"
	_, err := baseline.Update(dir, set, false)
	if left, _ := os.ReadDir(dir); !errors.Is(err, baseline.ErrUnsound) || !strings.Contains(err.Error(), "lagged") || len(left) > 0 {
		t.Errorf("got %v, and %v", err, left)
	}
}

func TestDamageIsNamedAndNeverOverwritten(t *testing.T) {
	set := recorded(t)
	dir, file, data := stored(t, set)
	for text, cause := range map[string]string{
		string(data[:len(data)/2]):          "truncated or corrupt",
		"":                                  "truncated or corrupt",
		"<<<<<<< HEAD\n" + string(data):     "truncated or corrupt",
		`{"formatVersion": 3, "cells": 7}`:  "format version 3",
		`{"name": "somebody else's"}`:       "no formatVersion",
		`{"formatVersion": 1, "cells": []}`: "no cells",

		strings.Replace(string(data), `"new": 0`, `"new": 1`, 1): "do not add up",
	} {
		must(t, os.WriteFile(file, []byte(text), 0o644))
		_, readErr := baseline.Read(dir)
		_, updateErr := baseline.Update(dir, set, true)
		for _, err := range []error{readErr, updateErr} {
			if err == nil || !strings.Contains(err.Error(), file) || !strings.Contains(err.Error(), cause) {
				t.Errorf("want %q, got %v", cause, err)
			}
		}
		if after, _ := os.ReadFile(file); string(after) != text {
			t.Errorf("%s: the file was changed", cause)
		}
	}
}

func TestPoolingAddsUpLikeRunsOnly(t *testing.T) {
	a, b := recorded(t), recorded(t)
	pooled, err := baseline.Pool(a, b)
	must(t, err)
	one, both := a.Cells[0], pooled.Cells[0]
	if len(both.Faults) != 2*len(one.Faults) || both.Modes["new"].Failed != 2*one.Modes["new"].Failed ||
		both.Modes["new"].ErrorRate != one.Modes["new"].ErrorRate ||
		both.Findings["stopped-while-routed"] != 2*one.Findings["stopped-while-routed"] || len(both.Seeds) != 2 {
		t.Errorf("got %+v", both)
	}
	b.Cells[0].Conditions.Rate = 75
	if _, err := baseline.Pool(a, b); err == nil || !strings.Contains(err.Error(), "rate 50 → 75") {
		t.Errorf("got %v", err)
	}
}

func TestTheCommittedBaselinesOpen(t *testing.T) {
	if sets, err := baseline.Read("../baselines"); err != nil || len(sets) == 0 {
		t.Errorf("got %d suites, %v", len(sets), err)
	}
}
