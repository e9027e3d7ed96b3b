package e2e

import (
	"context"
	"slices"

	"kindsoak/internal/app/deploy"
	"kindsoak/internal/cluster"
	"kindsoak/internal/cluster/bundle"
	"kindsoak/internal/cluster/podimage"
	"kindsoak/results/history"
	"kindsoak/workloads"
)

// site is a cluster that holds the images that its cells need.
type site struct {
	cluster *cluster.Cluster
	images  workloads.Images
	// local are the users' images that came from the engine. pulls is set if the nodes must fetch others.
	local []string
	pulls bool
}

// supplies is all that must be fetched or built before a cluster can be given its images.
type supplies struct {
	// site has no cluster yet.
	site
	agent    string
	archives []podimage.Archive
}

func gather(ctx context.Context, arch string, say func(string), cells []cellPlan) (s supplies, err error) {
	if err := s.findLocalImages(ctx, cells); err != nil {
		return s, err
	}
	if s.agent, err = bundle.Agent(ctx, arch); err != nil {
		return s, err
	}
	for _, need := range []struct {
		software podimage.Software
		ref      *string
		usedBy   func(cellPlan) bool
	}{
		{podimage.HAProxy, &s.images.HAProxy, func(c cellPlan) bool {
			return c.id.Route != history.Service || c.has(func(s workloads.Spec) bool { return s.Sidecar.Type != workloads.NoSidecar })
		}},
		{podimage.Httpd, &s.images.Httpd, runs(workloads.Httpd)},
		{podimage.Etcd, &s.images.Etcd, runs(workloads.Etcd)},
	} {
		if slices.ContainsFunc(cells, need.usedBy) {
			archive, err := need.software.Fetch(ctx, arch, say)
			if err != nil {
				return s, err
			}
			*need.ref, s.archives = archive.Ref, append(s.archives, archive)
		}
	}
	return s, nil
}

// deliver returns a site that has the cluster, even with an error.
func (s supplies) deliver(ctx context.Context, c *cluster.Cluster, arch string, say func(string)) (_ site, err error) {
	s.cluster = c
	for _, archive := range s.archives {
		if err := archive.Load(ctx, c); err != nil {
			return s.site, err
		}
	}
	for _, ref := range s.local {
		say("loading " + ref + " from the local engine")
		if err := deploy.LoadImage(ctx, c, ref); err != nil {
			return s.site, err
		}
	}
	s.images.Target, err = podimage.LoadTarget(ctx, c, arch, s.agent)
	return s.site, err
}

func (s *site) findLocalImages(ctx context.Context, cells []cellPlan) error {
	for _, cell := range cells {
		if cell.App != nil {
			local, pulls, err := deploy.LocalImages(ctx, cell.App)
			if err != nil {
				return err
			}
			s.local, s.pulls = append(s.local, local...), s.pulls || pulls
		}
	}
	slices.Sort(s.local)
	s.local = slices.Compact(s.local)
	return nil
}

func runs(app workloads.App) func(cellPlan) bool {
	return func(c cellPlan) bool { return c.has(func(s workloads.Spec) bool { return s.App == app }) }
}

// has reports whether either of the cell's revisions passes the test.
func (c cellPlan) has(test func(workloads.Spec) bool) bool {
	return c.App == nil && test(c.Spec) || c.Revision != nil && test(*c.Revision)
}
