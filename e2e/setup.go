package e2e

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"kindsoak/chaos"
	"kindsoak/internal/app/deploy"
	"kindsoak/internal/observe"
	"kindsoak/internal/route"
	"kindsoak/workloads"
)

const (
	pullPatience = 10 * time.Minute
	stuckPoll    = 2 * time.Second
)

// setUp returns when the workload has settled, and its route is open.
func (c *cell) setUp(ctx context.Context, abort func(error)) (err error) {
	patience := c.Patience()
	if c.App != nil && c.site.pulls {
		patience += pullPatience
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if c.namespace, err = c.site.cluster.NewNamespace(ctx); err != nil {
		return err
	}
	subject := c.subject()
	if c.watch, err = c.observer.Watch(ctx, subject, c.history.Event, abort); err != nil {
		return err
	}
	c.target = chaos.Target{Client: c.site.cluster.Client, Namespace: subject.Namespace, DrainGrace: c.Faults.DrainGrace}
	create := c.createBuiltIn
	if c.App != nil {
		create = c.applyManifests
	}
	service, err := create(ctx)
	if err != nil {
		return err
	}
	if c.traffic, err = c.startGenerator(ctx, c.namespace); err != nil {
		return err
	}
	if err := c.awaitStart(ctx); err != nil {
		return err
	}
	c.traffic.path, err = c.Proxies.Open(ctx, c.id.Route, route.Site{
		Cluster: c.site.cluster, Observer: c.observer, Watch: c.watch, Namespace: c.namespace, Service: service, Images: c.site.images,
		Protocol: c.Load.Protocol, NamesRecur: subject.NamesRecur, Timeout: c.Load.Timeout, Sharing: c.size,
	})
	return err
}

func (c *cell) subject() observe.Subject {
	if c.App == nil {
		return observe.Subject{Namespace: c.namespace, Service: workloads.Name, Selector: workloads.Selector}
	}
	return observe.Subject{
		Namespace: c.App.Workload.Namespace, Service: deploy.ServiceName(c.App), Selector: labels.FormatLabels(c.App.ServiceSpec().Selector),
		NamesRecur: chaos.Controller(c.App.Workload.Kind) == chaos.StatefulSet, Scrub: c.scrub,
	}
}

func (c *cell) createBuiltIn(ctx context.Context) (*corev1.Service, error) {
	c.target.Controller, c.target.Name, c.target.Selector = chaos.Deployment, workloads.Name, workloads.Selector
	if c.Revision != nil {
		c.target.Revision = &c.Revision.Objects(c.site.images).Deployment.Spec.Template.Spec
	}
	objects := c.Spec.Objects(c.site.images)
	c.Proxies.Adapt(c.id.Route, objects.Service)
	err := objects.Create(ctx, c.site.cluster.Client, c.namespace)
	return objects.Service, err
}

func (c *cell) applyManifests(ctx context.Context) (*corev1.Service, error) {
	c.target.Controller, c.target.Name, c.target.Selector = chaos.Controller(c.App.Workload.Kind), c.App.Workload.Name, deploy.Disrupted
	for _, note := range c.Notes {
		c.progress.Say(c.scrub(note))
	}
	c.installed = &deploy.Installation{
		Cluster: c.site.cluster, App: c.App, Tag: c.namespace, Images: c.site.local,
		Adapt: func(service *corev1.Service) { c.Proxies.Adapt(c.id.Route, service) },
	}
	return c.installed.Apply(ctx)
}

// awaitStart does not sit out its time where a user's application cannot start.
func (c *cell) awaitStart(ctx context.Context) error {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	go func() {
		for c.installed != nil && sleep(ctx, stuckPoll) == nil {
			if err := c.installed.Stuck(ctx); err != nil {
				giveUp(err)
			}
		}
	}()
	err := c.target.AwaitSettled(ctx)
	switch {
	case err != nil && errors.Is(ctx.Err(), context.Canceled):
		return context.Cause(ctx)
	case err != nil:
		return fmt.Errorf("with no fault at all, %w", err)
	}
	return nil
}
