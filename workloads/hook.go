package workloads

import (
	"fmt"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"kindsoak/internal/agent/target"
	"kindsoak/internal/base/setting"
)

// HookType is the mechanism of a preStop hook.
type HookType string

// The mechanisms.
const (
	NoHook HookType = "none"
	// Sleep runs the image's sleep program for Duration.
	Sleep HookType = "sleep"
	// NativeSleep is Kubernetes' own sleep action.
	NativeSleep HookType = "native-sleep"
	// HTTPGet calls a path of the target server that answers after Duration.
	HTTPGet HookType = "httpGet"
	// Command runs Command as it is given.
	Command HookType = "command"
)

// Hook is a preStop hook.
type Hook struct {
	Type     HookType      `yaml:"type"`
	Duration time.Duration `yaml:"duration"`
	Command  []string      `yaml:"command"`
}

func (h Hook) validate(grace time.Duration) error {
	var forType error
	switch h.Type {
	case Sleep, HTTPGet:
		forType = setting.Require(h.Duration > 0, "duration", fmt.Sprintf("a hook of type %s needs a duration", h.Type))
	case NativeSleep:
		forType = setting.First(setting.WholeSeconds("duration", h.Duration, 0, time.Hour),
			setting.Require(h.Duration <= grace, "duration", "Kubernetes refuses a native sleep longer than the grace period"))
	case Command:
		forType = setting.Require(len(h.Command) > 0, "command", "a hook of type command needs a command")
	case NoHook:
	}
	return setting.First(
		setting.OneOf("type", h.Type, NoHook, Sleep, NativeSleep, HTTPGet, Command),
		setting.Between("duration", h.Duration, 0, time.Hour),
		forType,
	)
}

func (h Hook) object() *corev1.Lifecycle {
	var handler corev1.LifecycleHandler
	switch h.Type {
	case NoHook:
		return nil
	case Sleep:
		handler.Exec = &corev1.ExecAction{Command: []string{"sleep", strconv.FormatFloat(h.Duration.Seconds(), 'f', -1, 64)}}
	case NativeSleep:
		handler.Sleep = &corev1.SleepAction{Seconds: int64(seconds(h.Duration))}
	case HTTPGet:
		path := target.SleepPath + "?for=" + h.Duration.String()
		handler.HTTPGet = &corev1.HTTPGetAction{Port: intstr.FromInt32(target.Port), Path: path}
	case Command:
		handler.Exec = &corev1.ExecAction{Command: h.Command}
	}
	return &corev1.Lifecycle{PreStop: &handler}
}
