package cluster

import (
	"context"
	"net/netip"
	"time"

	corev1 "k8s.io/api/core/v1"

	"kindsoak/chaos"
	"kindsoak/results/history"
)

// Observer turns what a cluster shows into events on one clock.
type Observer interface {
	Clock() *Clock
	// Watch records what happens to a subject that has yet to be created. fail is called if events may have been lost.
	// Neither function may call the observer.
	Watch(ctx context.Context, subject Subject, record func(history.Event), fail func(error)) (Watch, error)
	// FollowLog passes on what a container on the control plane prints.
	FollowLog(pod *corev1.Pod, container string, onLine func(at time.Time, text string))
	// Connections signals each time the control plane connects to a worker's address, if NodePorts are tracked.
	Connections(to netip.AddrPort) *Pulse
	// Machines acts on the cluster's nodes. What is done through it counts neither as damage nor as lost events.
	Machines() chaos.Machines
}

// Subject is what a cell watches: a Service and the pods behind it.
type Subject struct {
	Namespace, Service, Selector string
	// Ports has the name of the Service's port that load goes to, in each release.
	Ports []string
	// NamesRecur is set if a pod's replacement has its name.
	NamesRecur bool
	// TestsRelease asks for history.ReleaseEvents. The first pods are those of the old release.
	TestsRelease bool
	// Callers, if set, selects the pods of a frontend that a release may replace.
	Callers string
	// Scrub, if set, hides secrets in text that comes from the application.
	Scrub func(string) string
}

// Watch is an Observer's view of one Subject.
type Watch interface {
	// Named returns the history's name for the pod that now has the given name.
	Named(name string) string
	// Record adds an event from another source, with a timestamp from a node.
	Record(at time.Time, event history.Event)
	// LastChange returns when the Service's endpoints last changed.
	LastChange() history.Micros
	// Lingering returns a deleted pod that still has a process, or "".
	Lingering() string
	// PodBehind returns the pod to which a node's kernel sent a connection that was opened at about the given time.
	PodBehind(from, to netip.AddrPort, opened time.Time) (string, bool)
	// PodAt returns the pod that last had an address, or "".
	PodAt(address netip.Addr) string
	// FollowCalls starts recording the connections that the callers, which are on one worker, open to the pods.
	FollowCalls(node string, callers []netip.Addr)
	// LastCalled returns the pod that the latest of those connections went to, or "".
	LastCalled() string
	// FollowSyncs starts recording when a node's kube-proxy installs its rules.
	FollowSyncs(node string) Syncs
	// HoldDeletions delays each deletion of one of the pods by a controller until hold returns, for up to 30 s.
	HoldDeletions(ctx context.Context, hold func(node string)) error

	// The rest is for a Subject with TestsRelease set.

	// ExpectRelease says whose pods those are that have a template which has not been seen before.
	ExpectRelease(release history.Release)
	// ReadyPods returns the release of each pod that is ready and has not been deleted.
	ReadyPods() map[string]history.Release
	// JobsStarted counts the Jobs and hooks that have run in the namespace, but for those of CronJobs.
	JobsStarted() int
	// JobIsRunning reports whether one of those that started after the last ExpectRelease has yet to end.
	JobIsRunning() bool
	// HoldJobs delays the creation of each pod of a Job until hold returns, for up to 30 s. It must come before
	// HoldDeletions, with which it takes effect.
	HoldJobs(hold func(job string))
}

// Syncs are the syncs of one kube-proxy.
type Syncs interface {
	// Last is as in Pulse.
	Last() (time.Time, <-chan struct{})
	// Hurry polls quickly, so that each sync is reported at once, until relax is called.
	Hurry() (relax func())
}
