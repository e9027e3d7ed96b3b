package suite

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"kindsoak/chaos"
	"kindsoak/internal/agent/load"
	"kindsoak/internal/base/kubeversion"
	"kindsoak/internal/base/secret"
	"kindsoak/internal/base/setting"
	"kindsoak/internal/base/yamltree"
	"kindsoak/internal/manifest"
	"kindsoak/internal/manifest/choose"
	"kindsoak/internal/manifest/hook"
	"kindsoak/internal/route"
	"kindsoak/workloads"
)

// files finds the files that a suite names.
type files struct{ dir string }

func (f files) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(f.dir, name)
}

// unloaded is what LoadManifests needs to know of where a workload is written.
type unloaded struct {
	keys yamltree.Decoder
	file string
	line int
}

func (v *variant) checkBesideManifests(defaults workloads.Spec, revised bool) error {
	defaults.Replicas = v.Spec.Replicas
	return setting.Require(!revised && reflect.DeepEqual(v.Spec, defaults), "manifests",
		"the manifests hold the application's settings, so the only one that can be set here is replicas")
}

// LoadManifests returns a copy in which the workloads that name manifests are complete. load is given their paths.
// One with a chart becomes a workload for each of its versions.
func (s Suite) LoadManifests(load func(paths []string) ([]manifest.Source, error)) (Suite, error) {
	waiting := slices.Clone(s.Workloads)
	for s.Workloads = nil; len(waiting) > 0; waiting = waiting[1:] {
		w, at := waiting[0], waiting[0].unloaded
		if at == nil {
			s.Workloads = append(s.Workloads, w)
			continue
		}
		v, near := variant{at.keys, w}, files{filepath.Dir(at.file)}
		err := v.loadApp(load, near, s.Cluster)
		if v.HasChart() && len(w.Kubernetes) > 1 {
			v.Kubernetes, w.Kubernetes = w.Kubernetes[:1], w.Kubernetes[1:]
			waiting = slices.Insert(waiting, 1, w)
		}
		if err != nil {
			err = setting.Require(false, "manifests", err.Error())
		} else {
			err = s.complete(&v, near)
		}
		if err != nil {
			return Suite{}, fmt.Errorf("%s:%w", at.file, v.Locate(err, at.line))
		}
		v.unloaded = nil
		s.Workloads = append(s.Workloads, v.Workload)
	}
	return s, nil
}

func (v *variant) loadApp(load func([]string) ([]manifest.Source, error), near files, cluster Cluster) error {
	var paths []string
	for _, name := range v.Manifests {
		paths = append(paths, near.path(name))
	}
	sources, err := load(paths)
	if err != nil {
		return err
	}
	set, err := manifest.ReadFor(context.Background(), sources, v.Kubernetes[0])
	if err != nil {
		return err
	}
	apps, err := chooseIn(set, v.Select, false)
	if err != nil {
		return err
	}
	if err := v.adopt(apps[0], cluster); err != nil {
		return err
	}
	return v.refuseLoadForWorker()
}

// adopt fills in, from the application, every setting that the suite does not give.
func (v *variant) adopt(app *choose.App, cluster Cluster) error {
	v.App = app
	if app.IsWorker() {
		if err := v.adoptWorker(app); err != nil {
			return err
		}
	}
	for _, release := range app.Releases() {
		loaded := release.UnderLoad()
		if loaded.IsWorker() {
			v.releases = append(v.releases, route.Release{})
			continue
		}
		routable, err := route.ReleaseIn(loaded.Set)
		if err != nil {
			return err
		}
		v.releases = append(v.releases, routable.For(loaded.Service, loaded.Port))
	}
	for _, problem := range app.Set.Problems(kubeversion.OldestMinor) {
		v.Notes = append(v.Notes, fmt.Sprintf("%s: %s", problem.Severity, problem.Error()))
	}
	v.Notes = append(v.Notes, "the application is "+v.App.String())
	if !v.Given("load.path") && v.Load.JourneyFile == "" {
		paths := app.UnderLoad().Paths()
		v.Load.Path, v.Load.otherPaths, v.Load.guessed = paths[0], paths[1:], v.Load.TargetsFile == ""
		v.Load.probed = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !app.UnderLoad().OnlyProbed(path) })
	}
	if !v.Given("load.protocol") {
		v.Load.Protocol = v.guessProtocol()
	}
	v.applyProtocol()
	if !v.Given("loadBalancer.externalTrafficPolicy") {
		v.Proxies.LoadBalancer.Policy = cmp.Or(app.UnderLoad().ServiceSpec().ExternalTrafficPolicy, v.Proxies.LoadBalancer.Policy)
	}
	for _, name := range v.Routes {
		r := v.Proxies.Route(name, cluster.KubeProxy.MinSyncPeriod)
		if r != nil && r.Facts().Cycle > 0 && !v.Given("faults.gap.max") {
			v.Faults.Gap.Max = v.Faults.Gap.Min + r.Facts().Cycle
		}
	}
	asked := v.Faults.Mix
	v.Faults.Mix = maps.Clone(asked)
	for _, kind := range chaos.Kinds() {
		if why := chaos.Unavailable(kind, v.App.Workload.Typed); why != "" && v.Faults.Mix[kind] > 0 {
			delete(v.Faults.Mix, kind)
			v.Notes = append(v.Notes, fmt.Sprintf("there will be no %s: %s", kind, why))
			v.NotTested = append(v.NotTested, fmt.Sprintf("the fault %s: %s", kind, why))
		}
	}
	if v.Faults.Mix.String() == "" && len(v.NotTested) > 0 {
		v.Faults.Mix, v.Unfit = asked, "none of its faults is possible: "+strings.Join(v.NotTested, "; ")
	}
	v.NotTested = slices.Concat(v.NotTested, v.untestedRequests())
	return v.deriveSpec(cluster)
}

// untestedRequests lists the ways in which the load differs from real clients' requests.
func (v *variant) untestedRequests() []string {
	if v.Load.None {
		return nil
	}
	var lines []string
	if v.App.UnderLoad().OnlyProbed(v.Load.Path) || v.Load.Path == load.HealthCheck && v.Load.TargetsFile == "" {
		const text = "the application's own requests: load went to %s, which is a probe's path"
		lines = append(lines, fmt.Sprintf(text, v.App.Set.Scrub(v.Load.Path)))
	}
	if v.App.Front != nil && !v.App.IsWorker() && v.Load.JourneyFile == "" {
		const text = "whether %s needs the backend: it was only seen that the frontend connects to it"
		lines = append(lines, fmt.Sprintf(text, v.App.Set.Scrub(secret.HideQuery(v.Load.Path))))
	}
	multiplexed := v.Load.Protocol == load.H2 || v.Load.Protocol == load.H2C
	asGRPC := strings.HasPrefix(v.Load.header().Get("Content-Type"), "application/grpc")
	if multiplexed || asGRPC && v.Load.Protocol.Family() != load.GRPC {
		lines = append(lines, "a gRPC status, if the answers have one: only their HTTP status was read")
	}
	return lines
}

// deriveSpec fills Spec with what the plan needs of any workload: its replicas, and features that old versions lack.
func (v *variant) deriveSpec(cluster Cluster) error {
	w := &v.App.Workload
	spec := workloads.Default()
	switch {
	case chaos.Controller(w.Kind) == chaos.DaemonSet:
		spec.Replicas = cluster.Workers
	case v.Given("replicas"):
		spec.Replicas = v.Spec.Replicas
		for _, release := range v.App.Releases() {
			release.Workload.Replicas = spec.Replicas
		}
	case v.Unfit != "":
	case w.Replicas < 1 || w.Replicas > workloads.MaxReplicas:
		return manifest.Problem{Place: w.At("spec.replicas"), Text: fmt.Sprintf("a run needs 1 to %d replicas, not %d", workloads.MaxReplicas, w.Replicas),
			Remedy: "give --set replicas=N, or `replicas` in a suite"}
	default:
		spec.Replicas = w.Replicas
	}
	for _, c := range w.Template.Spec.Containers {
		if handler := hook.PreStop(c); handler != nil && handler.Sleep != nil {
			spec.PreStop = workloads.Hook{Type: workloads.NativeSleep, Duration: min(time.Duration(handler.Sleep.Seconds), 1) * time.Second}
		}
	}
	if slices.ContainsFunc(w.Template.Spec.InitContainers, func(c corev1.Container) bool { return c.RestartPolicy != nil }) {
		spec.Sidecar.Type = workloads.NativeSidecar
	}
	v.Spec = spec
	return nil
}

func (w Workload) fits(cluster Cluster) error {
	if w.App == nil || w.Unfit != "" {
		return nil
	}
	const apart = "the pods cannot share a node, so they need %d workers: raise cluster.workers, or lower replicas"
	direct, needed := w.App.Front == nil, w.App.NodesToRun()
	return setting.First(
		setting.Require(cluster.Workers >= needed, "manifests", fmt.Sprintf(apart, needed)),
		setting.Require(direct || !w.Load.Protocol.Streams(), "load.protocol",
			"a stream to a frontend cannot be tied to a backend's pod: load the frontend with requests"),
		setting.Require(direct || !w.Faults.Mix.Alone(), "faults.mix",
			"a fault of a node or of the cluster would hit the frontend too: check that with its own --workload"),
	)
}

func (f files) readTargets(v *variant) error {
	if v.Load.JourneyFile != "" {
		return f.readJourney(v)
	}
	if v.Load.TargetsFile == "" {
		return nil
	}
	if v.Given("load.path") || v.Given("load.method") {
		return setting.Require(false, "load.targets", "the targets have their own paths and methods")
	}
	targets, secure, err := f.targets(v.Load)
	if err != nil {
		return setting.Require(false, "load.targets", err.Error())
	}
	if secure && v.App != nil && !v.Given("load.protocol") && !v.Load.Protocol.Secure() {
		v.Load.Protocol = v.Load.Protocol.Secured()
	}
	v.Load.targets, v.Load.Method, v.Load.Path = targets, targets[0].Method, v.nameOf(targets)
	return nil
}
