package cli

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"kindsoak/internal/base/kubeversion"
	"kindsoak/internal/manifest"
	"kindsoak/internal/manifest/choose"
	"kindsoak/internal/manifest/rewrite"
	"kindsoak/internal/report"
	"kindsoak/internal/run"
	"kindsoak/internal/search/fix"
	"kindsoak/internal/suite"
	"kindsoak/results"
)

const diffFile = "fix.diff"

func fixCommand() *cobra.Command {
	var f fixing
	var flags runFlags
	var limits failureFlags
	format := formatFlag(report.Text)
	cmd := &cobra.Command{
		Use:   "fix -f PATH",
		Short: "Find changes to your manifests that make check pass, and test them",
		Long: "Check your application, change a copy of its manifests as the findings advise, and check again,\n" +
			"until it passes, or what remains can be fixed only in its code.\nIt prints a diff for `git apply`, and changes your files only with --write.\n" +
			"It exits 0 if the application passes with the diff, and 1 if something remains.",
		Example: `  kindsoak fix -f deploy/ --write
  kindsoak fix -f deploy/ | git apply
  kindsoak fix -f chart/ --values prod.yaml --all --format markdown`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if f.options, err = flags.complete(cmd); err != nil {
				return err
			}
			f.options.Suite = "check"
			if err := cmp.Or(limits.addTo(&f.app, cmd.Flags()), f.checkFlags()); err != nil {
				return err
			}
			if f.sources, f.old, err = f.app.loadReleases(cmd); err != nil {
				return err
			}
			return f.run(cmd, report.Format(format))
		},
	}
	f.app.addFlags(cmd)
	f.app.addForCheck(cmd)
	for _, refused := range []string{"install", "upgrade", "rollback"} {
		cmd.Flags().Lookup(refused).Hidden = true
	}
	flags.addTo(cmd)
	limits.addFlags(cmd)
	format.addOnly(cmd, report.Text, report.JSON, report.Markdown, report.GitHub)
	addConfigFlag(cmd)
	cmd.Flags().BoolVar(&f.write, "write", false, "apply the tested changes to your files")
	cmd.Flags().BoolVar(&f.addReplica, "add-replica", false, "allow a second replica, or a rolling update, for a workload that has one pod")
	return cmd
}

// fixing runs each check of a search as a run of its own, in a directory under options.Out.
type fixing struct {
	app               application
	options           run.Options
	sources, old      []manifest.Source
	write, addReplica bool
}

func (f *fixing) checkFlags() error {
	switch commands := f.app.commands; {
	case commands.Install+commands.Upgrade+commands.RollBack != "":
		return errors.New("fix must install the manifests that it has changed, so it cannot use --install, --upgrade or --rollback")
	case f.write && slices.Contains(f.app.files.paths, "-"):
		return errors.New("--write cannot change standard input: give the files, or leave it out")
	}
	return f.app.checkCommands()
}

func (f *fixing) run(cmd *cobra.Command, format report.Format) error {
	s, err := f.suiteOf(cmd, f.sources)
	if err != nil {
		return err
	}
	set := s.Workloads[0].App.Set
	whole, err := run.NewPlan(f.options, s, f.app.replay("check", set))
	if err != nil {
		return err
	}
	search, err := f.search(cmd, s, whole)
	if err != nil {
		return err
	}
	var result fix.Result
	err = whole.WithSharedCluster(cmd.Context(), func(cluster *run.SharedCluster) (err error) {
		search.Check = func(name string, seed uint64, draft rewrite.Draft) ([]results.Cell, *manifest.Set, error) {
			changed, err := f.suiteOf(cmd, draft.Sources)
			if err != nil {
				return nil, nil, err
			}
			options := f.options
			options.Seed, options.Out = seed, filepath.Join(options.Out, name)
			cells, err := runTrial(cmd.Context(), cluster, options, changed, f.app.replay("check", set))
			return cells, changed.Workloads[0].App.Set, err
		}
		result, err = search.Run()
		return err
	})
	if result.Outcome == "" {
		return cannotTell(err)
	}
	err = errors.Join(err, f.deliver(&result, set))
	err = errors.Join(err, report.Fixing(cmd.OutOrStdout(), format, result.Fix))
	return cmp.Or(cannotTell(err), exitFor(result.Outcome.Verdict()))
}

// suiteOf also changes each file that --from names too, as --write would.
func (f *fixing) suiteOf(cmd *cobra.Command, sources []manifest.Source) (suite.Suite, error) {
	old := slices.Clone(f.old)
	for i, was := range f.sources {
		for j := range old {
			if old[j].Name == was.Name && was.Chart == nil && bytes.Equal(old[j].Data, was.Data) {
				old[j] = sources[i]
			}
		}
	}
	return f.app.suiteOf(cmd, sources, old)
}

func (f *fixing) search(cmd *cobra.Command, s suite.Suite, whole *run.Plan) (fix.Search, error) {
	// The plan begins with the oldest version, and the changes must work there too.
	oldest, err := kubeversion.Parse(whole.Cells()[0].Kubernetes)
	apps := map[string]*choose.App{}
	for _, w := range s.Workloads {
		// A chart is read once for each version.
		if apps[w.Name] == nil || slices.Contains(w.Kubernetes, oldest) {
			apps[w.Name] = w.App
		}
	}
	const firstWithStopSignal = 33
	return fix.Search{
		Apps: apps, Seed: f.options.Seed, AddReplica: f.addReplica,
		Cluster: fix.Cluster{
			Minor: oldest.Minor, SleepAction: hasSleepAction(oldest, s.Cluster),
			StopSignal: oldest.Minor >= firstWithStopSignal && s.Cluster.FeatureGates["ContainerStopSignals"],
		},
		Apply: func(edits []rewrite.Edit) (rewrite.Draft, error) {
			return rewrite.Apply(cmd.Context(), oldest, f.sources, edits)
		},
		Say: func(line string) { cmd.PrintErrln(s.Workloads[0].App.Set.Scrub(line)) },
	}, err
}

// deliver adds the diff to the result, saves it, and applies it if that was asked for.
func (f *fixing) deliver(r *fix.Result, set *manifest.Set) error {
	r.AddDiff(set.Scrub)
	if r.Diff == "" {
		return nil
	}
	isPiped := func(file rewrite.File) bool { return file.Name == manifest.StandardInput }
	if !r.DiffInexact && !slices.ContainsFunc(r.Files, isPiped) {
		path, err := filepath.Abs(filepath.Join(f.options.Out, diffFile))
		if err := cmp.Or(err, os.WriteFile(path, []byte(r.Diff), 0o644)); err != nil {
			return err
		}
		r.DiffFile = path
	}
	if !f.write {
		return nil
	}
	return r.Write()
}
