package chaos

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	pollInterval = 150 * time.Millisecond
	// staleAfter is the age at which an answer no longer tells how things stand.
	staleAfter = 3 * time.Second
)

// poll asks until done. At the deadline of ctx it returns expired, but only if
// the API was still answering: its silence says nothing about the workload.
func poll(ctx context.Context, expired error, done wait.ConditionWithContextFunc) error {
	var answered time.Time
	err := wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		finished, err := done(ctx)
		if err == nil {
			answered = time.Now()
		}
		return finished, err
	})
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) && time.Since(answered) < staleAfter {
		return expired
	}
	return err
}
