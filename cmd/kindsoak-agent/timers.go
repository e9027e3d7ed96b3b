package main

import (
	"os"
	"strings"
	"syscall"

	"kindsoak/internal/agent"
)

const (
	slackFile = "/proc/self/timerslack_ns"
	// slack is the resolution that Go's own timers have in any case.
	slack = "1000000"
)

// Both ends of the load start again with timers that the kernel may delay by a millisecond. Go's monitor thread
// otherwise wakes every 20 µs while a request is handled, which at low rates is a fifth of the cost. Only threads that
// are made later inherit the setting, and it is the main thread's, on which init runs.
func init() {
	if len(os.Args) != 2 || os.Args[1] != agent.RoleServe && os.Args[1] != agent.RoleLoad {
		return
	}
	program, err := os.Executable()
	if err == nil && !timersAreCoarse() && os.WriteFile(slackFile, []byte(slack), 0) == nil && timersAreCoarse() {
		_ = syscall.Exec(program, os.Args, os.Environ()) // It only saves CPU.
	}
}

func timersAreCoarse() bool {
	now, _ := os.ReadFile(slackFile)
	return strings.TrimSpace(string(now)) == slack
}
