// Package history is the stored form of a run: everything that was observed in
// each cell, on one clock. docs/formats.md describes the files.
package history

import (
	"cmp"
	"fmt"
	"time"
)

// Micros is a length of time in microseconds, or an instant counted from Header.Start.
type Micros int64

// Common lengths of time.
const (
	Millisecond Micros = 1000
	Second             = 1000 * Millisecond
)

// MicrosOf converts a duration.
func MicrosOf(d time.Duration) Micros { return Micros(d.Microseconds()) }

// Duration converts to a duration.
func (m Micros) Duration() time.Duration { return time.Duration(m) * time.Microsecond }

// Seconds converts to seconds.
func (m Micros) Seconds() float64 { return float64(m) / float64(Second) }

// String rounds to what a reader needs: "640 ms", "10.4 s".
func (m Micros) String() string {
	if m > -Second && m < Second {
		return fmt.Sprintf("%d ms", m/Millisecond)
	}
	return fmt.Sprintf("%.1f s", m.Seconds())
}

// Route is the way by which load reaches the pods.
type Route string

// The routes.
const (
	Service      Route = "service"
	Router       Route = "router"
	LoadBalancer Route = "load-balancer"
	Ingress      Route = "ingress"
	Gateway      Route = "gateway"
)

// Incarnation names one of the pods that a StatefulSet gives the same name.
func Incarnation(name, uid string) string { return name + "." + uid[:min(len(uid), 8)] }

// CellID names one cell.
type CellID struct {
	Kubernetes string `json:"kubernetes"`
	Workload   string `json:"workload"`
	Route      Route  `json:"route"`
}

// String returns the form "v1.34.3/no-prestop/service".
func (id CellID) String() string {
	return fmt.Sprintf("%s/%s/%s", id.Kubernetes, id.Workload, id.Route)
}

// Header is the first record of a history.
type Header struct {
	FormatVersion int `json:"formatVersion"`
	CellID
	// Start is the zero of the history's clock, as the nodes tell the time.
	Start      time.Time   `json:"start"`
	Conditions Conditions  `json:"conditions"`
	Expect     Expectation `json:"expect"`
	// RouteLag is the longest that the route is set up to take to follow a change of endpoints.
	RouteLag Micros `json:"routeLag"`
	// PublishedLag is set if the user's real route is slower than the stand-in that load went through.
	PublishedLag *PublishedLag `json:"publishedLag,omitempty"`
	// Evidence lists what the run recorded. A check that needs anything else reports "not tested".
	Evidence []Evidence `json:"evidence"`
	// Streams are the modes in which load was sent, and Traits what the analysis needs to know of the route.
	Streams []Mode `json:"streams"`
	Traits  Traits `json:"traits"`
	// Journey is set if the load was made of journeys.
	Journey *Journey `json:"journey,omitempty"`
	// Application names what was under test, where that is more than the cell's Workload says.
	Application string `json:"application,omitempty"`
	// NotTested says what was asked for, or is in the manifests, and was left out.
	NotTested []string `json:"notTested,omitempty"`
	// OwnRoute is set if the manifests lead to the application by a route that load did not take.
	OwnRoute Route `json:"ownRoute,omitempty"`
	// Manifests is nil for a built-in workload.
	Manifests *Manifests `json:"manifests,omitempty"`
	// NoRollback is set if each upgrade was left in place.
	NoRollback bool `json:"noRollback,omitempty"`
	// Repeats is set if a fault that the machine disturbed was repeated.
	Repeats bool `json:"repeats,omitempty"`
	// ReplaysWarn is set if requests that clients replayed unnoticed are a warning, and not only a note.
	ReplaysWarn bool `json:"replaysWarn,omitempty"`
}

// PublishedLag is how long a route that was not measured takes to stop sending to a deleted pod.
type PublishedLag struct {
	Lag Micros `json:"lag"`
	// Route names it, such as "AWS ALB".
	Route string `json:"route"`
	// Source is where the figure is published, or RouteLagFlag.
	Source string `json:"source"`
}

// RouteLagFlag is the Source of a lag that the user gave.
const RouteLagFlag = "--route-lag"

// Name is the route's name in a sentence.
func (p PublishedLag) Name() string { return cmp.Or(p.Route, "your route") }

// Origin says whose figure it is.
func (p PublishedLag) Origin() string {
	if p.Source == RouteLagFlag {
		return "your own figure, from " + RouteLagFlag
	}
	return "a published figure, from " + p.Source
}

// Traits are the ways in which routes differ for the analysis.
type Traits struct {
	// Title names the route in a sentence.
	Title string `json:"title"`
	// PerRequest is set for a proxy that reads requests. It picks a pod for each, and answers for one that is gone.
	PerRequest bool `json:"perRequest,omitempty"`
	// Reloads is set if it closes its clients' connections when its pods change.
	Reloads bool `json:"reloads,omitempty"`
	// Pools is set if it keeps connections to the pods, so that an answer does not show that a pod still accepts.
	Pools bool `json:"pools,omitempty"`
	// ViaFrontend is set if load goes to a frontend, which calls the pods. No request then names its pod.
	ViaFrontend bool `json:"indirect,omitempty"`
	// Worker is set if no Service leads to the pods. Any load then goes to a frontend.
	Worker bool `json:"worker,omitempty"`
	// NodeLag is the part of Header.RouteLag that applies only to a pod whose node the route then drops.
	NodeLag Micros `json:"nodeLag,omitempty"`
}

// Conditions are the circumstances that move a cell's figures, apart from the workload's own behaviour.
type Conditions struct {
	Rate    int    `json:"rate"`
	Method  string `json:"method"`
	Path    string `json:"path"`
	Timeout string `json:"timeout"`
	// Body is the BodyCondition of the requests. It is empty where that was not recorded, as in format 1.
	Body          string `json:"body,omitempty"`
	Protocol      string `json:"protocol,omitempty"`
	ProxyMode     string `json:"kubeProxyMode"`
	MinSyncPeriod string `json:"minSyncPeriod"`
	FeatureGates  string `json:"featureGates,omitempty"`
	RouteSettings string `json:"routeSettings,omitempty"`
	Workers       int    `json:"workers"`
	Replicas      int    `json:"replicas"`
	CellsSharing  int    `json:"cellsSharing"`
	FaultMix      string `json:"faultMix"`
	FaultGap      string `json:"faultGap"`
	FaultSpacing  string `json:"faultSpacing,omitempty"`
	// DrainGrace is a duration, or "pod" for each pod's own. It is empty where that was not recorded, as in format 1.
	DrainGrace string `json:"drainGrace,omitempty"`
	CPUs       int    `json:"cpus"`
	// Architecture and Cgroup, the version of cgroups, are Docker's. They are empty where they were not recorded.
	Architecture string `json:"architecture,omitempty"`
	Cgroup       string `json:"cgroup,omitempty"`
	// CPUModel is the harness's processor. It is empty where it was not recorded.
	CPUModel string `json:"cpuModel,omitempty"`
	// CrowdedBy is the number of clusters that ran at once, if that was more than the machine has room for.
	CrowdedBy int    `json:"crowdedBy,omitempty"`
	NodeImage string `json:"nodeImage"`
	// UpgradeTo is set if the faults include an upgrade.
	UpgradeTo string `json:"upgradeTo,omitempty"`
}

// NoProtocol is the Protocol of a cell without load: that of a worker which nothing feeds.
const NoProtocol = "none"

// Unloaded reports whether no load was sent.
func (c Conditions) Unloaded() bool { return c.Protocol == NoProtocol }

// Loss says whether a cell is expected to lose requests.
type Loss string

// The expectations of loss.
const (
	LossNone Loss = "none"
	LossSome Loss = "some"
	LossAny  Loss = "any"
)

// FindingID names a cause, such as "stopped-while-routed".
type FindingID string

// Expectation is what a suite asks of a cell.
type Expectation struct {
	Loss Loss `json:"loss"`
	// Findings must all be made.
	Findings []FindingID `json:"findings,omitempty"`
	// Allow lists the other error-level findings that may be made.
	Allow []FindingID `json:"allow,omitempty"`
	// LossPerFault, if set, is how much traffic each fault may cost in each mode: failed requests divided by the rate.
	LossPerFault Micros `json:"lossPerFault,omitempty"`
	// MaxLatency, if set, is the longest that a request may take.
	MaxLatency Micros `json:"maxLatency,omitempty"`
	// Answer is what each answer was held to.
	Answer Answer `json:"answer,omitzero"`
	// Strict is set if a warning fails too.
	Strict bool `json:"strict,omitempty"`
}

// Health is one second of the machine's and the generator's state.
type Health struct {
	At Micros `json:"at"`
	// BusyPercent is the share of the machine's CPU time that was not idle.
	BusyPercent int `json:"busyPercent"`
}

// End is the last record of a history whose cell was not killed.
type End struct {
	At Micros `json:"at"`
	// Planned is the number of requests that were due in each mode.
	Planned map[Mode]int64 `json:"planned,omitempty"`
	// Skipped is the reason for which the cell was not run.
	Skipped string `json:"skipped,omitempty"`
}
