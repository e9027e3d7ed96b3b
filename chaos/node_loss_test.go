package chaos_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"kindsoak/chaos"
	"kindsoak/internal/base/fakeapi"
)

// fakeMachines lists what was done to the nodes. Turning one off interrupts the fault.
type fakeMachines struct {
	chaos.Machines
	interrupt func()
	offErr    error
	done      []string
}

func (s *fakeMachines) PowerOff(_ context.Context, node string) error {
	s.done = append(s.done, "off "+node)
	s.interrupt()
	return s.offErr
}

func (s *fakeMachines) PowerOn(ctx context.Context, node string) error {
	if ctx.Err() == nil {
		s.done = append(s.done, "on "+node)
	}
	return ctx.Err()
}

func TestALostNodeIsBootedWhateverHappens(t *testing.T) {
	client := fakeapi.Client(t, (&apiServer{}).ServeHTTP)
	target := chaos.Target{
		Client: client, Namespace: "n", Selector: "app=x",
	}
	step := chaos.Step{Kind: chaos.NodeLoss}
	if err := target.InjectPrepared(t.Context(), step); !errors.Is(err, chaos.ErrNoMachines) {
		t.Errorf("with no machines: %v", err)
	}
	for _, offErr := range []error{nil, errors.New("Docker did not answer")} {
		ctx, interrupt := context.WithCancel(t.Context())
		machines := &fakeMachines{interrupt: interrupt, offErr: offErr}
		target.Machines = machines
		if err := target.InjectPrepared(ctx, step); err == nil || !slices.Equal(machines.done, []string{"off node-1", "on node-1"}) {
			t.Errorf("got %v, after %q", err, machines.done)
		}
	}
}

func TestALostNodeIsNotBackUntilItsTaintHasGone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const taintedReads = 2
		var reads atomic.Int32
		server := &apiServer{}
		client := fakeapi.Client(t, func(w http.ResponseWriter, r *http.Request) {
			if !strings.HasSuffix(r.URL.Path, "/nodes/node-1") {
				server.ServeHTTP(w, r)
				return
			}
			var taint string
			if reads.Add(1) <= taintedReads {
				taint = `{"key": "node.kubernetes.io/unreachable", "effect": "NoExecute"}`
			}
			_, _ = fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "Node", "spec": {"taints": [%s]}}`, taint)
		})
		target := chaos.Target{
			Client: client, Namespace: "n", Selector: "app=x", Machines: &fakeMachines{interrupt: func() {}}, StepTimeout: time.Second,
		}
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		if err := target.InjectPrepared(ctx, chaos.Step{Kind: chaos.NodeLoss}); err != nil || reads.Load() != taintedReads+1 {
			t.Errorf("got %v, after %d reads of the node", err, reads.Load())
		}
	})
}
