package observe

import (
	"context"
	"fmt"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"kindsoak/internal/agent/watcher"
)

const (
	webhookName = "gate.kindsoak.local"
	// longestHold is the most that the API server waits for a webhook. It then lets the deletion go on.
	longestHold  = 30
	closeTimeout = 5 * time.Second
)

func (c *namespaceWatch) HoldDeletions(ctx context.Context, hold func(node string)) error {
	o := c.observer
	o.mu.Lock()
	c.hold = hold
	holdsJobs := c.release.holdJob != nil
	o.mu.Unlock()
	o.webhookOnce.Do(func() { o.webhookErr = o.openWebhook(ctx, holdsJobs) })
	if o.webhookErr != nil {
		return fmt.Errorf("setting up the webhook that times controllers' deletions: %w", o.webhookErr)
	}
	return nil
}

func (o *Observer) openWebhook(ctx context.Context, holdsJobs bool) error {
	o.watchers[o.controlPlane.Name].send(watcher.Command{OpenWebhook: true})
	var webhook watcher.Webhook
	select {
	case webhook = <-o.webhookOpened:
	case <-ctx.Done():
		return ctx.Err()
	}
	webhooks := o.cluster.Client.AdmissionregistrationV1().ValidatingWebhookConfigurations()
	if err := webhooks.Delete(ctx, webhookName, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	o.running.Go(func() {
		<-o.ctx.Done()
		lasting, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeTimeout)
		defer cancel()
		_ = webhooks.Delete(lasting, webhookName, metav1.DeleteOptions{}) // A leftover webhook delays nothing.
	})
	gates := []admissionv1.ValidatingWebhook{gate(webhookName, webhook, admissionv1.Delete)}
	if holdsJobs {
		jobs := gate("jobs."+webhookName, webhook, admissionv1.Create)
		jobs.ObjectSelector = &metav1.LabelSelector{
			MatchExpressions: []metav1.LabelSelectorRequirement{{Key: watcher.JobLabel, Operator: metav1.LabelSelectorOpExists}},
		}
		gates = append(gates, jobs)
	}
	_, err := webhooks.Create(ctx, &admissionv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: webhookName}, Webhooks: gates,
	}, metav1.CreateOptions{})
	return err
}

// gate has the API server call the webhook for one operation on pods.
func gate(name string, webhook watcher.Webhook, operation admissionv1.OperationType) admissionv1.ValidatingWebhook {
	return admissionv1.ValidatingWebhook{
		Name:         name,
		ClientConfig: admissionv1.WebhookClientConfig{URL: &webhook.URL, CABundle: webhook.Certificate},
		Rules: []admissionv1.RuleWithOperations{{
			Operations: []admissionv1.OperationType{operation},
			Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}},
		}},
		FailurePolicy:           new(admissionv1.Ignore),
		SideEffects:             new(admissionv1.SideEffectClassNone),
		TimeoutSeconds:          new(int32(longestHold)),
		AdmissionReviewVersions: []string{"v1"},
	}
}

func (o *Observer) onPendingAdmission(from *nodeWatcher, held watcher.PendingAdmission) {
	hold, about := func(string) {}, held.Node
	switch cell := o.cells[held.Namespace]; {
	case cell == nil:
	case held.Job != "" && cell.release.holdJob != nil:
		hold, about = cell.release.holdJob, held.Job
	case held.Job == "" && cell.hold != nil && cell.pods[cell.nameOf(held.Pod, types.UID(held.UID))] != nil:
		hold = cell.hold
	}
	go func() {
		hold(about)
		from.send(watcher.Command{Admit: held.ID})
	}()
}
