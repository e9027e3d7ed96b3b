package e2e

import (
	"context"
	"sync"
	"time"

	"kindsoak/results/history"
)

// calmPatience is the longest that a fault waits for the machine's CPUs to have room. It is as long as they may
// be saturated, so that no fault is what pushes a cell past that limit.
const calmPatience = 10 * time.Second

// turns keeps apart the faults of the cells that share a cluster. Together, they would starve a small machine.
type turns struct {
	// spacing is zero for a cell that has the cluster to itself.
	spacing time.Duration
	strain  strain
	// cordon holds a token while a node is cordoned, and next while a fault waits to be the next.
	cordon, next chan struct{}
	notBefore    time.Time
}

func newTurns(spacing time.Duration, cells int) *turns {
	if cells == 1 {
		spacing = 0
	}
	return &turns{spacing: spacing, cordon: make(chan struct{}, 1), next: make(chan struct{}, 1)}
}

// take waits until a fault may start. The returned function tells that its cordon has been lifted, and may be called again.
func (t *turns) take(ctx context.Context, kind history.FaultKind, replicas int) (uncordoned func(), err error) {
	uncordoned = func() {}
	if kind == history.Drain {
		if uncordoned, err = hold(ctx, t.cordon); err != nil {
			return uncordoned, err
		}
	}
	release, err := hold(ctx, t.next)
	defer release()
	if err != nil {
		return uncordoned, err
	}
	err = sleep(ctx, time.Until(t.notBefore))
	for began := time.Now(); err == nil && t.spacing > 0 && !t.strain.calm() && time.Since(began) < calmPatience; {
		err = sleep(ctx, localPoll)
	}
	t.notBefore = time.Now().Add(t.strain.stretch(t.spacingAfter(kind, replicas)))
	return uncordoned, err
}

// spacingAfter goes by the pods that a fault is likely to replace, as those are what takes CPU. All cells
// have one schedule, so their redeploys come together.
func (t *turns) spacingAfter(kind history.FaultKind, replicas int) time.Duration {
	switch kind {
	case history.Redeploy:
		return t.spacing * time.Duration(replicas)
	case history.Drain: // An earlier drain may have put them all on one node.
		return t.spacing * time.Duration(replicas+1) / 2
	default:
		return t.spacing
	}
}

func hold(ctx context.Context, token chan struct{}) (release func(), err error) {
	select {
	case token <- struct{}{}:
		return sync.OnceFunc(func() { <-token }), nil
	case <-ctx.Done():
		return func() {}, ctx.Err()
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
