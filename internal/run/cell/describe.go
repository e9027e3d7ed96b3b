package cell

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"kindsoak/chaos"
	"kindsoak/results/history"
)

// describe records the workload's settings as the API server has them, defaults included. Remedies are based on them.
func (c *Cell) describe(ctx context.Context) error {
	target := c.installed.Target
	w := history.Workload{
		Kind: string(target.Controller), Replicas: c.Replicas, ExclusiveClaim: c.installed.ExclusiveClaim,
		PublishesUnready: c.installed.Front == nil && c.installed.Service != nil && c.installed.Service.Spec.PublishNotReadyAddresses,
	}
	if c.TestsRelease {
		w.Object = w.Kind + "/" + target.Name
	}
	if target.Controller == chaos.Deployment {
		deployment, err := target.Client.AppsV1().Deployments(target.Namespace).Get(ctx, target.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		strategy := deployment.Spec.Strategy
		w.Recreate, w.Unavailable = strategy.Type == appsv1.RecreateDeploymentStrategyType, unavailable(strategy, w.Replicas)
		w.MinReady = history.Micros(deployment.Spec.MinReadySeconds) * history.Second
	}
	if target.Controller == chaos.StatefulSet {
		set, err := target.Client.AppsV1().StatefulSets(target.Namespace).Get(ctx, target.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		w.MinReady = history.Micros(set.Spec.MinReadySeconds) * history.Second
	}
	var err error
	if w.Budget, err = budgetOf(ctx, target, w.Replicas); err != nil {
		return err
	}
	c.History.Event(history.Event{At: c.clock.Now(), Kind: history.Described, Source: history.FromAPI, Workload: &w})
	return nil
}

func unavailable(strategy appsv1.DeploymentStrategy, replicas int) *history.Allowance {
	rolling := strategy.RollingUpdate
	if rolling == nil || rolling.MaxUnavailable == nil {
		return nil
	}
	pods, _ := intstr.GetScaledValueFromIntOrPercent(rolling.MaxUnavailable, replicas, false) // The API has checked it.
	field := history.Field{Name: "strategy.rollingUpdate.maxUnavailable", Value: rolling.MaxUnavailable.String()}
	return &history.Allowance{Field: field, Pods: pods}
}

// budgetOf returns the budget that covers the target's pods, or nil.
func budgetOf(ctx context.Context, target chaos.Target, replicas int) (*history.Budget, error) {
	pods, err := target.Client.CoreV1().Pods(target.Namespace).List(ctx, metav1.ListOptions{LabelSelector: target.Selector})
	if err != nil || len(pods.Items) == 0 {
		return nil, err
	}
	budgets, err := target.Client.PolicyV1().PodDisruptionBudgets(target.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, budget := range budgets.Items {
		selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
		if err != nil {
			return nil, err
		}
		if selector.Matches(labels.Set(pods.Items[0].Labels)) {
			return &history.Budget{
				Name: budget.Name, Allowance: evictable(budget.Spec, replicas),
				EvictsUnhealthy: ptr.Deref(budget.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow,
			}, nil
		}
	}
	return nil, nil
}

func evictable(budget policyv1.PodDisruptionBudgetSpec, replicas int) history.Allowance {
	if most := budget.MaxUnavailable; most != nil {
		pods, _ := intstr.GetScaledValueFromIntOrPercent(most, replicas, true) // The API has checked it.
		return history.Allowance{Field: history.Field{Name: "maxUnavailable", Value: most.String()}, Pods: pods}
	}
	least := ptr.Deref(budget.MinAvailable, intstr.FromInt32(0))
	kept, _ := intstr.GetScaledValueFromIntOrPercent(&least, replicas, true)
	return history.Allowance{Field: history.Field{Name: "minAvailable", Value: least.String()}, Pods: replicas - kept}
}
