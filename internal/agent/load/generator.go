package load

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"kindsoak/results/history"
)

const reportEvery = 200 * time.Millisecond

// Serve is the generator's side of the exchange. It reads a Plan, waits for the
// route to serve, says Ready, reads the word to begin, and then sends load until
// in closes, out fails or the plan's deadline passes.
func Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	orders, messages := gob.NewDecoder(in), gob.NewEncoder(out)
	var plan Plan
	if err := orders.Decode(&plan); err != nil {
		return fmt.Errorf("reading the plan: %w", err)
	}
	if plan.Rate <= 0 || plan.Timeout <= 0 || plan.Deadline <= 0 || len(plan.Targets) == 0 {
		return errors.New("the plan must bound the rate, the time-out and the deadline, and have a target")
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	begin := make(chan struct{})
	go func() {
		defer stop()
		var word bool
		if orders.Decode(&word) == nil {
			close(begin)
			_ = orders.Decode(&word) // This returns when the input closes.
		}
	}()

	ports := &dialer{timeout: plan.Timeout}
	plan, err := preflight(ctx, plan, ports)
	if err != nil {
		return err
	}
	if err := messages.Encode(Message{Ready: true, Path: plan.Targets[0].Path}); err != nil {
		return err
	}
	select {
	case <-begin:
		return measure(ctx, plan, ports, messages)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func measure(ctx context.Context, plan Plan, ports *dialer, messages *gob.Encoder) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var (
		mu      sync.Mutex
		results []Result
		planned = map[history.Mode]int64{}
		streams []*stream
		running sync.WaitGroup
	)
	for i, mode := range history.Modes() {
		s := newStream(mode, plan, ports)
		streams = append(streams, s)
		running.Go(func() {
			// Half an interval apart, the streams do not wake together.
			time.Sleep(time.Duration(i) * time.Second / time.Duration(2*plan.Rate))
			due := s.run(ctx, func(result Result) {
				mu.Lock()
				defer mu.Unlock()
				results = append(results, result)
			})
			mu.Lock()
			defer mu.Unlock()
			planned[mode] = due
		})
	}
	finished := make(chan struct{})
	go func() { running.Wait(); close(finished) }()

	cpu, briefCPU := newCPUMeter(time.Second), newCPUMeter(reportEvery/2)
	tick := time.NewTicker(reportEvery)
	defer tick.Stop()
	for {
		message := Message{}
		select {
		case <-tick.C:
		case <-finished:
			message.Planned = planned
		}
		message.Complete, message.Busy, message.BusyNow = time.Now(), cpu.sample(), briefCPU.sample()
		for _, s := range streams {
			message.Complete = s.tracer.oldestOpen(message.Complete)
		}
		mu.Lock()
		message.Results, results = results, nil
		mu.Unlock()
		if err := messages.Encode(message); err != nil || message.Planned != nil {
			return err
		}
	}
}
