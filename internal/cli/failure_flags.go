package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kindsoak/internal/manifest"
)

const howToAccept = "To accept a finding, annotate its object with " + manifest.AcceptPrefix +
	"FINDING: REASON."

// failureFlags say what fails a check. Each is short for a key of a suite.
type failureFlags struct {
	strict      bool
	allowedLoss time.Duration
	maxLatency  time.Duration
}

func (f *failureFlags) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.strict, "strict", false, "exit 1 for a warning too")
	cmd.Flags().DurationVar(&f.allowedLoss, "allow-loss", 0,
		"how many requests may fail in each fault, as a `duration` of traffic; at 50 requests a second, 200ms is 10 requests")
	cmd.Flags().DurationVar(&f.maxLatency, "max-latency", 0,
		"exit 1 if requests take longer than this `duration` (default: no limit, but warn if starting or stopping pods are slow)")
}

// addTo turns them into --set, so that they are replayed and resumed like any other setting.
func (f *failureFlags) addTo(app *application, given *pflag.FlagSet) error {
	if given.Changed("strict") {
		if err := app.flags.Set("set", fmt.Sprintf("expect.strict=%t", f.strict)); err != nil {
			return err
		}
	}
	if given.Changed("max-latency") {
		if err := app.flags.Set("set", "expect.maxLatency="+f.maxLatency.String()); err != nil {
			return err
		}
	}
	if given.Changed("allow-loss") {
		return app.flags.Set("set", "expect.lossPerFault="+f.allowedLoss.String())
	}
	return nil
}
