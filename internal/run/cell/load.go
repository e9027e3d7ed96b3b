package cell

import (
	"cmp"
	"context"
	"sync"
	"time"

	"kindsoak/internal/agent/load"
	"kindsoak/internal/base/health"
	"kindsoak/internal/traffic"
	"kindsoak/results/history"
	"kindsoak/workloads"
)

// MaxDuration is the longest that a cell may be asked to run.
const MaxDuration = 72 * time.Hour

func (c *Cell) prepareTraffic(ctx context.Context) error {
	return c.Traffic.Prepare(ctx, traffic.Site{
		Cluster: c.Cluster, Clock: c.clock, Namespace: c.namespace, Image: c.Images.Target, Sharing: c.Turns.cells,
		ServeTimeout: 30*time.Second + 2*c.routeLag() + 2*c.Load.Timeout + c.WarmUp, Deadline: c.loadDeadline(),
		History: c.History, Monitor: monitor{c},
	})
}

// loadDeadline is the longest that the cell can last, and so the load's own limit.
func (c *Cell) loadDeadline() time.Duration {
	turn := calmTimeout + workloads.MaxReplicas*c.Turns.spacing
	wait := max(c.deadline(), c.SettleTimeout) + turn
	quiet := c.routeLag() + c.Load.Timeout + quietTimeout
	// A fault may wait for each neighbour's drain, and has up to four waits of its own.
	fault := c.Faults.Gap.Max + time.Duration(c.Turns.cells+3)*wait + 2*quiet
	for kind := range c.Faults.Mix {
		fault += c.workFor(kind)
	}
	scheduled := c.Faults.Count*max(1, c.Rounds) + 1
	faults := scheduled
	if c.Duration > 0 {
		// No fault is over sooner than journalDelay. Only the last one, and an upgrade, outlast the duration.
		scheduled, faults = int(c.Duration/(c.Faults.Gap.Min+journalDelay.Duration())), 2
	}
	faults += 2 * health.MostRepeats(scheduled)
	return c.Faults.Control + c.Duration + time.Duration(min(float64(faults)*float64(fault), float64(MaxDuration)))
}

// monitor is the cell as a traffic.Monitor.
type monitor struct{ cell *Cell }

func (m monitor) Note(event history.Event) { m.cell.note(event) }
func (m monitor) Say(line string)          { m.cell.say(line) }
func (m monitor) SentLate()                { m.cell.suspect.Store(true) }
func (m monitor) CPUMoment(busy load.Busy) { m.cell.Turns.quiet.noteMoment(busy.At, busy.Percent) }

func (m monitor) CPUSecond(busy load.Busy) {
	m.cell.Turns.strain.note(busy.At, busy.Percent)
	m.cell.Turns.quiet.noteSecond(busy.Percent)
}

// underLoad runs work while load is sent, and returns the number of requests that were due.
// work may stop the load, and start it again.
func (c *Cell) underLoad(ctx context.Context, abort func(error), work func(context.Context) error) (traffic.Planned, error) {
	planned := traffic.Planned{}
	c.startLoad = func() error {
		begun, stop, ended := make(chan struct{}), make(chan struct{}), make(chan error, 1)
		go func() {
			due, err := c.Traffic.During(ctx, c.path, abort, func(ctx context.Context) error {
				close(begun)
				select {
				case <-stop:
				case <-ctx.Done():
				}
				return nil
			})
			for mode, count := range due {
				planned[mode] += count
			}
			ended <- err
		}()
		c.stopLoad = sync.OnceValue(func() error {
			close(stop)
			return <-ended
		})
		select {
		case <-begun:
			return nil
		case err := <-ended:
			ended <- err
			return err
		}
	}
	err := c.startLoad()
	if err == nil {
		err = work(ctx)
	}
	c.faultsOver.Store(true)
	if stopped := c.stopLoad(); stopped != nil || len(planned) == 0 {
		return nil, cmp.Or(err, stopped)
	}
	return planned, err
}
