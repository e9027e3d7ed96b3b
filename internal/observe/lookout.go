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
	"kindsoak/internal/agent/lookout"
	"kindsoak/internal/cluster"
	"kindsoak/internal/rig"
)

// post is the lookout on one node.
type post struct {
	node string
	mu   sync.Mutex
	// orders go into a pipe of the kernel's, so giving one does not wait for the node.
	orders *gob.Encoder

	syncs rig.Pulse
	// syncsFor are the cells that record kube-proxy's syncs. The Observer's lock guards it.
	syncsFor []*Cell
}

func (p *post) order(order lookout.Order) {
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = p.orders.Encode(order) // A lookout that has gone fails every cell.
}

// startLookouts puts the agent, which is in the given file, on every node.
func (o *Observer) startLookouts(ctx context.Context, agentFile string) error {
	program, err := o.cluster.Install(ctx, agentFile)
	if err != nil {
		return err
	}
	for _, node := range o.cluster.Nodes {
		if err := o.startLookout(node, program); err != nil {
			return err
		}
	}
	return nil
}

func (o *Observer) startLookout(node cluster.Node, program string) error {
	in, orders, err := os.Pipe()
	if err != nil {
		return err
	}
	sightings, out := io.Pipe()
	p := &post{node: node.Name, orders: gob.NewEncoder(orders)}
	o.posts[node.Name] = p
	context.AfterFunc(o.ctx, func() { _ = orders.Close() })
	o.running.Go(func() {
		err := node.Converse(o.ctx, in, out, program, agent.RoleLookout)
		out.CloseWithError(errors.Join(io.ErrUnexpectedEOF, err, in.Close()))
	})
	o.running.Go(func() {
		defer func() { _ = sightings.Close() }()
		for decoder := gob.NewDecoder(sightings); ; {
			var sighting lookout.Sighting
			if err := decoder.Decode(&sighting); err != nil {
				o.loseSight(fmt.Errorf("the lookout on %s ended: %w", node.Name, err))
				return
			}
			o.onSighting(p, sighting)
		}
	})
	return nil
}

func (o *Observer) onSighting(from *post, s lookout.Sighting) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case s.Synced:
		from.onSync(o.clock, s.At)
	case s.Gate != nil:
		o.gateOpened <- *s.Gate
	case s.Deletion != nil:
		o.onDeletion(from, *s.Deletion)
	default:
		o.onPort(s)
	}
}
