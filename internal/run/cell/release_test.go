package cell_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"kindsoak/chaos"
	"kindsoak/internal/cluster"
	"kindsoak/internal/run/cell"
	"kindsoak/results"
	"kindsoak/results/history"
)

// fakeRelease is the part of the fake that upgrades. Its controller deletes a pod as soon as a new one is ready.
type fakeRelease struct {
	// runsJob has each upgrade run one. onUpgrade and onRollBack, if set, give the outcome of those.
	runsJob               bool
	onUpgrade, onRollBack func(context.Context) error
	byCommand             bool

	jobs int
	// jobEnds is when the Job that is running does, and generation the workload's.
	jobEnds    time.Time
	generation atomic.Int64
	holdJob    func(job string)
	hold       func(node string)
	loaded     bool
}

// reached alternates between the two releases' pods.
func (*fakeRelease) reached() string { return []string{"old", "new"}[time.Now().Unix()%2] }

func (f fakeInstaller) Upgrade(ctx context.Context) error {
	if f.change("upgrade"); f.release.runsJob {
		f.release.jobs++
	}
	if f.release.onUpgrade != nil {
		return f.release.onUpgrade(ctx)
	}
	if f.release.hold != nil {
		f.release.hold("worker")
		f.release.hold("worker")
	}
	return nil
}

func (f fakeInstaller) RollBack(ctx context.Context) error {
	if f.change("rollback"); f.release.onRollBack != nil {
		return f.release.onRollBack(ctx)
	}
	return nil
}

func (f fakeInstaller) ChangesByCommand() (upgrade, rollBack bool) {
	return f.release.byCommand, f.release.byCommand
}

func (f fakeInstaller) Reinstall(context.Context) error {
	if f.change("reinstall"); f.release.loaded {
		return errors.New("load is still being sent")
	}
	return nil
}

func (fakeWatch) ExpectRelease(history.Release) {}
func (f fakeWatch) JobsStarted() int            { return f.release.jobs }

func (f fakeWatch) JobIsRunning() bool         { return time.Now().Before(f.release.jobEnds) }
func (f fakeWatch) HoldJobs(hold func(string)) { f.release.holdJob = hold }

func (fakeWatch) ReadyPods() map[string]history.Release {
	return map[string]history.Release{"old": history.Old, "new": history.New}
}

func (f fakeWatch) HoldDeletions(_ context.Context, hold func(string)) error {
	f.release.hold = hold
	return nil
}

func twoUpgrades() cell.Config {
	config := twoDeletes()
	config.TestsRelease, config.Faults.Mix = true, chaos.Mix{history.Redeploy: 1}
	return config
}

func failing(judged *results.Cell) { judged.Verdict = results.Fail }

func TestACycleThatMayHaveChangedDataIsFollowedByAFreshInstall(t *testing.T) {
	for name, c := range map[string]struct {
		job, noRollback, stopEarly bool
		judge                      func(*results.Cell)
		want                       string
		loads                      int64
	}{
		"no Job":                {want: "upgrade rollback upgrade rollback", loads: 1},
		"a Job":                 {job: true, want: "upgrade rollback reinstall upgrade rollback", loads: 2},
		"no rollback":           {noRollback: true, want: "upgrade reinstall upgrade", loads: 2},
		"a failure, with a Job": {job: true, judge: failing, want: "upgrade rollback", loads: 1},
		"a default check":       {job: true, stopEarly: true, want: "upgrade rollback", loads: 1},
	} {
		config := twoUpgrades()
		config.Faults.NoRollback, config.Faults.StopEarly = c.noRollback, c.stopEarly
		f := &fake{hasUpgrade: true, judge: c.judge, release: fakeRelease{runsJob: c.job}}
		got := measure(t, f, config, nil)
		if changes := strings.Join(f.changed(), " "); changes != c.want || got.problems != "" || got.end.Planned[history.NewConnections] != c.loads {
			t.Errorf("%s: got %s, and %+v", name, changes, got)
		}
	}
}

func TestOldAndNewAreHeldTogetherUntilRequestsHaveMetBoth(t *testing.T) {
	for name, c := range map[string]struct {
		reached string
		rate    int
		want    time.Duration
		enough  bool
	}{
		"the usual load":             {"", 50, 4 * time.Second, true},
		"a low rate":                 {"", 2, 13 * time.Second, true},
		"too low a rate":             {"", 1, 20 * time.Second, false},
		"load that stays on one pod": {"old", 50, 20 * time.Second, false},
	} {
		config := twoUpgrades()
		config.Faults.Count, config.Faults.Deadline, config.Load.Rate = 1, time.Second, c.rate
		got := measure(t, &fake{hasUpgrade: true, reached: c.reached}, config, nil)
		if held := got.last[history.HeldTogether]; held.Waited.Duration() != c.want || held.Passed != c.enough || got.problems != "" {
			t.Errorf("%s: got %+v; %s", name, held, got.problems)
		}
	}
}

func TestAHookThatHangsIsNamedAtTheDeadlineAndRolledBack(t *testing.T) {
	f := &fake{hasUpgrade: true, judge: failing, release: fakeRelease{onUpgrade: func(ctx context.Context) error {
		<-ctx.Done()
		return &cluster.HookError{Object: "Job/migrate", Hung: true, Detail: "it says hush"}
	}}}
	got := measure(t, f, twoUpgrades(), nil)
	hook := got.last[history.HookFailed]
	if hook.Object != "Job/migrate" || hook.Reason != history.Hung || hook.Detail != "it says [secret]" {
		t.Errorf("got %+v", hook)
	}
	if changes := strings.Join(f.changed(), " "); changes != "upgrade rollback" || got.problems != "" || got.end.Planned == nil {
		t.Errorf("got %s, and %+v", changes, got)
	}
}

func TestARollbackThatStallsIsAResult(t *testing.T) {
	f := &fake{hasUpgrade: true, judge: failing}
	f.release.onRollBack = func(context.Context) error {
		f.unready.Store(true)
		return nil
	}
	got := measure(t, f, twoUpgrades(), nil)
	if _, stalled := got.last[history.SettleExpired]; stalled || !strings.Contains(got.last[history.RollbackFailed].Detail, "not ready") || got.problems != "" {
		t.Errorf("got %+v", got)
	}
}

func TestAnInstallerThatFailsGivesNoVerdict(t *testing.T) {
	f := &fake{hasUpgrade: true, release: fakeRelease{onRollBack: func(context.Context) error { return errors.New("exit status 1") }}}
	if got := measure(t, f, twoUpgrades(), nil); got.problems != "rollback 1: exit status 1" {
		t.Errorf("got %+v", got)
	}
}

func TestACommandMayOutlastTheDeadline(t *testing.T) {
	f, config := &fake{hasUpgrade: true, judge: failing}, twoUpgrades()
	config.Faults.Deadline = 10 * time.Second
	slow := func(ctx context.Context) error { return cluster.Sleep(ctx, 2*config.Faults.Deadline) }
	f.release.byCommand, f.release.onUpgrade, f.release.onRollBack = true, slow, slow
	if got := measure(t, f, config, nil); got.problems != "" {
		t.Errorf("got %s", got.problems)
	}
}

func TestOnlyAJobThatRunsDuringTheRolloutWaitsForTheNewPods(t *testing.T) {
	for changes, want := range map[int64]time.Duration{0: 0, 1: 5 * time.Second} {
		f, config := &fake{hasUpgrade: true}, twoUpgrades()
		f.release.onUpgrade = func(context.Context) error {
			f.release.generation.Add(changes)
			f.release.holdJob("migrate")
			return nil
		}
		got := measure(t, f, config, nil)
		if held := got.last[history.JobHeld]; held.Waited.Duration() != want || got.problems != "" {
			t.Errorf("after %d changes of the workload: got %+v; %s", changes, held, got.problems)
		}
	}
}

func TestOldPodsAreKeptUntilTheyHaveMetWhatAJobDid(t *testing.T) {
	f := &fake{hasUpgrade: true}
	f.release.onUpgrade = func(context.Context) error {
		f.release.jobEnds = time.Now().Add(8 * time.Second)
		f.release.hold("worker")
		return nil
	}
	held := measure(t, f, twoUpgrades(), nil).last[history.HeldTogether]
	if held.Waited.Duration().Round(time.Second) != 11*time.Second || !held.Passed {
		t.Errorf("got %+v", held)
	}
}
