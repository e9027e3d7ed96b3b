package workloads_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"kindsoak/workloads"
)

func with(change func(*workloads.Spec)) workloads.Spec {
	spec := workloads.Default()
	change(&spec)
	return spec
}

func podOf(spec workloads.Spec) corev1.PodSpec {
	return spec.Objects(workloads.Images{Target: "target", HAProxy: "haproxy"}).Deployment.Spec.Template.Spec
}

func hooked(hook workloads.Hook) workloads.Spec {
	return with(func(s *workloads.Spec) { s.PreStop = hook })
}

func TestHooks(t *testing.T) {
	hookOf := func(hook workloads.Hook) *corev1.LifecycleHandler {
		return podOf(hooked(hook)).Containers[0].Lifecycle.PreStop
	}
	sleep := workloads.Hook{Type: workloads.Sleep, Duration: 2500 * time.Millisecond}
	if got := hookOf(sleep).Exec.Command; !slices.Equal(got, []string{"sleep", "2.5"}) {
		t.Errorf("sleep: got %q", got)
	}
	// A wrong command is what some suites are there to measure.
	wrong := workloads.Hook{Type: workloads.Command, Command: []string{"sleep 31;"}}
	if got := hookOf(wrong).Exec.Command; !slices.Equal(got, []string{"sleep 31;"}) {
		t.Errorf("command: got %q", got)
	}
	if got := hookOf(workloads.Hook{Type: workloads.NativeSleep, Duration: 3 * time.Second}).Sleep.Seconds; got != 3 {
		t.Errorf("native sleep: got %d", got)
	}
	httpGet := workloads.Hook{Type: workloads.HTTPGet, Duration: time.Second}
	if got := hookOf(httpGet).HTTPGet.Path; !strings.HasSuffix(got, "for=1s") {
		t.Errorf("httpGet: got %q", got)
	}
	if got := podOf(workloads.Default()).Containers[0].Lifecycle; got != nil {
		t.Errorf("no hook: got %v", got)
	}
}

func TestASidecarTakesOverTheServicesPort(t *testing.T) {
	plain := podOf(with(func(s *workloads.Spec) { s.Sidecar.Type = workloads.PlainSidecar }))
	native := podOf(with(func(s *workloads.Spec) { s.Sidecar.Type = workloads.NativeSidecar }))
	if len(plain.Containers[0].Ports)+len(native.Containers[0].Ports) != 0 ||
		len(plain.Containers[1].Ports) != 1 || len(native.InitContainers[0].Ports) != 1 {
		t.Errorf("plain: %v\nnative: %v", plain, native)
	}
	if *native.InitContainers[0].RestartPolicy != corev1.ContainerRestartPolicyAlways {
		t.Error("the native sidecar is an ordinary init container")
	}
}

func TestUnsupported(t *testing.T) {
	sleep := hooked(workloads.Hook{Type: workloads.NativeSleep, Duration: time.Second})
	zero := hooked(workloads.Hook{Type: workloads.NativeSleep})
	sidecar := with(func(s *workloads.Spec) { s.Sidecar.Type = workloads.NativeSidecar })
	for _, c := range []struct {
		spec  workloads.Spec
		minor int
		gates map[string]bool
		want  string
	}{
		{workloads.Default(), 21, nil, ""},
		{sleep, 29, nil, "1.30"},
		{sleep, 30, nil, ""},
		{sleep, 29, map[string]bool{"PodLifecycleSleepAction": true}, ""},
		{zero, 32, nil, "1.33"},
		{sidecar, 28, nil, "1.29"},
		{sidecar, 29, nil, ""},
	} {
		if got := c.spec.Unsupported(c.minor, c.gates); (got == "") != (c.want == "") || !strings.Contains(got, c.want) {
			t.Errorf("1.%d with %v: got %q, want %q", c.minor, c.gates, got, c.want)
		}
	}
}

func TestCreateNoticesADroppedSetting(t *testing.T) {
	client := fake.NewClientset()
	client.PrependReactor("create", "deployments", func(action clienttesting.Action) (bool, runtime.Object, error) {
		stored := action.(clienttesting.CreateAction).GetObject().DeepCopyObject().(*appsv1.Deployment)
		stored.Spec.Template.Spec.Containers[0].Lifecycle.PreStop.Sleep = nil
		return true, stored, nil
	})
	spec := hooked(workloads.Hook{Type: workloads.NativeSleep, Duration: time.Second})
	objects := spec.Objects(workloads.Images{Target: "target"})
	if err := objects.Create(t.Context(), client, "n"); !errors.Is(err, workloads.ErrSettingDropped) {
		t.Errorf("got %v", err)
	}
}
