package observe

import (
	"net/netip"
	"reflect"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"kindsoak/internal/cluster"
	"kindsoak/results/history"
)

// watching returns an observer whose clock starts at Unix time 1000, with one running pod, "p".
func watching() (*Observer, *namespaceWatch, *corev1.Pod, *[]history.Event) {
	began := time.Now().Add(-time.Minute)
	zero := cluster.Reading{Asked: began, Node: time.Unix(1000, 0), Answered: began}
	o := &Observer{clock: cluster.NewClock(zero), containers: map[string]*container{}}
	var events []history.Event
	c := &namespaceWatch{
		observer: o, record: func(e history.Event) { events = append(events, e) },
		pods: map[string]*podState{}, byAddress: map[netip.Addr]string{},
	}
	o.cells = map[string]*namespaceWatch{"cell": c}
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "p"}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app"}}},
		Status: corev1.PodStatus{
			PodIP:             "10.244.1.7",
			ContainerStatuses: []corev1.ContainerStatus{{Name: "app", ContainerID: "containerd://abc"}},
		},
	}
	c.onPod(pod, false, 0)
	events = nil
	return o, c, pod, &events
}

func TestJournalLines(t *testing.T) {
	const (
		kubelet    = `1002.000005 kubelet[248]: I1225 04:49:28.267637     248 prober.go:120] `
		containerd = `1002.000005 containerd[198]: time="x" level=info `
	)
	for line, want := range map[string]history.Event{
		kubelet + `"Probe succeeded" probeType="Readiness" pod="cell/p" podUID=9d0e containerName="app"`: {
			Kind: history.Probed, Source: history.FromKubelet, Probe: history.Readiness, Passed: true,
		},
		kubelet + `"Probe failed" probeType="Liveness" pod="cell/p" podUID="c7" containerName="app" ` +
			`probeResult="failure" output="said pod=\"cell/q\""`: {
			Kind: history.Probed, Source: history.FromKubelet, Probe: history.Liveness, Detail: `said pod="cell/q"`,
		},
		kubelet + `"PreStop hook failed" err="no such file" pod="cell/p" containerName="app"`: {
			Kind: history.PreStopFailed, Source: history.FromKubelet, Detail: "no such file",
		},
		kubelet + `"Probe errored" err="exec: no shell" probeType="Liveness" pod="cell/p" containerName="app"`: {
			Kind: history.Probed, Source: history.FromKubelet, Probe: history.Liveness,
			Reason: history.ProbeErrored, Detail: "exec: no shell",
		},
		containerd + `msg="Stop container \"abc\" with signal window changed"`: {
			Kind: history.Signalled, Source: history.FromRuntime, Detail: "window changed",
		},
		containerd + `msg="Kill container \"abc\""`: {
			Kind: history.Killed, Source: history.FromRuntime,
		},
		kubelet + `"Running preStop hook" pod="another/p" containerName="app"`:          {},
		kubelet + `"Running preStop hook" pod="cell/kindsoak-load" containerName="app"`: {},
		"-- No entries --": {},
	} {
		o, _, _, events := watching()
		(&journal{observer: o}).onLine(line)
		var all []history.Event
		if want.Kind != "" {
			want.At, want.Pod, want.Container = 2_000_005, "p", "app"
			all = append(all, want)
		}
		if !reflect.DeepEqual(*events, all) {
			t.Errorf("%s:\n got %+v\nwant %+v", line, *events, all)
		}
	}
}

func TestAValueOfSeveralLinesIsReadInBothOfTheKubeletsForms(t *testing.T) {
	const start = `E1225 04:49:28.267637 248 k.go:1] "PreStop hook failed" `
	for _, lines := range [][]string{
		{start + `err="exited with 1:\npod=\"cell/q\" is down" pod="cell/p" containerName="app"`},
		{start + "err=<", "\texited with 1:", "\t" + `pod="cell/q" is down`, ` > pod="cell/p" containerName="app"`},
		// An entry that was cut short does not swallow the next.
		{start + "err=<", "\tlost", start + `err="exited with 1:\npod=\"cell/q\" is down" pod="cell/p" containerName="app"`},
	} {
		o, _, _, events := watching()
		j := &journal{observer: o}
		for _, line := range lines {
			j.onLine("1002.000005 kubelet[248]: " + line)
		}
		want := []history.Event{{
			At: 2_000_005, Kind: history.PreStopFailed, Source: history.FromKubelet, Pod: "p", Container: "app",
			Detail: "exited with 1:\n" + `pod="cell/q" is down`,
		}}
		if !reflect.DeepEqual(*events, want) {
			t.Errorf("%q: got %+v", lines, *events)
		}
	}
}

func TestAContainersLogIsJoinedIntoItsLines(t *testing.T) {
	const log = "2026-01-02T03:04:05Z stderr P panic: \n2026-01-02T03:04:05Z stderr F no cache\n" +
		"2026-01-02T03:04:06Z stdout F bye\n"
	if got := textOfLog(log); got != "panic: no cache\nbye\n" {
		t.Errorf("got %q", got)
	}
}

func TestOnlyAContainersOwnExitCountsAndMayPrecedeItsName(t *testing.T) {
	o, c, pod, events := watching()
	const at = "1970-01-01 00:16:41.5 +0000 UTC k8s.io /tasks/"
	o.onRuntimeLine(at + `start {"container_id":"def","pid":7}`)
	o.onRuntimeLine(at + `exit {"container_id":"def","id":"a-hook","exit_status":1}`)
	if len(*events) > 0 {
		t.Fatalf("got %+v", *events)
	}
	pod.Status.ContainerStatuses[0].ContainerID = "containerd://def"
	c.onPod(pod, true, 0)
	if c.Lingering() != "p" {
		t.Error("a running process of a pod that has gone was overlooked")
	}
	o.onRuntimeLine(at + `exit {"container_id":"def","id":"def","exit_status":137}`)
	var kinds []history.Kind
	for _, event := range *events {
		kinds = append(kinds, event.Kind)
	}
	last := (*events)[len(*events)-1]
	want := []history.Kind{history.Started, history.PodDeleted, history.PodGone, history.Exited}
	if !reflect.DeepEqual(kinds, want) || last.ExitCode != 137 || last.At != 1_500_000 || c.Lingering() != "" {
		t.Errorf("got %+v", *events)
	}
}

func TestPodsOfOneNameAreToldApart(t *testing.T) {
	o, c, pod, events := watching()
	c.subject.NamesRecur, c.latest = true, map[string]string{}
	for _, uid := range []types.UID{"first", "second"} {
		pod.UID = uid
		c.onPod(pod, false, 0)
	}
	(&journal{observer: o}).onLine(`1002.000005 kubelet[248]: I1225 04:49:28.267637 248 k.go:1] ` +
		`"Running preStop hook" pod="cell/p" podUID=first containerName="app"`)
	var pods []string
	for _, event := range *events {
		pods = append(pods, event.Pod)
	}
	if !reflect.DeepEqual(pods, []string{"p.first", "p.second", "p.first"}) || c.Named("p") != "p.second" {
		t.Errorf("got %+v", *events)
	}
}

func TestConnectionsAreTracedToPods(t *testing.T) {
	o, c, _, _ := watching()
	o.flows.onLine("[1005.42    ]\t    [NEW] tcp      6 120 SYN_SENT " +
		"src=10.244.0.5 dst=10.96.1.1 sport=1025 dport=80 " +
		"[UNREPLIED] src=10.244.1.7 dst=10.244.0.5 sport=8080 dport=1025")
	from, to := netip.MustParseAddrPort("10.244.0.5:1025"), netip.MustParseAddrPort("10.96.1.1:80")
	if pod, _ := c.PodBehind(from, to, time.Unix(1005, 0)); pod != "p" {
		t.Errorf("got %q", pod)
	}
	if pod, found := c.PodBehind(from, to, time.Unix(2000, 0)); found {
		t.Errorf("a later use of the port was traced to %q", pod)
	}
}
