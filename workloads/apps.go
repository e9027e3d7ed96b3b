package workloads

import (
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"kindsoak/internal/agent"
	"kindsoak/internal/agent/target"
	"kindsoak/internal/base/setting"
)

const (
	httpdPort = 80
	etcdPort  = 2379

	peerOutlives = time.Second
)

// validateForApp refuses settings that the application would silently ignore.
func (s Spec) validateForApp() error {
	if s.App == Target {
		return nil
	}
	usual := Default()
	targetOnly := func(key string, unset bool) error {
		return setting.Require(unset, key, fmt.Sprintf("this value applies only to the target server, not to %s", s.App))
	}
	return setting.First(
		targetOnly("readiness.type", s.Readiness.Type != ExecProbe),
		targetOnly("liveness.type", s.Liveness.Type != ExecProbe),
		targetOnly("startup.type", s.Startup.Type != ExecProbe),
		targetOnly("preStop.type", s.PreStop.Type != HTTPGet),
		targetOnly("onSigterm", s.OnSigterm == usual.OnSigterm),
		targetOnly("pid1", s.PID1 == usual.PID1),
		targetOnly("work", s.Work == usual.Work),
		targetOnly("failEvery", s.FailEvery == 0),
		targetOnly("crashAt", s.CrashAt == 0),
		targetOnly("sidecar.type", s.Sidecar.Type == NoSidecar),
		targetOnly("warmUp.beforeListen", s.WarmUp.BeforeListen == 0),
		targetOnly("warmUp.afterListen", s.WarmUp.AfterListen == 0 || s.App == Etcd),
		setting.Require(s.App != Etcd || s.PreStop.Type != Command, "preStop.type",
			"etcd's image has no programs for a hook to run"),
	)
}

// mainContainer returns the container that serves, with the probes and the hook.
func (s Spec) mainContainer(image string, port int32, readyPath, livePath, startedPath string) corev1.Container {
	return corev1.Container{
		Name: "app", Image: image, ImagePullPolicy: corev1.PullNever, Ports: servingPort(port),
		ReadinessProbe: s.Readiness.object(port, readyPath),
		LivenessProbe:  s.Liveness.object(port, livePath),
		StartupProbe:   s.Startup.object(port, startedPath),
		Lifecycle:      s.PreStop.object(),
	}
}

func (s Spec) targetPod(images Images) corev1.PodSpec {
	config, _ := json.Marshal(target.Config{ // It holds nothing that can fail to encode.
		OnSigterm: target.Shutdown(s.OnSigterm), Linger: s.Linger, Work: s.Work, FailEvery: s.FailEvery,
		BeforeListen: s.WarmUp.BeforeListen, AfterListen: s.WarmUp.AfterListen, CrashAt: s.CrashAt,
	})
	app := s.mainContainer(images.Target, target.Port, target.ReadyPath, target.LivePath, target.StartedPath)
	serve := agent.Path + " " + agent.RoleServe
	switch s.PID1 {
	case Direct:
		app.Command = []string{agent.Path, agent.RoleServe}
	case Shell:
		// With a lone command, dash would exec it by itself.
		app.Command = []string{"sh", "-c", serve + "; exit $?"}
	case ShellExec:
		app.Command = []string{"sh", "-c", "exec " + serve}
	}
	namespace := &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.namespace"}}
	app.Env = []corev1.EnvVar{
		{Name: agent.ConfigVariable, Value: string(config)},
		{Name: "GOMAXPROCS", Value: "1"}, // Idle threads spin.
		{Name: target.NamespaceVariable, ValueFrom: namespace},
	}
	app.VolumeMounts = []corev1.VolumeMount{{Name: "journal", MountPath: target.JournalSocket}}
	journal := corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: target.JournalSocket}}
	pod := corev1.PodSpec{
		Containers: []corev1.Container{app},
		Volumes:    []corev1.Volume{{Name: "journal", VolumeSource: journal}},
	}
	s.Sidecar.addTo(&pod, images)
	return pod
}

func (s Spec) httpdPod(images Images) corev1.PodSpec {
	return corev1.PodSpec{Containers: []corev1.Container{s.mainContainer(images.Httpd, httpdPort, "/", "/", "/")}}
}

// etcdPod holds a cluster of two members. Until the second has started, the first has its port open and no quorum.
func (s Spec) etcdPod(images Images) corev1.PodSpec {
	const tool = "/tools/agent" // etcd's image has neither a shell nor sleep.
	tools := []corev1.VolumeMount{{Name: "tools", MountPath: "/tools"}}
	member := func(name string, clientPort, peerPort int) []string {
		peer := fmt.Sprintf("http://127.0.0.1:%d", peerPort)
		return []string{
			"etcd", "--name=" + name, "--data-dir=/tools/" + name, "--unsafe-no-fsync", "--log-level=error",
			fmt.Sprintf("--listen-client-urls=http://0.0.0.0:%d", clientPort),
			fmt.Sprintf("--advertise-client-urls=http://127.0.0.1:%d", clientPort),
			"--listen-peer-urls=" + peer, "--initial-advertise-peer-urls=" + peer,
			"--initial-cluster=first=http://127.0.0.1:2380,second=http://127.0.0.1:2480",
		}
	}
	pause := func(delay fmt.Stringer) []string { return []string{tool, agent.RoleAfter, delay.String()} }

	first := s.mainContainer(images.Etcd, etcdPort, "/health", "/health", "/health")
	first.Command, first.VolumeMounts = member("first", etcdPort, 2380), tools
	if s.PreStop.Type == Sleep {
		first.Lifecycle.PreStop.Exec.Command = pause(s.PreStop.Duration)
	}
	second := corev1.Container{
		Name: "peer", Image: images.Etcd, ImagePullPolicy: corev1.PullNever, VolumeMounts: tools,
		Command: append(pause(s.WarmUp.AfterListen), member("second", 2479, 2480)...),
		// The first member needs its quorum for as long as it serves.
		Lifecycle: Hook{Type: Command, Command: pause(s.PreStop.Duration + peerOutlives)}.object(),
	}
	emptyDir := corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
	return corev1.PodSpec{
		InitContainers: []corev1.Container{{
			Name: "tools", Image: images.Target, ImagePullPolicy: corev1.PullNever, VolumeMounts: tools,
			Command: []string{agent.Path, agent.RoleInstall, tool},
		}},
		Containers: []corev1.Container{first, second},
		Volumes:    []corev1.Volume{{Name: "tools", VolumeSource: emptyDir}},
	}
}
