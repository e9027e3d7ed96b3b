package finding

// The catalogue. Reports list findings in this order, and a failed request goes to the first one that explains it, so
// put a narrow explanation before a broad one. docs/findings.md has a section for each.
var (
	NodeLost = define(Entry{
		ID: "node-lost", Level: Warning, Unavoidable: true,
		Title: "a dead node's pods get requests until that is noticed",
		Remedy: "no manifest prevents this: a dead node's pods stay in the endpoints until the control plane misses " +
			"its heartbeats. A lower --node-monitor-grace-period of kube-controller-manager shortens that time. " +
			"Clients or a proxy that retry, or that check the pods' health themselves, hide the loss, and " +
			"spreading over more nodes lowers its share",
	})
	KilledWhileRouted = define(Entry{
		ID: "killed-while-routed", Level: Warning, Unavoidable: true,
		Title: "a killed container gets requests until that is noticed",
		Remedy: "no manifest prevents this: a killed process runs no hook, and gets requests until the kubelet has " +
			"noticed and the route has followed. Clients or a proxy that retry on another pod hide the loss, more " +
			"replicas lower its share, and a faster route shortens it",
	})
	UpsetByKubelet = define(Entry{
		ID: "upset-by-kubelet", Level: Error,
		Title: "a restart of the kubelet disturbs its pods",
		Remedy: "a kubelet that starts forgets what its probes had found, and on some releases restarts containers: " +
			"keep replicas on different nodes, restart one kubelet at a time, or drain a node first",
	})
	EvictedByKubelet = define(Entry{
		ID: "evicted-by-kubelet", Level: Error,
		Title: "the kubelet evicts a pod",
		Remedy: "raise the limit that the pod exceeds, or have it use less: the kubelet ignores disruption budgets, " +
			"and leaves the pod in the endpoints while it stops it",
	})
	Crashed = define(Entry{
		ID: "crashed", Level: Error,
		Title:  "a container crashes",
		Remedy: "find out from the container's log why it exits; no hook, probe or budget prevents that",
	})
	RestartedByProbe = define(Entry{
		ID: "restarted-by-probe", Level: Error,
		Title:  "a probe gets a container restarted",
		Remedy: "add a startup probe that allows for the slowest start, or loosen the liveness probe",
	})
	VersionSkew = define(Entry{
		ID: "version-skew", Level: Error,
		Title: "one release's pods refuse what the other's handed out",
		Remedy: "have each release accept what the one before and the one after it hand out, such as addresses, cookies and " +
			"tokens: first release the code that accepts the new form, and only then the code that hands it out",
	})
	SessionLost = define(Entry{
		ID: "session-lost", Level: Error,
		Title: "a journey fails when its pod changes",
		Remedy: "keep sessions where every pod can read them: in a database or a shared cache, or in a cookie that is signed " +
			"with a key from a Secret. Session affinity only hides this until the pod is replaced",
	})
	ForeignPodInService = define(Entry{
		ID: "foreign-pod-in-service", Level: Error,
		Title:  "the Service selects pods that are not the workload's",
		Remedy: "change the labels of those pods, so that the Service's selector no longer matches them",
	})
	ReplicasReset = define(Entry{
		ID: "replicas-reset", Level: Error,
		Title: "each release resets the replicas that an autoscaler has chosen",
		Remedy: "remove spec.replicas, and set the least number in the autoscaler. Applying that change can itself scale " +
			"the workload to one pod: first remove the field with `kubectl apply edit-last-applied`, or release at a quiet time",
	})
	MigrationBreaksOld = define(Entry{
		ID: "migration-breaks-old", Level: Error,
		Title: "the old release's pods fail once the new one's migration has run",
		Remedy: "make the change in two releases. In the first, add the new schema and stop using the old one. " +
			"In the second, remove the old one",
	})
	NewBeforeMigration = define(Entry{
		ID: "new-before-migration", Level: Error,
		Title: "the new release's pods fail until its migration has run",
		Remedy: "run the migration first, as a pre-upgrade hook of Helm or a PreSync hook of Argo CD, or have the " +
			"readiness probe fail until it has run",
	})
	RollbackBroken = define(Entry{
		ID: "rollback-broken", Level: Error,
		Title: "the old release does not work again after a rollback",
		Remedy: "keep all data and schema that the previous release needs, until a later release. " +
			"If you never roll back, give --no-rollback",
	})
	RunningPodsFail = define(Entry{
		ID: "running-pods-fail", Level: Error,
		Title: "pods that are not being stopped fail while another is replaced",
		Remedy: "the pods depend on each other, so a longer hook does not help: have a stopping pod hand over its role or its " +
			"data before it exits, have the others retry elsewhere, and let a new pod become Ready only once it has joined them",
	})
	ReadyButNotServing = define(Entry{
		ID: "ready-but-not-serving", Level: Error,
		Title: "a new pod gets requests before it can serve them",
		Remedy: "use a readiness probe that passes only when the application can serve; a TCP probe shows no more " +
			"than an open port",
	})
	WrapperExitedFirst = define(Entry{
		ID: "wrapper-exited-first", Level: Error,
		Title:  "a launcher or shell exits on the stop signal, and takes the server with it",
		Remedy: "run the server directly as the container's command, or with `exec` from a script",
	})
	SidecarExitedFirst = define(Entry{
		ID: "sidecar-exited-first", Level: Error,
		Title: "a sidecar stops while the application still needs it",
		Remedy: "make the sidecar a native one (Kubernetes 1.29), or give it a preStop delay at least as long as the " +
			"application's",
	})
	InFlightCut = define(Entry{
		ID: "in-flight-cut", Level: Error,
		Title: "a stopping pod cuts off requests that are in progress",
		Remedy: "finish the requests in progress on SIGTERM before exiting, and make the grace period longer than the " +
			"longest request",
	})
	KeepAliveCut = define(Entry{
		ID: "keep-alive-cut", Level: Error,
		Title: "connections are closed while clients still use them",
		Remedy: "before closing, answer with `Connection: close` for a while, so that clients leave by themselves: a " +
			"preStop sleep does not help, as open connections stay on the pod",
	})
	ErrorsWhileStopping = define(Entry{
		ID: "errors-while-stopping", Level: Error,
		Title: "a stopping pod answers with errors",
		Remedy: "answer as usual for as long as requests come: close the listener first, and only then what requests " +
			"need, and have a preStop sleep outlast the routing lag",
	})
	NoReadyEndpoints = define(Entry{
		ID: "no-ready-endpoints", Level: Error,
		Title: "at times no pod is ready to take requests",
		Remedy: "keep a ready pod at all times: two replicas, a disruption budget, and a rolling update with " +
			"maxUnavailable 0; under externalTrafficPolicy Local, do not fail readiness before the balancer has " +
			"dropped the node",
	})
	StaleAddresses = define(Entry{
		ID: "stale-addresses", Level: Error,
		Title: "a client keeps calling pods that have gone",
		Remedy: "have it call a Service with a cluster IP. If it must pick pods itself, have it look them up again when a " +
			"connection fails, and retry on another",
	})
	StoppedWhileRouted = define(Entry{
		ID: "stopped-while-routed", Level: Error,
		Title: "a pod stops while requests are still sent to it",
		Remedy: "keep accepting until the route has caught up: add a preStop sleep longer than the routing lag, " +
			"within the grace period",
	})
	StreamCut = define(Entry{
		ID: "stream-cut", Level: Error,
		Title: "long-lived streams are cut without an orderly close",
		Remedy: "on the stop signal, stop accepting, close each stream cleanly (a WebSocket with a close frame, such " +
			"as 1001; an event stream by ending the response), and only then exit. A preStop sleep does not move " +
			"open streams",
	})
	PreStopFailed = define(Entry{
		ID: "prestop-failed", Level: Error,
		Title: "the preStop hook fails",
		Remedy: "give each word of the hook its own argument, or use [\"sh\", \"-c\", \"...\"], and check that the image " +
			"has the program",
	})
	PreStopExceedsGrace = define(Entry{
		ID: "prestop-exceeds-grace", Level: Error,
		Title:  "the preStop hook outlasts the grace period",
		Remedy: "make terminationGracePeriodSeconds longer than the hook and the shutdown together",
	})
	KilledAtGrace = define(Entry{
		ID: "killed-at-grace", Level: Error,
		Title: "a pod does not exit on its stop signal, and is killed",
		Remedy: "make the server PID 1 (`exec` it from a shell) and have it exit on SIGTERM, or lengthen the grace " +
			"period if it needs longer",
	})
	OutlivedPod = define(Entry{
		ID: "outlived-pod", Level: Warning,
		Title: "a process runs on after its pod has gone",
		Remedy: "do not assume that a pod's process has ended when the pod leaves the API: avoid forced deletion, and " +
			"have the process exit on SIGTERM",
	})
	DrainBlocked = define(Entry{
		ID: "drain-blocked", Level: Error,
		Title: "its disruption budget blocks a node's drain",
		Remedy: "let the disruption budget allow one eviction: set maxUnavailable to 1, or run more replicas than " +
			"minAvailable",
	})
	RolloutStalled = define(Entry{
		ID: "rollout-stalled", Level: Error,
		Title: "its pods do not all become ready again",
		Remedy: "find out from the fault's timeline why the new pod is not ready; if it is only slow, raise " +
			"faults.deadline",
	})
	ProbesStopOnTermination = define(Entry{
		ID: "probes-stop-on-termination", Level: Error,
		Title: "Kubernetes no longer probes a pod that is stopping",
		Remedy: "use a Kubernetes release whose kubelet probes terminating pods; until then, do not rely on readiness " +
			"to signal a shutdown",
	})
	GraceOverrun = define(Entry{
		ID: "grace-overrun", Level: Error,
		Title: "Kubernetes lets a pod run past its grace period",
		Remedy: "use a Kubernetes release whose kubelet keeps to the grace period; until then, allow for the overrun " +
			"in drains and rollouts",
	})
	DeadPodListed = define(Entry{
		ID: "dead-pod-listed", Level: Error,
		Title: "Kubernetes still lists a dead pod as ready",
		Remedy: "use a Kubernetes release that removes ended pods from the endpoints; until then, delete evicted " +
			"pods, and do not set publishNotReadyAddresses",
	})
	SlowWhenCold = define(Entry{
		ID: "slow-when-cold", Level: Error,
		Title: "a new pod answers slowly",
		Remedy: "warm the application up before its readiness probe passes: fill its pools and caches, and send it " +
			"typical requests. If its start is short of CPU, raise or remove its CPU limit",
	})
	SlowWhileStopping = define(Entry{
		ID: "slow-while-stopping", Level: Error,
		Title: "a stopping pod answers slowly",
		Remedy: "serve as usual for as long as requests come: close the listener and the open connections first, and " +
			"only then flush, save, or shrink pools",
	})
	OverMaxLatency = define(Entry{
		ID: "over-max-latency", Level: Error,
		Title:  "requests take longer than the limit",
		Remedy: "find out what those requests waited for, or raise --max-latency: new or stopping pods are not slow as a rule",
	})
	DiedOfSignal = define(Entry{
		ID: "died-of-signal", Level: Warning,
		Title: "it dies of its stop signal, whatever job it has",
		Remedy: "handle the signal: take no more jobs, finish or hand back the one under way, and exit with code 0 within " +
			"terminationGracePeriodSeconds",
	})
	WriteLost = define(Entry{
		ID: "write-lost", Level: Error,
		Title: "a write that was acknowledged is missing",
		Remedy: "acknowledge a request or a job only once its result is stored, so that an unfinished one is taken up again. " +
			"On SIGTERM, take no more work, and finish what is under way before exiting",
	})
	WriteDoubled = define(Entry{
		ID: "write-doubled", Level: Error,
		Title: "a write is done more than once",
		Remedy: "make the work safe to repeat: store its result together with the record that it is done, or give it a unique " +
			"key. On SIGTERM, take no more work, and finish what is under way before exiting",
	})
	ReleaseHookFailed = define(Entry{
		ID: "release-hook-failed", Level: Error,
		Title:  "a hook or Job of the release fails or hangs",
		Remedy: "find out from its exit code and last log lines why it does not succeed; if it is only slow, raise faults.deadline",
	})
	OtherWorkloadFailed = define(Entry{
		ID: "other-workload-failed", Level: Error,
		Title:  "another workload or Job in the manifests fails",
		Remedy: "find out from its exit code and last log lines why it fails",
	})
	DoubtfulInput = define(Entry{
		ID: "doubtful-input", Level: Warning, AboutInput: true,
		Title:  "the manifests hold something that is probably a mistake",
		Remedy: "correct the line that the warning names",
	})
	StaleAnnotation = define(Entry{
		ID: "stale-annotation", Level: Warning, AboutInput: true,
		Title:  "an annotation accepts a finding that was not made",
		Remedy: "remove the annotation, or it will hide the finding if that comes back",
	})
)
