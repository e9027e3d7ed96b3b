package workloads

import (
	"errors"
	"fmt"
	"regexp"

	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"kindsoak/internal/base/setting"
)

// Count is a number of pods, such as "1", or a share of the replicas, such as "25%".
type Count string

var countSyntax = regexp.MustCompile(`^(\d{1,3}|(\d{1,2}|100)%)$`)

func (c Count) validate(key string) error {
	problem := fmt.Sprintf("%q is neither a number of pods nor a percentage", c)
	return setting.Require(countSyntax.MatchString(string(c)), key, problem)
}

func (c Count) object() *intstr.IntOrString {
	if c == "" {
		return nil
	}
	return new(intstr.Parse(string(c)))
}

func (c Count) of(replicas int) int {
	pods, _ := intstr.GetScaledValueFromIntOrPercent(c.object(), replicas, true)
	return pods
}

// StrategyType is a Deployment's way of replacing pods.
type StrategyType string

// The strategies.
const (
	RollingUpdate StrategyType = "RollingUpdate"
	Recreate      StrategyType = "Recreate"
)

// Strategy is a rollout strategy.
type Strategy struct {
	Type           StrategyType `yaml:"type"`
	MaxSurge       Count        `yaml:"maxSurge"`
	MaxUnavailable Count        `yaml:"maxUnavailable"`
}

func (s Strategy) validate(replicas int) error {
	err := setting.First(
		setting.OneOf("type", s.Type, RollingUpdate, Recreate),
		s.MaxSurge.validate("maxSurge"), s.MaxUnavailable.validate("maxUnavailable"))
	if err != nil || s.Type == Recreate {
		return err
	}
	room := s.MaxSurge.of(replicas) + s.MaxUnavailable.of(replicas)
	return setting.Require(room > 0, "maxSurge", "cannot be 0 when maxUnavailable is 0")
}

func (s Strategy) object() appsv1.DeploymentStrategy {
	strategy := appsv1.DeploymentStrategy{Type: appsv1.DeploymentStrategyType(s.Type)}
	if s.Type == RollingUpdate {
		strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{
			MaxSurge: s.MaxSurge.object(), MaxUnavailable: s.MaxUnavailable.object(),
		}
	}
	return strategy
}

// Budget is a disruption budget, with one field set. The zero value is no budget.
type Budget struct {
	MinAvailable   Count `yaml:"minAvailable"`
	MaxUnavailable Count `yaml:"maxUnavailable"`
}

// UnmarshalText reads the word "none".
func (b *Budget) UnmarshalText(text []byte) error {
	if string(text) != "none" {
		return errors.New("write none, {minAvailable: N} or {maxUnavailable: N}")
	}
	*b = Budget{}
	return nil
}

func (b Budget) validate() error {
	switch {
	case b.MinAvailable != "" && b.MaxUnavailable != "":
		return setting.Require(false, "minAvailable", "cannot be set together with maxUnavailable")
	case b.MinAvailable != "":
		return b.MinAvailable.validate("minAvailable")
	case b.MaxUnavailable != "":
		return b.MaxUnavailable.validate("maxUnavailable")
	}
	return nil
}

func (b Budget) object() *policyv1.PodDisruptionBudget {
	if b == (Budget{}) {
		return nil
	}
	return &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Name: Name},
		Spec: policyv1.PodDisruptionBudgetSpec{
			Selector:     &metav1.LabelSelector{MatchLabels: podLabels()},
			MinAvailable: b.MinAvailable.object(), MaxUnavailable: b.MaxUnavailable.object(),
		},
	}
}
