package e2e

import (
	"context"
	"slices"

	"kindsoak/internal/bundle"
	"kindsoak/internal/cluster"
	"kindsoak/internal/deploy"
	"kindsoak/internal/kubeversion"
	"kindsoak/internal/podimage"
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

// prepare returns the cluster, if it got one, even with an error.
func (r runner) prepare(ctx context.Context, version kubeversion.Version, cells []cellPlan) (site, error) {
	var s site
	if err := s.findLocalImages(ctx, cells); err != nil {
		return s, err
	}
	agent, err := bundle.Agent(ctx, r.engine.Arch())
	if err != nil {
		return s, err
	}
	var archives []podimage.Archive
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
			archive, err := need.software.Fetch(ctx, r.engine.Arch(), r.progress.Say)
			if err != nil {
				return s, err
			}
			*need.ref, archives = archive.Ref, append(archives, archive)
		}
	}

	if s.cluster, err = r.startCluster(ctx, version); err != nil {
		return s, err
	}
	for _, archive := range archives {
		if err := archive.Load(ctx, s.cluster); err != nil {
			return s, err
		}
	}
	for _, ref := range s.local {
		r.progress.Say("loading " + ref + " from the local engine")
		if err := deploy.LoadImage(ctx, s.cluster, ref); err != nil {
			return s, err
		}
	}
	s.images.Target, err = podimage.LoadTarget(ctx, s.cluster, r.engine.Arch(), agent)
	return s, err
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
