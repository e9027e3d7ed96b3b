package load

import (
	"fmt"
	"os"
	"time"
)

// cpuMeter reads the whole machine's CPU use. A pod's /proc/stat is that of the
// kernel that the nodes share, which on Docker Desktop the harness cannot see.
type cpuMeter struct {
	every       time.Duration
	at          time.Time
	idle, total uint64
}

func newCPUMeter(every time.Duration) *cpuMeter {
	meter := &cpuMeter{every: every, at: time.Now()}
	meter.idle, meter.total = cpuTicks()
	return meter
}

// sample returns nil until the next one is due.
func (m *cpuMeter) sample() *Busy {
	now := time.Now()
	if now.Sub(m.at) < m.every {
		return nil
	}
	idle, total := cpuTicks()
	if total <= m.total || idle < m.idle {
		return nil
	}
	busy := &Busy{At: now, Percent: 100 - int(100*(idle-m.idle)/(total-m.total))}
	m.at, m.idle, m.total = now, idle, total
	return busy
}

func cpuTicks() (idle, total uint64) {
	stat, err := os.ReadFile("/proc/stat")
	if err != nil {
		return 0, 0
	}
	var user, nice, system, wait, irq, softIRQ, stolen uint64
	const format = "cpu %d %d %d %d %d %d %d %d"
	_, err = fmt.Sscanf(string(stat), format, &user, &nice, &system, &idle, &wait, &irq, &softIRQ, &stolen)
	if err != nil {
		return 0, 0
	}
	idle += wait
	busy := user + nice + system + irq + softIRQ + stolen
	return idle, idle + busy
}
