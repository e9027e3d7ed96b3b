package workloads

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"kindsoak/internal/agent"
	"kindsoak/internal/base/setting"
)

// ProbeType is the mechanism of a probe.
type ProbeType string

// The mechanisms.
const (
	NoProbe   ProbeType = "none"
	TCPProbe  ProbeType = "tcp"
	HTTPProbe ProbeType = "http"
	ExecProbe ProbeType = "exec"
)

// Probe is a readiness, liveness or startup probe.
type Probe struct {
	Type             ProbeType     `yaml:"type"`
	Period           time.Duration `yaml:"period"`
	Timeout          time.Duration `yaml:"timeout"`
	InitialDelay     time.Duration `yaml:"initialDelay"`
	FailureThreshold int           `yaml:"failureThreshold"`
}

func (p Probe) validate() error {
	return setting.First(
		setting.OneOf("type", p.Type, NoProbe, TCPProbe, HTTPProbe, ExecProbe),
		setting.WholeSeconds("period", p.Period, time.Second, time.Hour),
		setting.WholeSeconds("timeout", p.Timeout, time.Second, time.Hour),
		setting.WholeSeconds("initialDelay", p.InitialDelay, 0, time.Hour),
		setting.Between("failureThreshold", p.FailureThreshold, 1, 1000),
	)
}

func (p Probe) object(port int32, path string) *corev1.Probe {
	var handler corev1.ProbeHandler
	switch p.Type {
	case NoProbe:
		return nil
	case TCPProbe:
		handler.TCPSocket = &corev1.TCPSocketAction{Port: intstr.FromInt32(port)}
	case HTTPProbe:
		handler.HTTPGet = &corev1.HTTPGetAction{Port: intstr.FromInt32(port), Path: path}
	case ExecProbe:
		handler.Exec = &corev1.ExecAction{Command: []string{agent.Path, agent.RoleProbe, path}}
	}
	return &corev1.Probe{
		ProbeHandler: handler, PeriodSeconds: seconds(p.Period), TimeoutSeconds: seconds(p.Timeout),
		InitialDelaySeconds: seconds(p.InitialDelay), FailureThreshold: int32(p.FailureThreshold), SuccessThreshold: 1,
	}
}

func seconds(d time.Duration) int32 { return int32(d / time.Second) }
