package measure

import (
	"kindsoak/internal/finding"
	"kindsoak/results/history"
	"kindsoak/results/internal/lifecycle"
)

// Verdict is the judgement of a cell or a run.
type Verdict string

// The verdicts. Invalid means that the measurement itself was broken. Only a cell can be Skipped.
const (
	Pass    Verdict = "pass"
	Fail    Verdict = "fail"
	Invalid Verdict = "invalid"
	Skipped Verdict = "skipped"
)

// Cell is the judgement of one version, workload and route.
type Cell struct {
	history.CellID
	// Application names what was under test, where that is more than Workload says.
	Application string  `json:"application,omitempty"`
	Verdict     Verdict `json:"verdict"`
	// Reasons explain any verdict but Pass.
	Reasons []string `json:"reasons,omitempty"`
	// Incomplete is set if the cell was interrupted, killed or never reached.
	Incomplete bool `json:"incomplete,omitempty"`
	// Broken is set if the measurement cannot be trusted. The verdict is then Invalid, unless a finding is Certain.
	Broken bool                      `json:"broken,omitempty"`
	Faults map[history.FaultKind]int `json:"faults"`
	Counts
	// FailedDisturbed counts the failed requests in disturbed faults that were repeated. The verdict leaves them out.
	FailedDisturbed int64 `json:"failedDisturbed,omitempty"`
	// Unattributed counts the failed requests that no finding explains.
	Unattributed   int64        `json:"unattributed"`
	UnattributedBy *Unexplained `json:"unattributedBy,omitempty"`
	Findings       []Finding    `json:"findings"`
	// AllowedLoss is the traffic that each fault may cost, if that was stated.
	AllowedLoss Seconds `json:"allowedLossSeconds,omitempty"`
	// FailedAccepted counts the failed requests that this or an accepted finding lets pass.
	FailedAccepted int64 `json:"failedAccepted,omitempty"`
	// Place is where the user's own workload is written, and Warnings are about those manifests.
	Place    *history.Place    `json:"place,omitempty"`
	Warnings []history.Warning `json:"warnings,omitempty"`
	// Strict is set if a warning fails too.
	Strict bool `json:"strict,omitempty"`

	Modes    map[history.Mode]Traffic `json:"modes"`
	PerFault []Fault                  `json:"perFault"`
	// Phases are set if the faults were upgrades. NoRollback is set if those were not rolled back.
	Phases     []Phase `json:"phases,omitempty"`
	NoRollback bool    `json:"noRollback,omitempty"`
	// Drift is set for a cell of ten minutes or more.
	Drift []Period `json:"drift,omitempty"`
	// Margin is nil if no pod was seen to stop.
	Margin *Margin `json:"margin,omitempty"`
	// PublishedLag is set if margins were also held against the lag of a route that was not measured.
	PublishedLag *history.PublishedLag `json:"publishedLag,omitempty"`
	Answers      Answers               `json:"answers,omitzero"`
	// Latency is nil if no request succeeded.
	Latency *Latency `json:"latency,omitempty"`
	// Streams is nil unless the load held long-lived streams.
	Streams *Streams `json:"streams,omitempty"`
	// Steps is nil unless the load was made of journeys, and Ledger unless their writes were looked up.
	Steps  []Step  `json:"steps,omitempty"`
	Ledger *Ledger `json:"ledger,omitempty"`
	// Worker is nil for a workload behind a Service.
	Worker *Worker `json:"worker,omitempty"`
	// ReadinessLosses is how often a pod stopped being Ready under load, although no one had deleted it.
	ReadinessLosses int `json:"readinessLapses,omitempty"`
	// OwnRoute is set if the manifests lead to the application by a route that load did not take.
	OwnRoute history.Route `json:"ownRoute,omitempty"`
	// NotTested says what the verdict does not cover.
	NotTested []string `json:"notTested"`
	// BlockedEgress lists the destinations outside the cluster that the application tried, and was not allowed, to reach.
	BlockedEgress []string           `json:"blockedEgress,omitempty"`
	Routing       Routing            `json:"routing"`
	Health        Health             `json:"health"`
	Conditions    history.Conditions `json:"conditions"`

	// Ages is for a run that decides whether to go on.
	Ages Ages `json:"-"`
	// History is the file that the cell was read from, if it has one.
	History string `json:"-"`
}

// Counts are numbers of requests.
type Counts struct {
	Requests int64 `json:"requests"`
	Failed   int64 `json:"failed"`
	// Replayed counts those that the HTTP client repeated silently.
	Replayed int64 `json:"replayed"`
}

// Answers tells what was checked of them beyond a status below 400.
type Answers struct {
	history.Answer
	// Redirects and Assets count the requests that followed from an answer.
	Redirects int64 `json:"redirects,omitempty"`
	Assets    int64 `json:"assets,omitempty"`
}

// Seconds is a length of time.
type Seconds float64

// Traffic sums up one connection mode.
type Traffic struct {
	Counts
	ErrorRate float64 `json:"errorRate"`
	// LostPerFault is the failed requests, divided by the rate and by the number of faults.
	LostPerFault Seconds `json:"lostPerFaultSeconds"`
	// LongestOutage is the longest stretch in which failures followed closely on each other.
	LongestOutage Seconds `json:"longestOutageSeconds"`
	// Outcomes counts the failed requests, under names such as "refused" and "http-503".
	Outcomes   map[string]int64 `json:"outcomes"`
	LatencyP50 Seconds          `json:"latencyP50Seconds"`
	LatencyP99 Seconds          `json:"latencyP99Seconds"`
}

// Fault holds the figures of one fault, the unit of statistics. A time is nil if it does not apply.
type Fault struct {
	Kind   history.FaultKind      `json:"kind"`
	Failed map[history.Mode]int64 `json:"failed"`
	// Pods counts those that it stopped.
	Pods int `json:"pods"`
	// Terminate is the longest that a pod took from its deletion to the exit of its last process.
	Terminate *Seconds `json:"terminateSeconds,omitempty"`
	// Drain is from the cordon until the pods had left the node.
	Drain *Seconds `json:"drainSeconds,omitempty"`
	// Settle is from the fault's start until the workload was whole again.
	Settle *Seconds `json:"settleSeconds,omitempty"`
	// InRoute is for how long requests still went to a pod after the fault had killed its process or its node.
	InRoute *Seconds `json:"inRouteSeconds,omitempty"`
	// Latency is the 99th percentile of its good requests, without those that a strained machine or an outage held up.
	Latency *Seconds `json:"latencySeconds,omitempty"`
	// Disturbed is set if the generator paused, the clock jumped or the machine was starved during the fault.
	Disturbed bool `json:"disturbed,omitempty"`

	// Timing is the one that was asked for. Missed is set if that was the worst, and no pod's stop hit it.
	Timing history.Timing `json:"timing"`
	Missed bool           `json:"missed,omitempty"`
	// Margin is the least of its Stops'.
	Margin *Seconds `json:"marginSeconds,omitempty"`
	Stops  []Stop   `json:"stops,omitempty"`
}

// Stop is how close one pod came to losing requests when a fault stopped it.
type Stop struct {
	// Lag is from the pod's deletion until the route stopped sending to it.
	Lag Seconds `json:"lagSeconds"`
	// Margin is for how long it could still serve after that. It is negative if the pod stopped too soon.
	Margin Seconds `json:"marginSeconds"`
	// NodeDelay is the part of Margin that is due to the node being slow to stop the pod. Older baselines lack it.
	NodeDelay *Seconds `json:"nodeDelaySeconds,omitempty"`
	// Worst is set if the route lagged about as long as it can.
	Worst bool `json:"worst,omitempty"`
	// Bound is set if one of the two moments could not be observed. The true margin is then at most Margin.
	Bound bool `json:"bound,omitempty"`
}

// Margin sums up a cell's Stops. Where some were aimed and hit the worst timing, Median is of those alone.
type Margin struct {
	Least  Seconds `json:"leastSeconds"`
	Median Seconds `json:"medianSeconds"`
	// Bound is as in Stop, for the least.
	Bound bool `json:"bound,omitempty"`
	// Published is the shortest time that a pod served after its deletion, minus the cell's PublishedLag.
	Published *Seconds `json:"publishedSeconds,omitempty"`
}

// Routing tells how slowly the route removed the pods that faults stopped. Both times are the longest seen.
type Routing struct {
	// Lag is from a pod's deletion to the last request that the route chose it for.
	Lag Seconds `json:"lagSeconds"`
	// Shortfall is for how long the route went on choosing a pod that no longer accepted.
	Shortfall Seconds `json:"shortfallSeconds"`
}

// Health tells how well the measurement itself went.
type Health struct {
	// LagP99 and LagMax are how much later than planned requests were sent.
	LagP99 Seconds `json:"lagP99Seconds"`
	LagMax Seconds `json:"lagMaxSeconds"`
	// BusyPercent is the machine's mean use of CPU.
	BusyPercent int `json:"busyPercent"`
	// Saturated is the longest stretch in which the machine had no CPU to spare.
	Saturated Seconds `json:"saturatedSeconds"`
}

// Finding is a named cause.
type Finding struct {
	ID    history.FindingID `json:"id"`
	Level finding.Level     `json:"level"`
	// Unavoidable is set if no manifest could have prevented its loss, which no expectation then counts.
	Unavoidable bool `json:"unavoidable,omitempty"`
	// Failed counts the requests that it explains.
	Failed int64 `json:"failed"`
	// Faults are the numbers, from 1, of those in which it was found.
	Faults []int `json:"faults"`
	// ErrorFaults counts those of them in which it was an error, other than by a negative margin alone.
	ErrorFaults int `json:"errorFaults"`
	// Evidence holds the costliest occurrences.
	Evidence []Evidence `json:"evidence"`
	// Remedy is the text of all the Remedies.
	Remedy   string           `json:"remedy"`
	Remedies []finding.Remedy `json:"remedies"`
	// Place is the line of the user's manifests that it is about.
	Place *history.Place `json:"place,omitempty"`
	// Accepted is why it does not count towards the verdict, if the user has said so.
	Accepted string `json:"accepted,omitempty"`

	// ErrorWithoutLoss is set if it would be an error even if no request had failed, so --allow-loss does not cover it.
	ErrorWithoutLoss bool `json:"-"`
	// ProjectedLoss is the most traffic that one fault would lose to negative margins that no request met.
	ProjectedLoss Seconds `json:"-"`
	// Certain is set if it holds even where the measurement was broken.
	Certain bool `json:"-"`
}

// Evidence is one occurrence of a finding.
type Evidence struct {
	Fault int    `json:"fault"`
	Pod   string `json:"pod,omitempty"`
	Text  string `json:"text"`
	// Release is the pod's release, and Phase the first failed request's phase, where the faults were upgrades.
	Release history.Release `json:"release,omitempty"`
	Phase   lifecycle.Phase `json:"phase,omitempty"`
}

// Terminate returns the mean of the faults' times to terminate, or nil if no pod was stopped.
func (c Cell) Terminate() *Seconds { return c.mean(func(f Fault) *Seconds { return f.Terminate }) }

// Drain returns the mean time of the drains, or nil if there was none.
func (c Cell) Drain() *Seconds { return c.mean(func(f Fault) *Seconds { return f.Drain }) }

// Settle returns the mean time to settle, or nil if no fault settled.
func (c Cell) Settle() *Seconds { return c.mean(func(f Fault) *Seconds { return f.Settle }) }

// InRoute returns the mean time for which dead pods still got requests, or nil if none did.
func (c Cell) InRoute() *Seconds { return c.mean(func(f Fault) *Seconds { return f.InRoute }) }

func (c Cell) mean(of func(Fault) *Seconds) *Seconds {
	var sum, count Seconds
	for _, fault := range c.PerFault {
		if length := of(fault); length != nil {
			sum, count = sum+*length, count+1
		}
	}
	if count == 0 {
		return nil
	}
	return new(sum / count)
}

// SecondsOf converts a length of time.
func SecondsOf(length history.Micros) Seconds { return Seconds(length.Seconds()) }
