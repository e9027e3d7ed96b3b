package observe

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"kindsoak/internal/agent"
	"kindsoak/internal/agent/watcher"
	"kindsoak/internal/cluster"
	"kindsoak/internal/cluster/kindcluster"
)

// nodeWatcher is the harness's end of the watcher on one node.
type nodeWatcher struct {
	node string
	// stop ends all streams from the node.
	stop context.CancelFunc

	mu sync.Mutex
	// commands go into an OS pipe, so sending one does not wait for the node.
	commands *gob.Encoder

	syncs cluster.Pulse
	// syncsFor are the cells that record kube-proxy's syncs. The Observer's lock guards it.
	syncsFor []*namespaceWatch
}

func (p *nodeWatcher) send(command watcher.Command) {
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = p.commands.Encode(command) // A watcher that has gone fails every cell.
}

func (o *Observer) startWatcher(ctx context.Context, node kindcluster.Node) error {
	in, commands, err := os.Pipe()
	if err != nil {
		return err
	}
	observations, out := io.Pipe()
	p := o.watchers[node.Name]
	p.mu.Lock()
	p.commands = gob.NewEncoder(commands)
	p.mu.Unlock()
	o.resumeSyncs(p)
	context.AfterFunc(ctx, func() { _ = commands.Close() })
	o.running.Go(func() {
		err := node.Converse(ctx, in, out, o.watcherPath, agent.RoleWatcher)
		out.CloseWithError(errors.Join(io.ErrUnexpectedEOF, err, in.Close()))
	})
	o.running.Go(func() {
		defer func() { _ = observations.Close() }()
		for decoder := gob.NewDecoder(observations); ; {
			var observation watcher.Observation
			if err := decoder.Decode(&observation); err != nil {
				if ctx.Err() == nil {
					o.failAll(fmt.Errorf("the watcher on %s ended: %w", node.Name, err))
				}
				return
			}
			o.onObservation(p, observation)
		}
	})
	return nil
}

func (o *Observer) onObservation(from *nodeWatcher, s watcher.Observation) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case s.Synced:
		from.onSync(o.clock, s.At)
	case s.Webhook != nil:
		o.webhookOpened <- *s.Webhook
	case s.PendingAdmission != nil:
		o.onPendingAdmission(from, *s.PendingAdmission)
	case s.Programs != nil:
		o.onPrograms(s.At, *s.Programs)
	case s.Exits != nil:
		o.onExits(s.At, *s.Exits)
	default:
		o.onPort(s)
	}
}
