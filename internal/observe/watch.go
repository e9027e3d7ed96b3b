package observe

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"kindsoak/results/history"
)

type watchable interface {
	Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error)
}

// watchAPI stamps each change as it is delivered, since the API's own times are whole seconds.
// An informer would hide a break and then deliver the changes late; here a watch
// that cannot be resumed at once fails the cell.
func watchAPI[T metav1.Object](opening context.Context, c *Cell, resource watchable, selector string, handle func(object T, gone bool, at history.Micros)) error {
	o := c.observer
	options := metav1.ListOptions{LabelSelector: selector, AllowWatchBookmarks: true}
	// The watch outlives opening, which bounds only the wait for it.
	ctx, cancel := context.WithCancel(o.ctx)
	defer context.AfterFunc(opening, cancel)()
	stream, err := resource.Watch(ctx, options)
	if err != nil {
		return fmt.Errorf("watching the API: %w", err)
	}
	deliver := func() error {
		defer stream.Stop()
		for change := range stream.ResultChan() {
			at := o.Clock.Now()
			object, ok := change.Object.(T)
			if !ok {
				return apierrors.FromObject(change.Object)
			}
			options.ResourceVersion = object.GetResourceVersion()
			if change.Type != watch.Bookmark {
				o.mu.Lock()
				handle(object, change.Type == watch.Deleted, at)
				o.mu.Unlock()
			}
		}
		return nil
	}
	o.running.Go(func() {
		var err error
		for err == nil {
			opened := o.Clock.Now()
			if err = deliver(); err != nil {
				break
			}
			// The server ends a healthy watch, but only after many minutes.
			if lasted := o.Clock.Now() - opened; lasted < 60*history.Second {
				err = fmt.Errorf("it ended after %s", lasted)
				break
			}
			stream, err = resource.Watch(ctx, options)
		}
		if o.ctx.Err() == nil {
			c.fail(fmt.Errorf("a watch of the API was lost: %w", err))
		}
	})
	return nil
}
