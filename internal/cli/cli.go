// Package cli is the kindsoak command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"kindsoak/internal/base/inert"
	"kindsoak/results"
	"kindsoak/results/verdict"
)

// ExitCode is the status with which the command exits.
type ExitCode int

// The exit codes.
const (
	ExitPass        ExitCode = verdict.ExitPass
	ExitFail        ExitCode = verdict.ExitFail
	ExitUsage       ExitCode = 2
	ExitCannotTell  ExitCode = verdict.ExitCannotTell
	ExitInterrupted ExitCode = 130
)

// exit ends a command with a code other than ExitUsage, which is that of any other error.
type exit struct {
	code ExitCode
	// cause is nil if the output already explains the code.
	cause error
}

func (e *exit) Error() string { return fmt.Sprintf("exit %d: %v", e.code, e.cause) }

func cannotTell(cause error) error {
	if cause == nil {
		return nil
	}
	return &exit{ExitCannotTell, cause}
}

func exitFor(v results.Verdict) error {
	if code := ExitCode(verdict.ExitCode(v)); code != ExitPass {
		return &exit{code: code}
	}
	return nil
}

// Run runs the command. Results go to stdout, and all else to stderr.
func Run(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer, args []string) ExitCode {
	root := &cobra.Command{
		Use:   "kindsoak",
		Short: "Measure whether clients notice when pods are deleted, drained and redeployed",
		Long: `kindsoak starts real kind clusters, sends load while it disrupts pods, and explains each failed request.

A fault is one disruption of the pods, such as a deletion, a node's drain or a redeploy.
A cell is one workload, measured on one Kubernetes version and through one route, such as an Ingress.
A margin is how long a stopping pod kept serving after requests were no longer sent to it.
A finding is a named cause of harm, such as stopped-while-routed, with its evidence and a remedy.
A journey is a file of requests that one user makes in turn.
A suite is a YAML file of workloads, load, faults and expected results. check and fix do not need one.

Exit codes:
  0    pass
  1    fail: an error in your application, a suite's expectation not met, or a regression
  2    bad usage or input
  3    inconclusive: the measurement was broken, or too short to tell
  130  interrupted`,
		Example: `  kindsoak check -f deploy/
  kindsoak fix -f deploy/ --write
  kindsoak run smoke
  kindsoak report runs/tonight --format html >report.html`,
		Version: version(), SilenceErrors: true, SilenceUsage: true,
	}
	root.AddCommand(
		runCommand(), checkCommand(), fixCommand(), tuneCommand(), lintCommand(), reportCommand(), compareCommand(),
		trendCommand(), nightlyCommand(), bisectCommand(), baselineCommand(),
		exportCommand(), doctorCommand(), cleanCommand(), schemaCommand(), versionCommand(),
	)
	addCompletions(root)
	root.SetVersionTemplate("{{.Version}}\n")
	root.SetArgs(append([]string{}, args...)) // Given nil, cobra would read the process's own.
	root.SetIn(stdin)
	// Whatever a command prints may quote a manifest or a pod's log.
	stderr = inert.NewWriter(stderr)
	root.SetErr(stderr)

	var err error
	if needsNoCleanUp(root, args) {
		out := newClosableOutput(stdout)
		root.SetOut(inert.NewWriter(out))
		err = executeOrAbandon(ctx, root, out)
	} else {
		root.SetOut(inert.NewWriter(stdout))
		err = executeToTheEnd(ctx, root)
	}
	if err == nil {
		return ExitPass
	}
	ending := &exit{ExitUsage, err}
	_ = errors.As(err, &ending)
	if ending.cause != nil {
		_, _ = fmt.Fprintln(stderr, "kindsoak:", ending.cause)
	}
	if ctx.Err() != nil {
		return ExitInterrupted
	}
	return ending.code
}

// client-go logs what it also returns as errors, and would garble the progress line.
func init() { klog.SetLogger(logr.Discard()) }
