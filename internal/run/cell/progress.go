package cell

import (
	"fmt"

	"kindsoak/chaos"
)

// Progress is how far a cell has come.
type Progress struct {
	Workload string
	// Measuring is set once requests are sent or faults have begun.
	Measuring bool
	// Begun counts faults. Planned grows past the configured count if some are repeated, or a further round is needed.
	Begun, Planned int64
	Failed         int64
}

// Progress may be called while the cell runs.
func (c *Cell) Progress() Progress {
	begun, sent := c.faults.Load(), c.Traffic.Progress()
	planned := max(begun, int64(c.Faults.Count))
	if c.faultsOver.Load() {
		planned = begun
	}
	return Progress{
		Workload: c.ID.Workload, Measuring: sent.Requests > 0 || begun > 0,
		Begun: begun, Planned: planned, Failed: sent.Failed,
	}
}

// Status is Progress in a few words.
func (c *Cell) Status() string {
	p, of := c.Progress(), ""
	if !p.Measuring {
		return p.Workload + " starting"
	}
	if c.Duration == 0 && p.Begun <= int64(c.Faults.Count) && c.Faults.Mix[chaos.Upgrade] == 0 {
		of = fmt.Sprintf("/%d", p.Planned)
	}
	return fmt.Sprintf("%s fault %d%s, %d failed", p.Workload, p.Begun, of, p.Failed)
}
