package cache

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestTwoBuildsOfOneThingBuildItOnceAndBothGetItWhole(t *testing.T) {
	t.Setenv("KINDSOAK_CACHE", t.TempDir())
	var builds atomic.Int64
	var both sync.WaitGroup
	for range 2 {
		both.Go(func() {
			path, err := File(t.Context(), "image", func(path string) error {
				builds.Add(1)
				_ = os.WriteFile(path, []byte("half"), 0o644)
				time.Sleep(300 * time.Millisecond)
				return os.WriteFile(path, []byte("whole"), 0o644)
			})
			if got, _ := os.ReadFile(path); err != nil || string(got) != "whole" {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
	if both.Wait(); builds.Load() != 1 {
		t.Errorf("it was built %d times", builds.Load())
	}
}

func TestOnlyAKilledBuildIsRemoved(t *testing.T) {
	t.Setenv("KINDSOAK_CACHE", t.TempDir())
	killed, err := Dir("building", "killed")
	if err != nil {
		t.Fatal(err)
	}
	var released []string
	release := func(dir string) error {
		released = append(released, dir)
		_, err := os.Stat(dir) // It must be released before it is removed.
		return err
	}
	err = Exclusively(t.Context(), "live", func(scratch string) error {
		if _, err := RemoveKilledBuilds(release); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(scratch, "still-here"), nil, 0o644)
	})
	if _, gone := os.Stat(killed); err != nil || gone == nil || !slices.Equal(released, []string{killed}) {
		t.Errorf("got %v; released %v", err, released)
	}
}
