package cell

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"kindsoak/chaos"
	"kindsoak/internal/rig"
)

// calmPatience is the longest that a fault waits for the machine's CPUs to have room. It is as long as they may
// be saturated, so that no fault is what pushes a cell past that limit.
const calmPatience = 10 * time.Second

// Turns keeps apart the faults of the cells that share a cluster. Together, they would starve a small machine.
type Turns struct {
	cells int
	// settingUp holds back all load until no cell is still starting pods.
	settingUp    sync.WaitGroup
	leftCordoned atomic.Bool
	// spacing is zero for a cell that has the cluster to itself.
	spacing time.Duration
	strain  strain
	// cordon holds a token while a node is cordoned, and next while a fault waits to be the next.
	cordon, next chan struct{}
	notBefore    time.Time
}

// NewTurns returns those of so many cells, each of which must run or be withdrawn.
func NewTurns(spacing time.Duration, cells int) *Turns {
	if cells == 1 {
		spacing = 0
	}
	t := &Turns{cells: cells, spacing: spacing, cordon: make(chan struct{}, 1), next: make(chan struct{}, 1)}
	t.settingUp.Add(cells)
	return t
}

// Withdraw tells that one of the cells will not run.
func (t *Turns) Withdraw() { t.settingUp.Done() }

// noteCordon remembers if err tells that a node stays cordoned, which spoils every cell's measurement.
func (t *Turns) noteCordon(err error) error {
	if errors.Is(err, chaos.ErrStillCordoned) {
		t.leftCordoned.Store(true)
	}
	return err
}

// take waits until so many pods may be replaced. The returned function tells that any cordon has been lifted.
func (t *Turns) take(ctx context.Context, scope chaos.Scope, pods float64) (uncordoned func(), err error) {
	uncordoned = func() {}
	if scope == chaos.NodeScope {
		if uncordoned, err = hold(ctx, t.cordon); err != nil {
			return uncordoned, err
		}
	}
	release, err := hold(ctx, t.next)
	defer release()
	if err != nil {
		return uncordoned, err
	}
	err = rig.Sleep(ctx, time.Until(t.notBefore))
	for began := time.Now(); err == nil && t.spacing > 0 && !t.strain.calm() && time.Since(began) < calmPatience; {
		err = rig.Sleep(ctx, localPoll)
	}
	t.notBefore = time.Now().Add(t.strain.stretch(time.Duration(float64(t.spacing) * pods)))
	return uncordoned, err
}

func hold(ctx context.Context, token chan struct{}) (release func(), err error) {
	select {
	case token <- struct{}{}:
		return sync.OnceFunc(func() { <-token }), nil
	case <-ctx.Done():
		return func() {}, ctx.Err()
	}
}
