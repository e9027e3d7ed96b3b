package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"kindsoak/internal/base/kubeversion"
	"kindsoak/internal/cluster/docker"
	"kindsoak/internal/cluster/nodeimage"
	"kindsoak/internal/report"
	"kindsoak/internal/run"
	"kindsoak/internal/search/bisect"
	"kindsoak/internal/searchresult"
	"kindsoak/results"
	"kindsoak/results/history"
)

func bisectCommand() *cobra.Command {
	var b bisection
	var list, resume bool
	format := formatFlag(report.Text)
	cmd := &cobra.Command{
		Use:   "bisect SUITE --from VERSION --to VERSION",
		Short: "Find the version of Kubernetes at which a workload's behaviour changed",
		Long: "Confirm that two Kubernetes releases differ in a finding or a margin, then search those between them for the " +
			"change. It exits 3 if they do not differ, or if no single release brings the change.",
		Example: `  kindsoak bisect versions --from 1.25.3 --to 1.34.3 --workload force-delete
  kindsoak bisect --resume --out runs/search
  kindsoak bisect --list`,
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: completeSuite,
		RunE: func(cmd *cobra.Command, args []string) error {
			b.Suite = append(args, "")[0]
			switch {
			case list:
				return listReleases(cmd, b.options(cmd))
			case format != formatFlag(report.Text) && format != formatFlag(report.JSON) && format != formatFlag(report.Markdown):
				return errors.New("bisect prints text, json or markdown; `kindsoak report` takes each run's directory")
			}
			if err := b.complete(cmd, resume); err != nil {
				return err
			}
			return b.run(cmd, report.Format(format))
		},
	}
	b.addFlags(cmd)
	format.addTo(cmd)
	cmd.Flags().BoolVar(&list, "list", false, "list the releases for which a node image is available")
	cmd.Flags().BoolVar(&resume, "resume", false, "finish the search in --out, with its original arguments")
	_ = cmd.RegisterFlagCompletionFunc("workload", completeWorkload) // The flag is there.
	return cmd
}

func (b bisection) run(cmd *cobra.Command, format report.Format) error {
	from, to, err := b.parseRange(cmd)
	if err != nil {
		return err
	}
	if _, err := docker.Ask(cmd.Context()); err != nil {
		return cannotTell(err)
	}
	if err := b.save(); err != nil {
		return err
	}
	releases := []kubeversion.Version{from}
	for _, offer := range offers(cmd, b.options(cmd)) {
		if offer.Version.Compare(from) > 0 && offer.Version.Compare(to) < 0 {
			releases = append(releases, offer.Version)
		}
	}
	cmd.PrintErrf("bisect: %d releases are available between %s and %s; the runs go to %s\n", len(releases)-1, from, to, b.out)
	result, err := bisect.Search{
		Releases: append(releases, to),
		Progress: func(line string) { cmd.PrintErrln("bisect: " + line) },
		Measure:  func(v kubeversion.Version, number int) (results.Report, error) { return b.measure(cmd, v, number) },
	}.Run()
	if err != nil {
		return cannotTell(fmt.Errorf("%w; to continue, run `kindsoak bisect --resume --out %s`", err, shellescape.Quote(b.out)))
	}
	if result.Outcome == searchresult.Found {
		result.Command = b.commandFor(result)
	}
	if err := report.Bisection(cmd.OutOrStdout(), format, result); err != nil || result.Outcome != searchresult.Found {
		return &exit{ExitCannotTell, err}
	}
	return nil
}

// parseRange also validates the other input, by planning a run of both releases.
func (b bisection) parseRange(cmd *cobra.Command) (from, to kubeversion.Version, err error) {
	from, fromErr := kubeversion.Parse(b.From)
	to, toErr := kubeversion.Parse(b.To)
	switch {
	case cmp.Or(fromErr, toErr) != nil:
		return from, to, cmp.Or(fromErr, toErr)
	case from.Compare(to) >= 0:
		return from, to, fmt.Errorf("--from must be older than --to, and %s is not older than %s", from, to)
	case b.NodeImage != "" && !strings.Contains(b.NodeImage, nodeimage.Placeholder):
		return from, to, errors.New("--node-image must have " + nodeimage.Placeholder + " in it, so that each release gets its own image")
	}
	options := b.options(cmd)
	options.Kubernetes, options.Out = []string{b.From, b.To}, filepath.Join(b.out, "ends")
	_, err = run.PlanSuite(options)
	return from, to, err
}

func (b bisection) measure(cmd *cobra.Command, release kubeversion.Version, number int) (results.Report, error) {
	options := b.options(cmd)
	options.Kubernetes, options.Seed = []string{release.String()}, b.Seed+uint64(number-1)
	options.Out = filepath.Join(b.out, fmt.Sprintf("%s-%d", release, number))
	options.Resume = history.IsRun(options.Out)
	plan, err := run.PlanSuite(options)
	if err == nil {
		err = plan.Run(cmd.Context(), nil)
	}
	if err != nil {
		return results.Report{}, err
	}
	return results.ReadRun(options.Out)
}

func (b bisection) commandFor(found searchresult.Bisect) string {
	var workloads []string
	for _, e := range found.Evidence {
		workloads = append(workloads, e.Workload)
	}
	slices.Sort(workloads)
	args := []string{
		"kindsoak", "run", b.Suite, "--workload", strings.Join(slices.Compact(workloads), ","),
		"--k8s", found.Before + "," + found.After, "--faults", fmt.Sprint(b.Faults), "--seed", fmt.Sprint(b.Seed),
	}
	for _, flag := range [][2]string{
		{"--timing", string(b.Timing)}, {"--node-image", b.NodeImage}, {"--node-repository", b.NodeRepository},
	} {
		if flag[1] != "" {
			args = append(args, flag[:]...)
		}
	}
	return shellescape.QuoteCommand(args)
}
