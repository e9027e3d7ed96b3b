// Command kindsoak-agent is the program that kindsoak runs in pods.
package main

import (
	"fmt"
	"os"

	"kindsoak/internal/agent"
)

func main() {
	if err := agent.Run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
