package cli

import (
	"cmp"
	"errors"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kindsoak/internal/base/kubeversion"
	"kindsoak/internal/install"
	"kindsoak/internal/manifest/choose"
	"kindsoak/internal/run"
	"kindsoak/internal/suite"
)

// commandFlags take a line for the shell. They are never taken from a run's directory, which may be someone else's.
var commandFlags = []string{"setup", "install", "upgrade", "rollback"}

func (a *application) addSetupFlags(flags *pflag.FlagSet) {
	flags.StringVar(&a.commands.Setup, "setup", "", "a shell `command` to run before the application is installed, such as one for an operator or a database")
	flags.DurationVar(&a.commands.Timeout, "command-timeout", 5*time.Minute, "the longest `duration` of each shell command, such as --setup")
}

func (a *application) addReleaseCommandFlags(flags *pflag.FlagSet) {
	flags.StringVar(&a.commands.Install, "install", "", "a shell `command` that installs the application; -f is then not needed")
	flags.StringVar(&a.commands.Upgrade, "upgrade", "", "a shell `command` that upgrades the application to its new version")
	flags.StringVar(&a.commands.RollBack, "rollback", "", "a shell `command` that rolls the application back to its old version")
}

func (a *application) userCommands() choose.Commands {
	commands := a.commands
	commands.Namespace = a.files.namespace
	return commands
}

func (a *application) checkCommands() error {
	c, hasOld := a.commands, len(a.old.paths) > 0
	switch {
	case c.Timeout <= 0:
		return errors.New("--command-timeout must be positive")
	case c.RollBack != "" && c.Upgrade == "" && !hasOld:
		return errors.New("--rollback needs a new release to come back from: give --upgrade or --from")
	case c.Upgrade != "" && c.RollBack == "" && !a.noRollback: // Applying the old release would leave what the command has added.
		return errors.New("with --upgrade, also give --rollback, or --no-rollback if you only go forward")
	case c.Install == "":
	case hasOld && (c.Upgrade == "" || len(a.files.paths) == 0):
		return errors.New("with --install, --from and -f only describe the two releases: give both of them and --upgrade, or leave out --from")
	case len(a.files.paths) == 0:
		return a.files.checkUsed(nil, "--")
	}
	return nil
}

// withSurvey calls use once it is known what the application is. If only --install can tell, use gets the cluster
// on which that was run.
func (a *application) withSurvey(cmd *cobra.Command, options run.Options, use func(*run.SharedCluster) error) error {
	if a.commands.Install == "" || len(a.files.paths) > 0 {
		return use(nil)
	}
	settings, err := a.settings()
	if err != nil {
		return err
	}
	versions, err := kubeversion.ParseAll(options.Kubernetes)
	if err != nil {
		return err
	}
	survey := run.Survey{Options: options, Commands: a.userCommands()}
	survey.Cluster, survey.Trial, err = suite.Preview(versions, settings)
	if err := cmp.Or(err, a.checkCommands(), a.files.checkNamespace(), survey.Check()); err != nil {
		return err
	}
	var result error
	err = survey.Run(cmd.Context(), func(cluster *run.SharedCluster, found install.Found) {
		a.found = found
		result = use(cluster)
	})
	return cmp.Or(cannotTell(err), result)
}
