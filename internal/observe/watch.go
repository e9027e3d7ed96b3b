package observe

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"kindsoak/internal/cluster"
	"kindsoak/results/history"
)

const (
	// maxGap is how late a broken watch may deliver a change: the time that the analysis allows a busy component to
	// react.
	maxGap = history.Second
	// watchLife outlasts any cell. By default, the server would end a watch within the hour.
	watchLife    = 7 * 24 * time.Hour
	reopenPause  = 20 * time.Millisecond
	restartPause = 250 * time.Millisecond
)

type watchable interface {
	Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error)
}

// watchAPI stamps each change as it is delivered, since the API's own times are whole seconds.
// An informer would hide a break and then deliver the changes late; here a watch
// that cannot be resumed at once fails the cell, unless the server was meant to restart.
func watchAPI[T metav1.Object](
	opening context.Context, c *namespaceWatch, resource watchable, selector string,
	handle func(object T, gone bool, at history.Micros),
) error {
	o := c.observer
	options := metav1.ListOptions{
		LabelSelector: selector, AllowWatchBookmarks: true, TimeoutSeconds: new(int64(watchLife.Seconds())),
	}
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
			at := o.clock.Now()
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
		var broke history.Micros
		for opened := -maxGap; err == nil; opened = o.clock.Now() {
			err = deliver()
			if o.apiAway.Load() {
				// A new server cannot resume the old one's watch. It begins with all objects as they are.
				options.ResourceVersion = ""
				stream, err = o.awaitAPI(ctx, resource, options)
				continue
			}
			if err != nil {
				break
			}
			// A watch that ends as soon as it is opened does not count as resumed.
			if now := o.clock.Now(); now-opened >= maxGap {
				broke = now
			} else {
				time.Sleep(reopenPause)
			}
			late := time.AfterFunc((broke + maxGap - o.clock.Now()).Duration(), cancel)
			if stream, err = resource.Watch(ctx, options); !late.Stop() {
				err = fmt.Errorf("it could not be resumed within %s", maxGap)
			}
		}
		if cancel(); o.ctx.Err() == nil {
			c.fail(fmt.Errorf("a watch of the API was lost: %w", err))
		}
	})
	return nil
}

func (o *Observer) awaitAPI(ctx context.Context, resource watchable, options metav1.ListOptions) (watch.Interface, error) {
	for {
		if err := cluster.Sleep(ctx, restartPause); err != nil {
			return nil, err
		}
		if stream, err := resource.Watch(ctx, options); err == nil || !o.apiAway.Load() {
			return stream, err
		}
	}
}
