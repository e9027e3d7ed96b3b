package install

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kindsoak/internal/manifest"
	"kindsoak/internal/manifest/choose"
)

// creationTimeout is how long an operator may take to create the workload, once --install has ended.
const creationTimeout = time.Minute

// commandReleaser runs the user's command for each step that has one, and leaves the rest to Helm or to plain manifests.
type commandReleaser struct {
	commandRunner
	app *choose.App
	// rest is set once --setup has run.
	rest releaser
}

func (c *commandReleaser) Reinstall(ctx context.Context) error {
	if err := c.in.ClearFor(ctx, c.app.Releases()[0]); err != nil {
		return err
	}
	if err := c.in.ForgetCommands(ctx); err != nil {
		return err
	}
	return c.install(ctx)
}

func (c *commandReleaser) install(ctx context.Context) error {
	if err := c.run(ctx, "--setup", c.Setup); err != nil {
		return err
	}
	if c.rest == nil {
		c.app = c.app.WithKinds(c.defined)
		c.rest = releaserOf(c.in, c.app)
	}
	c.in.App = c.app.Releases()[0]
	if err := c.in.AdoptPolicies(ctx); err != nil {
		return err
	}
	if c.Install == "" {
		return c.rest.install(ctx)
	}
	if err := c.run(ctx, "--install", c.Install); err != nil {
		return err
	}
	needed := []*manifest.Object{c.in.App.Workload.Object}
	if c.in.App.TakesLoad() {
		needed = append(needed, c.in.App.UnderLoad().Service)
	}
	for _, o := range needed {
		isIt := func(u *unstructured.Unstructured) bool {
			return u.GetKind() == o.Kind && u.GetNamespace() == o.Namespace && u.GetName() == o.Name
		}
		found, err := c.await(ctx, creationTimeout, func() bool { return slices.ContainsFunc(c.created, isIt) })
		if err != nil {
			return err
		}
		if !found {
			return fmt.Errorf("--install did not create %s in the namespace %s: if -f does not describe what it installs, leave out -f", o, o.Namespace)
		}
	}
	return c.adopt(ctx, false)
}

func (c *commandReleaser) Upgrade(ctx context.Context) error {
	if c.Commands.Upgrade == "" {
		return c.rest.Upgrade(ctx)
	}
	return c.change(ctx, c.app, "--upgrade", c.Commands.Upgrade)
}

func (c *commandReleaser) RollBack(ctx context.Context) error {
	if c.Commands.RollBack == "" {
		return c.rest.RollBack(ctx)
	}
	return c.change(ctx, c.app.Old, "--rollback", c.Commands.RollBack)
}

func (c *commandReleaser) change(ctx context.Context, to *choose.App, flag, line string) error {
	c.in.App = to
	if err := c.run(ctx, flag, line); err != nil {
		return err
	}
	return c.adopt(ctx, true)
}

func (c *commandReleaser) adopt(ctx context.Context, again bool) error {
	if err := c.in.AdoptService(ctx, again); err != nil {
		return err
	}
	return c.in.AdoptPolicies(ctx)
}
