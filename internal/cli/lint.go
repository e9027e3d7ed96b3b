package cli

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"kindsoak/internal/base/kubeversion"
	"kindsoak/internal/manifest/lint"
	"kindsoak/internal/report"
)

func lintCommand() *cobra.Command {
	var files manifestFiles
	var k8s string
	var strict bool
	var routeLag time.Duration
	format := formatFlag(report.Text)
	cmd := &cobra.Command{
		Use:   "lint -f PATH",
		Short: "Look for settings in manifests that drop requests, without a cluster",
		Long: "Look for settings in manifests that drop requests. One that is sure to is an error, and lint exits 1.\n" +
			"One that probably does is a warning. Only `kindsoak check`, which measures, can pass an application.\n\n" + howToAccept,
		Example: `  kindsoak lint -f deploy/
  kindsoak lint -f deploy/ --strict --format github
  kindsoak lint -f ./chart --values production.yaml --format sarif`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if report.Format(format) == report.HTML {
				return errors.New("lint prints text, json, markdown, junit, sarif or github")
			}
			if routeLag < 0 {
				return errors.New("--route-lag cannot be negative")
			}
			version, err := kubeversion.Parse(k8s)
			if err != nil {
				return err
			}
			set, err := files.read(cmd, version)
			if err != nil {
				return err
			}
			target := lint.Target{Minor: version.Minor}
			if cmd.Flags().Changed("route-lag") {
				target.RouteLag = &routeLag
			}
			examined := lint.Examine(set, target)
			if strict {
				examined = examined.Strictly()
			}
			if err := report.Lint(cmd.OutOrStdout(), report.Format(format), examined); err != nil {
				return cannotTell(err)
			}
			if examined.Unreadable {
				return errors.New("a part of the manifests could not be read, as the report says")
			}
			return exitFor(examined.Verdict)
		},
	}
	files.addTo(cmd)
	files.addChartFlagsTo(cmd.Flags())
	format.addTo(cmd, report.SARIF, report.GitHub)
	addConfigFlag(cmd)
	cmd.Flags().BoolVar(&strict, "strict", false, "exit 1 for a warning too")
	cmd.Flags().DurationVar(&routeLag, "route-lag", 0,
		"how long your production load balancer or Ingress keeps sending to a deleted pod (default: the documented delay of the one in the manifests)")
	cmd.Flags().StringVar(&k8s, "k8s", kubeversion.Default.String(),
		"the `version` of Kubernetes, to tell which APIs and fields it has")
	return cmd
}
