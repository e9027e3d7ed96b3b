package track_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"kindsoak/internal/tracktest"
	"kindsoak/results"
	"kindsoak/results/compare"
	"kindsoak/results/history"
	"kindsoak/results/track"
)

func must[T track.Trend | track.Result | *track.Directory](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func add(t *testing.T, dir string, night int, cells ...results.Cell) track.Result {
	t.Helper()
	result, err := tracktest.Add(dir, night, cells...)
	if err != nil {
		t.Error(err)
	}
	return result
}

// addMargins adds a run for each margin, from the night after the given one.
func addMargins(t *testing.T, dir string, after int, margins ...float64) {
	t.Helper()
	for i, margin := range margins {
		add(t, dir, after+i+1, tracktest.Cell("web", margin, tracktest.Quiet(after+i)))
	}
}

func trendOf(dir string) track.Trend { return must(must(track.Open(dir)).Trend()) }

func expect(t *testing.T, dir, want string) {
	t.Helper()
	var got []string
	for _, s := range trendOf(dir).Series {
		for _, p := range s.Points {
			word := string(p.Status)
			if p.InNorm {
				word += "*"
			}
			got = append(got, word)
		}
		got = append(got, "|")
	}
	if got := strings.Join(got[:len(got)-1], " "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAHookThatShrinksFromTheFourthRunIsFlaggedByTheNinth(t *testing.T) {
	const trials = 10
	for _, faults := range []int{3, 9} {
		covered := 0
		for trial := range trials {
			dir, noise := t.TempDir(), tracktest.Noisy(trial, faults)
			for night := 1; night <= 10; night++ {
				add(t, dir, night, tracktest.Cell("web", 1-0.05*float64(max(0, night-3)), noise))
			}
			changes := trendOf(dir).Changes
			if len(changes) == 0 {
				t.Fatalf("%d faults, trial %d: no change", faults, trial)
			}
			first, latest := changes[len(changes)-1], changes[0]
			if first.Verdict != compare.Regressed || first.Flagged.Seed < 4 || first.Flagged.Seed > 9 || !latest.Open {
				t.Errorf("%d faults, trial %d: %s in run %d", faults, trial, first.Verdict, first.Flagged.Seed)
			}
			from, to := latest.Began.Seed, latest.BeganBy.Seed
			if from < 2 || to > 6 {
				t.Errorf("%d faults, trial %d: it began in the runs %d to %d", faults, trial, from, to)
			}
			if from <= 4 && 4 <= to {
				covered++
			}
		}
		if t.Logf("%d faults: the first run is among those named in %d of %d", faults, covered, trials); covered < 8*trials/10 {
			t.Fail()
		}
	}
}

// The margins are of real runs, whose hook shrank by 0.05 s in each from the fourth on. The third fits slightly better.
func TestRunsThatFitAlikeAreAllNamed(t *testing.T) {
	dir := t.TempDir()
	addMargins(t, dir, 0, 2.13, 2.11, 2.11, 2.05, 2.01, 1.95, 1.89, 1.85, 1.85, 1.78)
	if changes := trendOf(dir).Changes; len(changes) != 1 || changes[0].Began.Seed > 3 || changes[0].BeganBy.Seed != 4 {
		t.Errorf("%+v", changes)
	}
}

func TestErosionDoesNotCarryTheNormDown(t *testing.T) {
	dir, noise := t.TempDir(), tracktest.Noisy(1, 9)
	for night := 1; night <= 25; night++ {
		result := add(t, dir, night, tracktest.Cell("web", 1.03-0.03*float64(night), noise))
		if night >= 11 && result.Comparison.Verdict != compare.Regressed {
			t.Errorf("night %d is %s", night, result.Comparison.Verdict)
		}
	}
	if norm := trendOf(dir).Series[0].Norm()[compare.Margin]; norm < 0.93 {
		t.Errorf("the norm is %.2f s", norm)
	}
}

func TestSteadyRunsRaiseNoAlarm(t *testing.T) {
	dir, noise := t.TempDir(), tracktest.Noisy(2, 9)
	for night := 1; night <= 60; night++ {
		add(t, dir, night, tracktest.Cell("web", 1, noise))
	}
	if changes := trendOf(dir).Changes; len(changes) > 0 {
		t.Errorf("%+v", changes)
	}
}

func TestARegressionBecomesTheNormOnlyWhenAccepted(t *testing.T) {
	dir := t.TempDir()
	addMargins(t, dir, 0, 1, 0.5, 0.5, 0.5, 0.5)
	expect(t, dir, "start* regressed regressed regressed regressed")
	if changes := trendOf(dir).Changes; len(changes) != 1 || changes[0].Began.Seed != 2 || changes[0].Began.Commit == "" || !changes[0].Open {
		t.Errorf("%+v", changes)
	}
	if _, err := must(track.Open(dir)).Accept(tracktest.Night(5).Started); err != nil {
		t.Fatal(err)
	}
	if trend := trendOf(dir); trend.Changes[0].Open || trend.Series[0].Regressed() {
		t.Error("it is still open")
	}
	addMargins(t, dir, 5, 0.5, 0.1, 0.5)
	expect(t, dir, "start* regressed regressed regressed regressed* same* regressed same*")
	if latest := trendOf(dir).Changes[0]; latest.Verdict != track.Recovered {
		t.Errorf("%+v", latest)
	}
}

func TestAnInvalidOrFailedRunIsNeverTheNorm(t *testing.T) {
	dir := t.TempDir()
	invalid := results.Cell{CellID: tracktest.Cell("web", 1, tracktest.Quiet(0)).CellID, Verdict: results.Invalid, Reasons: []string{"no cluster"}}
	failed := tracktest.Cell("web", 1, tracktest.Quiet(0))
	failed.Verdict = results.Fail
	if first := add(t, dir, 1, invalid); first.Comparison != nil || len(first.Starts) > 0 {
		t.Errorf("%+v", first)
	}
	addMargins(t, dir, 1, 1)
	add(t, dir, 3, failed)
	if last := add(t, dir, 4, invalid); !last.Comparison.ComparedNothing() {
		t.Errorf("%+v", last.Comparison)
	}
	if accepted, err := must(track.Open(dir)).Accept(tracktest.Night(4).Started); len(accepted) > 0 || !errors.Is(err, track.ErrInvalid) {
		t.Error(accepted, err)
	}
	expect(t, dir, "invalid start* same invalid")
}

func TestOneRunThatMissesAChangeDoesNotEndIt(t *testing.T) {
	dir := t.TempDir()
	addMargins(t, dir, 0, 1, 1, 1, 0.82, 0.92, 0.8, 0.8)
	expect(t, dir, "start* same* same* regressed same regressed regressed")
	if changes := trendOf(dir).Changes; len(changes) != 1 || changes[0].Began.Seed != 4 || !changes[0].Open {
		t.Errorf("%+v", changes)
	}
}

func TestAGainThatLastsBecomesTheNorm(t *testing.T) {
	dir := t.TempDir()
	addMargins(t, dir, 0, 1, 3, 1, 3, 3, 3, 1)
	expect(t, dir, "start* improved same* improved* improved* improved* regressed")
}

func TestOnlyLikeExperimentsArePooled(t *testing.T) {
	dir := t.TempDir()
	faster, elsewhere := tracktest.Cell("web", 0.2, tracktest.Quiet(1)), tracktest.Cell("web", 1, tracktest.Quiet(2))
	faster.Conditions.Rate, elsewhere.Conditions.CPUs = 100, 64
	addMargins(t, dir, 0, 1)
	if result := add(t, dir, 2, faster); result.Comparison != nil || strings.Join(result.Starts[0].Differences, "") != "rate 50 → 100" {
		t.Errorf("%+v", result)
	}
	add(t, dir, 3, elsewhere)
	expect(t, dir, "start* same* | start*")
}

func TestShardsThatWriteAtOnceAreOneRun(t *testing.T) {
	dir := t.TempDir()
	for night := 1; night <= 2; night++ {
		var jobs sync.WaitGroup
		for _, workload := range []string{"a", "b", "c"} {
			jobs.Go(func() { add(t, dir, night, tracktest.Cell(workload, 1, tracktest.Quiet(night))) })
		}
		jobs.Wait()
	}
	add(t, dir, 2, tracktest.Cell("a", 1, tracktest.Quiet(2))) // As a resumed run does.
	expect(t, dir, "start* same* | start* same* | start* same*")
	if runs := trendOf(dir).Runs; runs != 2 {
		t.Errorf("%d runs", runs)
	}
}

func TestTwoCopiesMergeWithoutLettingARegressionStartANorm(t *testing.T) {
	dir, other := t.TempDir(), t.TempDir()
	addMargins(t, dir, 0, 1)
	addMargins(t, other, 1, 0.5, 0.5)
	if err := os.CopyFS(dir, os.DirFS(other)); err != nil { // It refuses to replace a file.
		t.Fatal(err)
	}
	expect(t, dir, "start* regressed regressed")
}

func TestAKilledWriterLosesNothing(t *testing.T) {
	dir := t.TempDir()
	addMargins(t, dir, 0, 1)
	for _, name := range []string{"runs/.half.json123", "faults/alone.json"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("{"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	addMargins(t, dir, 1, 1)
	expect(t, dir, "start* same*")
}

func TestABadFileIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		`{"formatVersion": 2, "cells": 7}`: "use a newer kindsoak",
		`{"formatVersion": 1, "suite": "a`: "truncated or corrupt",
		`{}`:                               "no formatVersion",
		`{"formatVersion": 1, "suite": "a", "started": "2026-01-01T00:00:00Z", "cells": [{}]}`: "cell 1 lacks",
		strings.Repeat("{},", 100_000): "too large",
	} {
		dir := t.TempDir()
		addMargins(t, dir, 0, 1)
		if err := os.WriteFile(filepath.Join(dir, "runs", "bad.json"), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		if _, err := track.Open(dir); err == nil || !strings.Contains(err.Error(), "bad.json") || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v", text, err)
		}
	}
}

func TestTheNormIsOfferedToTheNextRun(t *testing.T) {
	dir := t.TempDir()
	addMargins(t, dir, 0, 1, 0.5, 1, 1, 1)
	norm, err := must(track.Open(dir)).Norm("check")
	if err != nil || len(norm.Cells) != 1 || len(norm.Cells[0].Timed(history.Worst).Runs) != 3 || norm.Cells[0].Seeds[1] != 3 {
		t.Errorf("%+v, %v", norm, err)
	}
}
