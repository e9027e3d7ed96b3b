package observe

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"kindsoak/internal/agent/watcher"
	"kindsoak/results/history"
)

// releaseWatch is what a namespaceWatch knows of the releases. It learns all of it from the cluster, so that it need not
// know which tool makes them.
type releaseWatch struct {
	// expected is the release of any revision that is seen for the first time. It is empty if there is only one.
	expected  history.Release
	revisions map[string]history.Release
	// ended has each Job that exists, and jobsStarted counts all that there have been.
	ended       map[types.UID]bool
	jobsStarted int
	// running has those that have started since expected was set, and have not ended.
	running map[types.UID]bool
	// holdJob, if set, is called before a Job's pod is created.
	holdJob func(job string)
	// replicas has the last number that was recorded for each kind of event and object.
	replicas map[history.Kind]map[string]int
	// callers has the address of each of the frontend's pods.
	callers map[types.UID]netip.Addr
}

func newReleaseWatch() releaseWatch {
	return releaseWatch{
		expected: history.Old, revisions: map[string]history.Release{}, ended: map[types.UID]bool{}, running: map[types.UID]bool{},
		replicas: map[history.Kind]map[string]int{history.Scaled: {}, history.Autoscaled: {}}, callers: map[types.UID]netip.Addr{},
	}
}

// watchRelease follows what a release does beside replacing the subject's pods.
func (c *namespaceWatch) watchRelease(ctx context.Context) error {
	client, namespace := c.observer.cluster.Client, c.subject.Namespace
	err := errors.Join(
		watchAPI(ctx, c, client.BatchV1().Jobs(namespace), "", c.onJob),
		watchAPI(ctx, c, client.CoreV1().Pods(namespace), "", c.onAnyPod),
		watchAPI(ctx, c, client.AppsV1().Deployments(namespace), "", c.onDeployment),
		watchAPI(ctx, c, client.AppsV1().StatefulSets(namespace), "", c.onStatefulSet),
		watchAPI(ctx, c, client.AutoscalingV1().HorizontalPodAutoscalers(namespace), "", c.onAutoscaler),
	)
	if err != nil || c.subject.Callers == "" {
		return err
	}
	return watchAPI(ctx, c, client.CoreV1().Pods(metav1.NamespaceAll), c.subject.Callers, c.onCaller)
}

// releaseOf goes by the hash of the pod's template, so a pod that replaces an old one in mid-upgrade is old too.
func (r *releaseWatch) releaseOf(pod *corev1.Pod) history.Release {
	if r.expected == "" {
		return ""
	}
	revision := cmp.Or(pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey], pod.Labels[appsv1.ControllerRevisionHashLabelKey])
	r.revisions[revision] = cmp.Or(r.revisions[revision], r.expected)
	return r.revisions[revision]
}

func (c *namespaceWatch) onJob(job *batchv1.Job, gone bool, at history.Micros) {
	if owner := metav1.GetControllerOf(job); owner != nil && owner.Kind == "CronJob" || ptr.Deref(job.Spec.Suspend, false) {
		return
	}
	holds := func(kind batchv1.JobConditionType) bool {
		return slices.ContainsFunc(job.Status.Conditions, func(condition batchv1.JobCondition) bool {
			return condition.Type == kind && condition.Status == corev1.ConditionTrue
		})
	}
	c.onRun(run{job.UID, "Job/" + job.Name, holds(batchv1.JobComplete), holds(batchv1.JobFailed)}, gone, at)
}

// onAnyPod looks for a hook that is a Pod.
func (c *namespaceWatch) onAnyPod(pod *corev1.Pod, gone bool, at history.Micros) {
	if _, ofJob := pod.Labels[watcher.JobLabel]; !ofJob && len(pod.OwnerReferences) == 0 && pod.Spec.RestartPolicy != corev1.RestartPolicyAlways {
		phase := pod.Status.Phase
		c.onRun(run{pod.UID, "Pod/" + pod.Name, phase == corev1.PodSucceeded, phase == corev1.PodFailed}, gone, at)
	}
}

// run is the state of something that runs once.
type run struct {
	uid               types.UID
	object            string
	succeeded, failed bool
}

func (c *namespaceWatch) onRun(r run, gone bool, at history.Micros) {
	ended, known := c.release.ended[r.uid]
	if !known {
		c.release.jobsStarted++
		c.release.running[r.uid] = true
		c.record(history.Event{At: at, Kind: history.JobStarted, Source: history.FromAPI, Object: r.object})
	}
	over := r.succeeded || r.failed || gone
	if over && !ended {
		delete(c.release.running, r.uid)
		c.record(history.Event{At: at, Kind: history.JobEnded, Source: history.FromAPI, Object: r.object, Passed: r.succeeded})
	}
	if c.release.ended[r.uid] = over; gone {
		delete(c.release.ended, r.uid)
	}
}

func (c *namespaceWatch) onDeployment(d *appsv1.Deployment, gone bool, at history.Micros) {
	c.onReplicas(history.Scaled, "Deployment/"+d.Name, d.Spec.Replicas, gone, at)
}

func (c *namespaceWatch) onStatefulSet(s *appsv1.StatefulSet, gone bool, at history.Micros) {
	c.onReplicas(history.Scaled, "StatefulSet/"+s.Name, s.Spec.Replicas, gone, at)
}

func (c *namespaceWatch) onAutoscaler(a *autoscalingv1.HorizontalPodAutoscaler, gone bool, at history.Micros) {
	target := a.Spec.ScaleTargetRef
	c.onReplicas(history.Autoscaled, target.Kind+"/"+target.Name, a.Spec.MinReplicas, gone, at)
}

func (c *namespaceWatch) onReplicas(kind history.Kind, object string, written *int32, gone bool, at history.Micros) {
	replicas := int(ptr.Deref(written, 1))
	if gone {
		replicas = 0
	}
	if last := c.release.replicas[kind]; last[object] != replicas {
		last[object] = replicas
		c.record(history.Event{At: at, Kind: kind, Source: history.FromAPI, Object: object, Replicas: replicas})
	}
}

func (c *namespaceWatch) onCaller(pod *corev1.Pod, gone bool, _ history.Micros) {
	if address, err := netip.ParseAddr(pod.Status.PodIP); err == nil {
		c.release.callers[pod.UID] = address
	}
	if gone {
		delete(c.release.callers, pod.UID)
	}
}

// isCaller reports whether an address is that of a pod which the frontend has now.
func (c *namespaceWatch) isCaller(address netip.Addr) bool {
	c.observer.mu.Lock()
	defer c.observer.mu.Unlock()
	for _, caller := range c.release.callers {
		if caller == address {
			return true
		}
	}
	return false
}

func (c *namespaceWatch) ExpectRelease(release history.Release) {
	c.observer.mu.Lock()
	defer c.observer.mu.Unlock()
	c.release.expected = release
	clear(c.release.running)
}

func (c *namespaceWatch) ReadyPods() map[string]history.Release {
	c.observer.mu.Lock()
	defer c.observer.mu.Unlock()
	ready := map[string]history.Release{}
	for name, pod := range c.pods {
		if pod.ready && !pod.deleted {
			ready[name] = pod.release
		}
	}
	return ready
}

func (c *namespaceWatch) JobsStarted() int {
	c.observer.mu.Lock()
	defer c.observer.mu.Unlock()
	return c.release.jobsStarted
}

func (c *namespaceWatch) JobIsRunning() bool {
	c.observer.mu.Lock()
	defer c.observer.mu.Unlock()
	return len(c.release.running) > 0
}

func (c *namespaceWatch) HoldJobs(hold func(job string)) {
	c.observer.mu.Lock()
	defer c.observer.mu.Unlock()
	c.release.holdJob = hold
}
