// Package watcher runs on a node, outside any pod. It reports moments that no log gives exactly: when a port closes, when
// a process inside a container ends, when kube-proxy syncs, and when a controller deletes a pod.
package watcher

import (
	"context"
	"encoding/gob"
	"errors"
	"io"
	"sync"
	"time"
)

// Command is what the harness asks for. One field is set.
type Command struct {
	Port     *Port
	Programs *Programs
	Exits    *Exits
	// Syncs sets how often kube-proxy is asked whether it has synced, from now on.
	Syncs time.Duration
	// OpenWebhook starts the server that delays controllers' requests for pods. Admit lets the one with that ID proceed.
	OpenWebhook bool
	Admit       uint64
}

// Observation is what the watcher saw. At and one other field are set.
type Observation struct {
	At time.Time
	// Open and Closed hold the Key of a Port.
	Open, Closed     string
	Synced           bool
	Webhook          *Webhook
	PendingAdmission *PendingAdmission
	Programs         *Programs
	Exits            *Exits
}

// Serve carries out commands until in closes.
func Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var writing sync.Mutex
	observations := gob.NewEncoder(out)
	report := func(s Observation) {
		writing.Lock()
		defer writing.Unlock()
		_ = observations.Encode(s) // If the harness has gone, its commands end too.
	}
	syncs := &syncWatcher{health: kubeProxyHealth, metrics: kubeProxyMetrics, report: report, pace: make(chan time.Duration, 1)}
	go syncs.run(ctx)
	webhook := &webhook{report: report, held: map[uint64]chan struct{}{}}

	for commands := gob.NewDecoder(in); ; {
		var command Command
		err := commands.Decode(&command)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case command.Port != nil:
			go command.Port.watch(ctx, report)
		case command.Programs != nil:
			go command.Programs.list(report)
		case command.Exits != nil:
			go command.Exits.watch(ctx, report)
		case command.Syncs > 0:
			syncs.setPace(command.Syncs)
		case command.OpenWebhook:
			if err := webhook.open(ctx); err != nil {
				return err
			}
		default:
			webhook.admit(command.Admit)
		}
	}
}
