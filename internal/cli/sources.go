package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"
	"k8s.io/apimachinery/pkg/util/validation"

	"kindsoak/internal/base/kubeversion"
	"kindsoak/internal/manifest"
	"kindsoak/internal/manifest/helmchart"
	"kindsoak/internal/manifest/render"
	"kindsoak/internal/suite"
)

// manifestFiles is the flags that say where one release's manifests are, and how to render them.
type manifestFiles struct {
	paths, values, helmSets []string
	release, namespace      string
}

func (m *manifestFiles) addTo(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&m.paths, "filename", "f", nil,
		"the `path` of a manifest, a directory, a kustomization or a chart (also a .tgz, oci://HOST/NAME:VERSION or REPO/NAME:VERSION), "+
			"or - for standard input (repeatable)")
	cmd.Flags().StringArrayVar(&m.values, "values", nil, "a `file` of values for a chart (repeatable)")
}

func (m *manifestFiles) addChartFlagsTo(flags *pflag.FlagSet) {
	flags.StringArrayVar(&m.helmSets, "helm-set", nil, "a chart's value as `KEY=VALUE`, as for Helm's --set (repeatable)")
	flags.StringVar(&m.release, "release", "", "the `name` of the Helm release (default "+helmchart.DefaultRelease+")")
	flags.StringVar(&m.namespace, "namespace", "", "the `name` of the namespace for the Helm release, and for objects that name none")
}

func (m *manifestFiles) addOldTo(flags *pflag.FlagSet) {
	flags.StringArrayVar(&m.paths, "from", nil, "the `path` of your application's old version, or git:REF for the -f paths at that commit; "+
		"it is installed first, and each redeploy upgrades to -f or rolls back")
	flags.StringArrayVar(&m.values, "from-values", nil, "a `file` of values for the old chart, in place of --values and --helm-set")
	flags.StringArrayVar(&m.helmSets, "from-helm-set", nil, "a value for the old chart as `KEY=VALUE`, in place of --helm-set")
}

func (m *manifestFiles) input() render.Input {
	options := helmchart.Options{ValueFiles: m.values, Settings: m.helmSets, Release: m.release, Namespace: m.namespace}
	return render.Input{Paths: m.paths, Chart: options}
}

func (m *manifestFiles) load(cmd *cobra.Command, asUpgrade bool) ([]manifest.Source, error) {
	if len(m.paths) == 0 {
		return nil, errors.New("give the manifests with -f FILE, -f DIRECTORY or -f -")
	}
	if err := m.checkNamespace(); err != nil {
		return nil, err
	}
	input := m.input()
	input.Stdin, input.Chart.Upgrade = cmd.InOrStdin(), asUpgrade
	if file, ok := input.Stdin.(*os.File); ok && slices.Contains(m.paths, "-") && term.IsTerminal(int(file.Fd())) {
		return nil, errors.New("-f - reads standard input, which is a terminal: pipe the manifests in")
	}
	sources, err := render.Load(cmd.Context(), input)
	if err != nil {
		return nil, err
	}
	return sources, m.checkUsed(sources, "--")
}

func (m *manifestFiles) checkNamespace() error {
	if m.namespace != "" && (len(validation.IsDNS1123Label(m.namespace)) > 0 || strings.HasPrefix(m.namespace, "kube-")) {
		return fmt.Errorf("--namespace %.70q: give up to 63 small letters, digits and dashes, that do not begin with kube-", m.namespace)
	}
	return nil
}

// checkUsed refuses values that no chart would get.
func (m *manifestFiles) checkUsed(sources []manifest.Source, prefix string) error {
	const unused = "%s is for a chart, and no directory that was given has a Chart.yaml"
	switch {
	case slices.ContainsFunc(sources, func(s manifest.Source) bool { return s.Chart != nil }):
	case len(m.values) > 0:
		return fmt.Errorf(unused, prefix+"values")
	case len(m.helmSets) > 0:
		return fmt.Errorf(unused, prefix+"helm-set")
	}
	return nil
}

func (m *manifestFiles) read(cmd *cobra.Command, version kubeversion.Version) (*manifest.Set, error) {
	sources, err := m.load(cmd, false)
	if err != nil {
		return nil, err
	}
	return m.readFor(cmd, sources, version)
}

func (m *manifestFiles) readFor(cmd *cobra.Command, sources []manifest.Source, version kubeversion.Version) (*manifest.Set, error) {
	set, err := manifest.ReadFor(cmd.Context(), sources, version)
	if err != nil {
		return nil, err
	}
	for _, settings := range m.helmSets {
		set.Secrets().AddAssignments(settings)
	}
	return set, nil
}

// loadOld returns nil if there is no old release.
func (a *application) loadOld(cmd *cobra.Command) (sources []manifest.Source, err error) {
	old, input := a.old, a.files.input()
	if len(old.values) > 0 {
		input.Chart.ValueFiles = old.values
	}
	if len(old.values)+len(old.helmSets) > 0 {
		input.Chart.Settings = old.helmSets
	}
	commit := slices.IndexFunc(old.paths, func(path string) bool { return strings.HasPrefix(path, render.CommitPrefix) })
	switch {
	case len(old.paths) == 0 && len(old.values)+len(old.helmSets) > 0:
		return nil, errors.New("--from-values needs --from, and so does --from-helm-set")
	case len(old.paths) == 0:
		return nil, nil
	case slices.Contains(old.paths, "-"):
		return nil, errors.New("--from cannot read standard input: save the old release in a file")
	case commit >= 0 && len(old.paths) > 1:
		return nil, errors.New("--from git:REF stands for all the paths of -f: give no other --from")
	case commit >= 0:
		sources, err = render.LoadAt(cmd.Context(), strings.TrimPrefix(old.paths[0], render.CommitPrefix), input, len(old.values) == 0)
	default:
		input.Paths = old.paths
		sources, err = render.Load(cmd.Context(), input)
	}
	if err != nil {
		return nil, fmt.Errorf("--from: %w", err)
	}
	return sources, old.checkUsed(sources, "--from-")
}

// loadReleases returns the new release, and the old one if there is any.
func (a *application) loadReleases(cmd *cobra.Command) (sources, old []manifest.Source, err error) {
	switch {
	case a.found.Upgraded != nil:
		return a.found.Upgraded, a.found.Installed, nil
	case a.found.Installed != nil:
		return a.found.Installed, nil, nil
	}
	if sources, err = a.files.load(cmd, len(a.old.paths) > 0); err == nil {
		old, err = a.loadOld(cmd)
	}
	if old == nil && a.commands.Upgrade != "" { // Only the command knows what it changes.
		old = sources
	}
	return sources, old, err
}

// suite reads the manifests, and renders their charts for each version of the run. The flags override the defaults.
func (a *application) suite(cmd *cobra.Command, defaults ...suite.Setting) (suite.Suite, error) {
	_, err := a.settings()
	if err := cmp.Or(err, a.checkCommands()); err != nil {
		return suite.Suite{}, err
	}
	sources, old, err := a.loadReleases(cmd)
	if err != nil {
		return suite.Suite{}, err
	}
	return a.suiteOf(cmd, sources, old, defaults...)
}

// suiteOf is suite for manifests that have been loaded.
func (a *application) suiteOf(cmd *cobra.Command, sources, old []manifest.Source, defaults ...suite.Setting) (suite.Suite, error) {
	settings, err := a.settings(defaults...)
	if err != nil {
		return suite.Suite{}, err
	}
	given, _ := cmd.Flags().GetStringSlice("k8s") // Without the flag there are none.
	versions, err := kubeversion.ParseAll(given)
	if err != nil {
		return suite.Suite{}, err
	}
	return suite.OfEachVersion(func(version kubeversion.Version) (read suite.Manifests, err error) {
		read.All, read.NoRollback, read.Commands = a.all, a.noRollback, a.userCommands()
		if read.Set, err = a.files.readFor(cmd, sources, version); err != nil || old == nil {
			return read, err
		}
		if read.Old, err = a.old.readFor(cmd, old, version); err != nil {
			return read, fmt.Errorf("--from: %w", err)
		}
		return read, nil
	}, versions, settings)
}
