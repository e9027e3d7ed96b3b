// Package lookout runs on a node, outside any pod, and tells the harness of moments that no log gives exactly.
package lookout

import (
	"context"
	"encoding/gob"
	"errors"
	"io"
	"sync"
	"time"
)

// Order is what the harness asks for. One field is set.
type Order struct {
	Port *Port
	// Syncs sets how often kube-proxy is asked whether it has synced, from now on.
	Syncs time.Duration
	// OpenGate starts the server that holds controllers' deletions of pods, and Admit lets one of those go on.
	OpenGate bool
	Admit    uint64
}

// Sighting is what the lookout saw At a moment. One other field is set.
type Sighting struct {
	At time.Time
	// Open and Closed hold the Key of a Port.
	Open, Closed string
	Synced       bool
	Gate         *Gate
	Deletion     *Deletion
}

// Serve carries out orders until in closes.
func Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var writing sync.Mutex
	sightings := gob.NewEncoder(out)
	tell := func(s Sighting) {
		writing.Lock()
		defer writing.Unlock()
		_ = sightings.Encode(s) // If the harness has gone, its orders end too.
	}
	syncs := &syncWatcher{health: kubeProxyHealth, metrics: kubeProxyMetrics, tell: tell, pace: make(chan time.Duration, 1)}
	go syncs.run(ctx)
	gate := &gate{tell: tell, held: map[uint64]chan struct{}{}}

	for orders := gob.NewDecoder(in); ; {
		var order Order
		err := orders.Decode(&order)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case order.Port != nil:
			go order.Port.watch(ctx, tell)
		case order.Syncs > 0:
			syncs.setPace(order.Syncs)
		case order.OpenGate:
			if err := gate.open(ctx); err != nil {
				return err
			}
		default:
			gate.admit(order.Admit)
		}
	}
}
