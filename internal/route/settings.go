package route

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"kindsoak/internal/base/setting"
	"kindsoak/results/history"
)

// Settings configure the routes that have a proxy.
type Settings struct {
	Router       Router   `yaml:"router"`
	LoadBalancer Balancer `yaml:"loadBalancer"`
}

// Router is an HAProxy that sends straight to pods, and learns of them by being reloaded.
type Router struct {
	Reload  time.Duration `yaml:"reload"`
	Retries int           `yaml:"retries"`
}

// Balancer is an HAProxy over the workers' NodePorts, with health checks of its own.
type Balancer struct {
	Interval  time.Duration                       `yaml:"interval"`
	Threshold int                                 `yaml:"threshold"`
	Policy    corev1.ServiceExternalTrafficPolicy `yaml:"externalTrafficPolicy"`
}

// Defaults returns the settings of a suite that gives none.
func Defaults() Settings {
	return Settings{
		Router{Reload: 5 * time.Second},
		Balancer{Interval: time.Second, Threshold: 3, Policy: corev1.ServiceExternalTrafficPolicyCluster},
	}
}

// Validate returns an error that names the first bad setting.
func (s Settings) Validate() error {
	return setting.First(
		setting.Between("router.reload", s.Router.Reload, 500*time.Millisecond, 5*time.Minute),
		setting.Between("router.retries", s.Router.Retries, 0, 10),
		setting.Between("loadBalancer.interval", s.LoadBalancer.Interval, 250*time.Millisecond, time.Minute),
		setting.Between("loadBalancer.threshold", s.LoadBalancer.Threshold, 1, 10),
		setting.OneOf("loadBalancer.externalTrafficPolicy", s.LoadBalancer.Policy,
			corev1.ServiceExternalTrafficPolicyCluster, corev1.ServiceExternalTrafficPolicyLocal),
	)
}

// Lag is the longest that a route is set up to take to follow a change of endpoints.
func (s Settings) Lag(route history.Route, minSyncPeriod time.Duration) time.Duration {
	switch {
	case route == history.Router:
		return s.Router.Reload
	case route == history.LoadBalancer && s.LoadBalancer.Policy == corev1.ServiceExternalTrafficPolicyLocal:
		return minSyncPeriod + time.Duration(s.LoadBalancer.Threshold)*s.LoadBalancer.Interval
	}
	return minSyncPeriod
}

// Describe returns the settings that bear on a route.
func (s Settings) Describe(route history.Route) string {
	switch route {
	case history.Router:
		return fmt.Sprintf("reload=%s,retries=%d", s.Router.Reload, s.Router.Retries)
	case history.LoadBalancer:
		return fmt.Sprintf("interval=%s,threshold=%d,policy=%s", s.LoadBalancer.Interval, s.LoadBalancer.Threshold, s.LoadBalancer.Policy)
	default:
		return ""
	}
}

// Adapt changes a Service, before it is created, to what the route needs.
func (s Settings) Adapt(route history.Route, service *corev1.Service) {
	if route == history.LoadBalancer {
		// Only this type is given a healthCheckNodePort.
		service.Spec.Type, service.Spec.ExternalTrafficPolicy = corev1.ServiceTypeLoadBalancer, s.LoadBalancer.Policy
	}
}
