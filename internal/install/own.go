package install

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"kindsoak/chaos"
	"kindsoak/internal/base/egress"
	"kindsoak/internal/cluster"
	"kindsoak/internal/cluster/kindcluster"
	"kindsoak/internal/install/deploy"
	"kindsoak/internal/install/shell"
	"kindsoak/internal/manifest"
	"kindsoak/internal/manifest/choose"
	"kindsoak/workloads"
)

const pullTimeout = 10 * time.Minute

// own is the user's manifests.
type own struct {
	*choose.App
	// replicas counts a DaemonSet's pods too.
	replicas int
	egress   []egress.Destination
}

func (o own) Check(minor int) error {
	for _, release := range o.Releases() {
		if err := release.Set.Check(minor); err != nil {
			return err
		}
	}
	return deploy.CheckImageNames(o.App)
}

func (o own) Title() string { return o.String() }

// Alone is true: the application keeps its own namespaces and ports, so it needs the cluster to itself.
func (own) Alone() bool { return true }

func (o own) SettleTimeout() time.Duration {
	var longest time.Duration
	for _, app := range append(o.Releases(), o.UnderLoad()) {
		longest = max(longest, settleTimeout(o.replicas, app.StartUp(), app.Workload.Grace()))
	}
	return longest
}

func (own) Specs() []workloads.Spec    { return nil }
func (o own) Scrub(text string) string { return o.Set.Scrub(text) }

func (o own) HasNetworkPolicies() bool {
	return slices.ContainsFunc(o.Releases(), func(release *choose.App) bool {
		return slices.ContainsFunc(release.Objects(), deploy.IsNetworkPolicy)
	})
}

func (o own) LocalImages(ctx context.Context) ([]string, bool, error) {
	return deploy.LocalImages(ctx, o.App)
}

func (o own) Contents() []string {
	contents := []string{o.String()}
	for _, release := range o.Releases() {
		first := len(contents)
		for _, object := range release.Set.Objects {
			if written := release.Set.WithoutCredentials(object); written != nil {
				contents = append(contents, string(written))
			}
		}
		// The objects with credentials may be given apart from the others when a run is resumed.
		slices.Sort(contents[first:])
	}
	return contents
}

func (o own) On(site Site) cluster.Installer {
	installation := &deploy.Installation{Cluster: site.Cluster, App: o.Releases()[0], TestsRelease: o.Old != nil, Images: site.Local}
	confinement := kindcluster.Confinement{Agent: site.Agent, Allowed: o.egress}
	if o.HasNetworkPolicies() {
		confinement.PolicyImage = site.PolicyImage
	}
	installation.Confine = func(ctx context.Context) error { return site.Cluster.Confine(ctx, confinement) }
	installer := ownInstaller{Installation: installation, releaser: releaserOf(installation, o.App), own: o, pulls: site.Pulls}
	if lines := o.Commands.Given(); len(lines) > 0 {
		installation.RunsCommands = true
		o.Set.Secrets().IncludeNew(shell.Secrets(lines))
		runner := commandRunner{Commands: o.Commands, in: installation, secrets: o.Set.Secrets(), logFile: site.CommandLog}
		installer.releaser = &commandReleaser{commandRunner: runner, app: o.App}
	}
	return installer
}

// ownInstaller installs the user's application.
type ownInstaller struct {
	*deploy.Installation
	releaser
	own   own
	pulls bool
}

func (p ownInstaller) Subject(string) cluster.Subject {
	app := p.own.App
	subject := cluster.Subject{
		Namespace:  app.Workload.Namespace,
		Service:    deploy.ServiceName(app),
		Selector:   labels.FormatLabels(app.ServiceSpec().Selector),
		NamesRecur: chaos.Controller(app.Workload.Kind) == chaos.StatefulSet,
		Scrub:      p.own.Scrub,
	}
	for _, release := range app.Releases() {
		subject.Ports = append(subject.Ports, release.Port.Name)
	}
	if app.Front != nil {
		subject.Service = app.ServiceName() // No load goes to it, so a headless one needs no copy with a cluster IP.
		subject.Callers = p.selector(app.Front.Workload, deploy.Front)
	}
	if app.Old != nil || app.IsWorker() {
		subject.Selector = p.selector(app.Workload, deploy.Disrupted) // The Service's may change, and a worker has none.
	}
	return subject
}

func (p ownInstaller) StartTimeout() time.Duration {
	timeout := p.own.SettleTimeout()
	if p.pulls {
		timeout += pullTimeout
	}
	if p.RunsCommands { // For --setup and --install.
		timeout += 2 * p.own.Commands.Timeout
	}
	return timeout
}

func (p ownInstaller) Install(ctx context.Context, namespace string, adapt func(*corev1.Service)) (cluster.Installed, error) {
	p.Tag, p.Adapt = namespace, adapt
	if err := p.Prepare(ctx); err != nil {
		return cluster.Installed{}, err
	}
	if err := p.install(ctx); err != nil {
		return cluster.Installed{}, err
	}
	service, err := p.ServiceUnderLoad(ctx)
	app := p.own.App
	installed := cluster.Installed{Service: service, ExclusiveClaim: app.ExclusiveClaim(), Target: p.target(app.Workload, p.selector(app.Workload, deploy.Disrupted))}
	for _, release := range app.Releases() {
		installed.PortNames = append(installed.PortNames, release.UnderLoad().Port.Name)
		if release.ServiceSpec().SessionAffinity == corev1.ServiceAffinityClientIP {
			installed.SessionAffinity = true
		}
	}
	if app.Front != nil {
		installed.Front = new(p.target(app.Front.Workload, p.selector(app.Front.Workload, deploy.Front)))
	}
	for _, w := range app.Changed() {
		_, selector, _ := manifest.TemplateOf(w.Typed)
		installed.Changed = append(installed.Changed, p.target(w, metav1.FormatLabelSelector(selector)))
	}
	return installed, err
}

func (p ownInstaller) HasUpgrade() bool { return p.own.Old != nil }

// ChangesByCommand tells a cell which changes --command-timeout limits.
func (p ownInstaller) ChangesByCommand() (upgrade, rollBack bool) {
	return p.own.Commands.Upgrade != "", p.own.Commands.RollBack != ""
}

// selector selects by kindsoak's label. A workload that the user's commands create lacks that, so its own selector is used.
func (p ownInstaller) selector(w manifest.Workload, byLabel string) string {
	if !p.own.Commands.WriteWorkloads() {
		return byLabel
	}
	_, selector, _ := manifest.TemplateOf(w.Typed)
	return metav1.FormatLabelSelector(selector) + ",!job-name" // A Job's pods often share the workload's labels.
}

func (p ownInstaller) target(w manifest.Workload, selector string) chaos.Target {
	return chaos.Target{
		Client: p.Cluster.Client, Controller: chaos.Controller(w.Kind), Namespace: w.Namespace, Name: w.Name, Selector: selector,
	}
}
