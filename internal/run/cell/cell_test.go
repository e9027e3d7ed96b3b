package cell_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"kindsoak/chaos"
	"kindsoak/internal/base/health"
	"kindsoak/internal/route"
	"kindsoak/internal/run/cell"
	"kindsoak/internal/suite"
	"kindsoak/results"
	"kindsoak/results/history"
)

// written is what a cell left in its history.
type written struct {
	// status is the last that the cell showed.
	status string
	// steps are the kinds of the harness's own events.
	steps []history.Kind
	// starts has the start of each fault, and settled is when the last one was over.
	starts []history.Event
	// last has the latest event of each kind.
	last     map[history.Kind]history.Event
	settled  history.Micros
	problems string
	end      history.End
}

func twoDeletes() cell.Config {
	return cell.Config{
		ID:       history.CellID{Kubernetes: "v1.34.3", Workload: "app", Route: route.Default},
		Load:     suite.Load{Rate: 20, Timeout: 5 * time.Second},
		Faults:   suite.Faults{Count: 2, Mix: chaos.Mix{history.Delete: 1}, Control: 3 * time.Second},
		Replicas: 2, SettleTimeout: 2 * time.Minute,
	}
}

// measure runs a cell on a simulated clock. It sets interrupt, if that is given.
func measure(t *testing.T, f *fake, config cell.Config, interrupt *func()) written {
	t.Helper()
	dir, w := t.TempDir(), written{last: map[history.Kind]history.Event{}}
	synctest.Test(t, func(t *testing.T) {
		f.start(t)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		if interrupt != nil {
			*interrupt = cancel
		}
		writer, err := history.Create(dir, history.Header{CellID: config.ID})
		if err != nil {
			t.Fatal(err)
		}
		measured := cell.New(config, cell.Parts{
			Cluster: fakeCluster{fake: f}, Observer: fakeObserver{fake: f}, App: fakeInstaller{f}, Traffic: fakeTraffic{f},
			Route:   route.Defaults().Route(route.Default, time.Second),
			Turns:   cell.NewTurns(0, 1, func(context.Context, int, bool) error { return nil }),
			History: writer, Scrub: strings.NewReplacer("hush", "[secret]").Replace,
			Say: func(string) {}, Evaluator: fakeEvaluator{f},
		})
		if err := measured.Run(ctx); err != nil {
			t.Fatal(err)
		}
		w.status = measured.Status()
		time.Sleep(time.Minute) // An aimed stop gives up its turn in the background.
	})
	err := history.Read(history.Path(dir, config.ID), history.Visitor{Event: w.add, End: func(end history.End) { w.end = end }})
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func (w *written) add(event history.Event) {
	w.last[event.Kind] = event
	switch event.Kind {
	case history.Problem:
		w.problems += event.Detail
		return
	case history.FaultStart:
		w.starts = append(w.starts, event)
	case history.FaultSettled:
		w.settled = event.At
	}
	if event.Source == history.FromHarness {
		w.steps = append(w.steps, event.Kind)
	}
}

var wholeFault = []history.Kind{history.FaultStart, history.FaultInjected, history.FaultSettled}

func TestACellGoesThroughItsScheduleUnderLoad(t *testing.T) {
	f := &fake{}
	got := measure(t, f, twoDeletes(), nil)
	if !slices.Equal(got.steps, slices.Repeat(wholeFault, 2)) || len(f.changed()) != 2 || got.problems != "" || got.end.Planned == nil {
		t.Fatalf("got %+v, after deleting %v", got, f.changed())
	}
	if control := got.starts[0].At - f.loadBegan; control != 3*history.Second || f.loadEnded <= got.settled {
		t.Errorf("load ran from %s to %s, around %+v", f.loadBegan, f.loadEnded, got)
	}
}

func TestLoadGoesOnForAMinuteIfPodsLostReadinessByThemselves(t *testing.T) {
	for name, c := range map[string]struct {
		drops  int
		failed int64
		timing history.Timing
		want   time.Duration
	}{
		"pods lost readiness":         {2, 0, chaos.Both, time.Minute},
		"none did":                    {0, 0, chaos.Both, 0},
		"the cell has failed already": {2, 1, chaos.Both, 0},
		"no fault is aimed":           {2, 0, history.Random, 0},
	} {
		f := &fake{judge: func(judged *results.Cell) { judged.ReadinessLosses, judged.Failed = c.drops, c.failed }}
		config := twoDeletes()
		config.Faults.Timing = c.timing
		got := measure(t, f, config, nil)
		if after := (f.loadEnded - got.settled).Duration(); after.Truncate(2*time.Second) != c.want || got.problems != "" {
			t.Errorf("%s: load went on for %s after %+v", name, after, got)
		}
	}
}

func TestADisturbedWatchOfReadinessIsRepeated(t *testing.T) {
	f := &fake{}
	f.judge = func(judged *results.Cell) {
		judged.ReadinessLosses, judged.PerFault[1].Disturbed = 1, f.clock.Now().Duration() > time.Minute
	}
	config := twoDeletes()
	config.Faults.Timing = chaos.Both
	got := measure(t, f, config, nil)
	if after := (f.loadEnded - got.settled).Duration(); len(got.starts) != 3 || after < time.Minute {
		t.Errorf("load went on for %s after %+v", after, got)
	}
}

func TestAFaultThatFailsEndsTheCellWithItsCause(t *testing.T) {
	f := &fake{onDelete: func(*fake) int { return http.StatusForbidden }}
	got := measure(t, f, twoDeletes(), nil)
	if !strings.Contains(got.problems, "fault 1 (delete) could not be injected") || len(f.changed()) != 1 {
		t.Errorf("got %+v, after deleting %v", got, f.changed())
	}
}

func TestALostWatchEndsTheCellWithItsCause(t *testing.T) {
	f := &fake{onDelete: func(f *fake) int {
		f.failWatch(errors.New("the watch of hush was lost"))
		return http.StatusOK
	}}
	got := measure(t, f, twoDeletes(), nil)
	if got.problems != "the watch of [secret] was lost" || len(f.changed()) != 1 {
		t.Errorf("got %+v, after deleting %v", got, f.changed())
	}
}

func TestAnInterruptedCellIsReadableButNotFinished(t *testing.T) {
	var interrupt func()
	got := measure(t, &fake{onDelete: func(*fake) int {
		interrupt()
		return http.StatusOK
	}}, twoDeletes(), &interrupt)
	if got.problems != "the run was interrupted" || got.end.Planned != nil || got.end.At == 0 {
		t.Errorf("got %+v", got)
	}
}

func TestAWorkloadThatNeverSettlesIsAResultAndGetsNoFurtherFault(t *testing.T) {
	got := measure(t, &fake{onDelete: func(f *fake) int {
		f.unready.Store(true)
		return http.StatusOK
	}}, twoDeletes(), nil)
	want := []history.Kind{history.FaultStart, history.FaultInjected, history.SettleExpired}
	if !slices.Equal(got.steps, want) || got.problems != "" || got.end.Planned == nil {
		t.Errorf("got %+v", got)
	}
}

func TestAWorkloadThatNeverStartsGetsNoLoad(t *testing.T) {
	f := &fake{}
	f.unready.Store(true)
	got := measure(t, f, twoDeletes(), nil)
	if !strings.Contains(got.problems, "with no fault at all") || f.loadBegan > 0 || len(got.steps) > 0 {
		t.Errorf("got %+v", got)
	}
}

func TestAnAimedStopComesJustAfterASync(t *testing.T) {
	config := twoDeletes()
	config.Faults.Timing = history.Worst
	got := measure(t, &fake{onDelete: func(f *fake) int {
		if synced, _ := f.syncs.Last(); time.Since(synced) > 0 {
			t.Errorf("a pod was deleted %s after a sync", time.Since(synced))
		}
		return http.StatusOK
	}}, config, nil)
	aimed := []history.Kind{history.FaultStart, history.Held, history.FaultInjected, history.FaultSettled}
	if !slices.Equal(got.steps, slices.Repeat(aimed, 2)) || got.problems != "" {
		t.Errorf("got %+v", got)
	}
}

func TestEachUpgradeIsRolledBack(t *testing.T) {
	config, f := twoDeletes(), &fake{hasUpgrade: true}
	config.Faults.Mix = chaos.Mix{history.Redeploy: 1}
	got := measure(t, f, config, nil)
	cycle := slices.Concat(wholeFault, []history.Kind{history.Restoring, history.FaultSettled})
	if !slices.Equal(got.steps, slices.Repeat(cycle, 2)) || strings.Join(f.changed(), " ") != "upgrade rollback upgrade rollback" {
		t.Errorf("got %+v, after %v", got, f.changed())
	}
}

func soak() cell.Config {
	config := twoDeletes()
	config.Duration, config.Faults.Gap.Min, config.Faults.Gap.Max = time.Minute, 2*time.Second, 4*time.Second
	return config
}

func TestFaultsGoOnForTheDurationWhateverTheirCount(t *testing.T) {
	f := &fake{}
	got := measure(t, f, soak(), nil)
	faulting := (f.loadEnded - f.loadBegan).Duration() - 3*time.Second
	if len(got.starts) < 12 || faulting < time.Minute || faulting > time.Minute+5*time.Second || got.problems != "" {
		t.Errorf("%d faults took %s; %s", len(got.starts), faulting, got.problems)
	}
}

func TestASpoiledFaultIsRepeatedOnce(t *testing.T) {
	for name, config := range map[string]cell.Config{"by count": twoDeletes(), "by duration": soak()} {
		config.Faults.Timing = chaos.Both
		sound := len(measure(t, &fake{}, config, nil).starts)
		for i := range 2 {
			for _, spoiled := range []results.Fault{{Disturbed: true}, {Missed: true}} {
				f := &fake{judge: func(judged *results.Cell) { judged.PerFault[i] = spoiled }}
				got := measure(t, f, config, nil)
				if len(got.starts) != sound+1 || got.problems != "" {
					t.Fatalf("%s: %d faults, and %d with none spoiled; %s", name, len(got.starts), sound, got.problems)
				}
				repeat, victims := got.starts[sound], f.changed()
				if repeat.Timing != got.starts[i].Timing || victims[sound] != victims[i] {
					t.Errorf("%s: fault %d was repeated as %+v, and the victims were %v", name, i+1, repeat, victims)
				}
				if pause := (repeat.At - got.starts[sound-1].At).Duration(); spoiled.Disturbed && pause < health.Aftermath {
					t.Errorf("%s: a disturbed fault was repeated after only %s", name, pause)
				}
			}
		}
	}
}

func TestRepeatsAreBoundedAndEndBeforeTheLoadDoes(t *testing.T) {
	for name, config := range map[string]cell.Config{"by count": twoDeletes(), "by duration": soak()} {
		config.SettleTimeout = time.Second
		sound := len(measure(t, &fake{}, config, nil).starts)
		f := &fake{judge: func(judged *results.Cell) {
			for i := range judged.PerFault {
				judged.PerFault[i].Disturbed = true
			}
		}}
		got := measure(t, f, config, nil)
		if len(got.starts) != sound+health.MostRepeats(sound) || (f.loadEnded-f.loadBegan).Duration() > f.site.Deadline {
			t.Errorf("%s: %d faults, and %d with none spoiled; the load's deadline is %s", name, len(got.starts), sound, f.site.Deadline)
		}
	}
}

func TestRoundsGoOnUntilTheVerdictIsSettledOrTheyAreUsedUp(t *testing.T) {
	for needed, want := range map[int]int{1: 1, 2: 2, 9: 3} {
		config := twoDeletes()
		config.Faults.Count, config.Rounds = 1, 3
		if got := measure(t, &fake{settledAfter: needed}, config, nil); len(got.starts) != want {
			t.Errorf("where %d faults settle it: got %d", needed, len(got.starts))
		}
	}
}

func TestACellThatIsCertainToBeInvalidStopsEarly(t *testing.T) {
	config := twoDeletes()
	config.Rounds = 3
	got := measure(t, &fake{settledAfter: 9, judge: func(judged *results.Cell) {
		judged.Verdict, judged.Reasons = results.Invalid, []string{"it failed with no fault"}
	}}, config, nil)
	if got.problems != "it was stopped early: it failed with no fault" || len(got.starts) != 2 {
		t.Errorf("got %+v", got)
	}
}

func TestUnderSessionAffinityTheVictimIsThePodThatTheLoadReaches(t *testing.T) {
	config := twoDeletes()
	config.Faults.Count = 8
	for name, c := range map[string]struct {
		fake *fake
		want []string
	}{
		"no affinity":       {&fake{reached: "b"}, []string{"a", "b"}},
		"affinity":          {&fake{sticky: true, reached: "b"}, []string{"b"}},
		"behind a frontend": {&fake{sticky: true, front: true, called: "a"}, []string{"a"}},
	} {
		got := measure(t, c.fake, config, nil)
		if victims := slices.Compact(slices.Sorted(slices.Values(c.fake.changed()))); !slices.Equal(victims, c.want) || got.problems != "" {
			t.Errorf("%s: the victims were %v; %s", name, victims, got.problems)
		}
	}
}
