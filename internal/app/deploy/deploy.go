// Package deploy puts a user's application on a cluster, tells why it does not run, and removes it.
package deploy

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kindsoak/internal/app/manifest"
	"kindsoak/internal/cluster"
)

// Installation is an application on a cluster, which it has to itself. Clearing the cluster removes it.
type Installation struct {
	Cluster *cluster.Cluster
	App     *manifest.App
	// Tag makes the names of volumes unique.
	Tag string
	// Images are those that the nodes were given.
	Images []string
	// Adapt changes the Service that load goes to, before it is created.
	Adapt func(*corev1.Service)

	// created holds the API's paths.
	created    []string
	namespaces []string
}

// early are the kinds that others need.
var early = []string{"Namespace", "CustomResourceDefinition", "PriorityClass", "ServiceAccount", "Secret", "ConfigMap", "LimitRange", "Service"}

// Apply creates every object, and returns the Service that load goes to.
func (in *Installation) Apply(ctx context.Context) (*corev1.Service, error) {
	in.Cluster.OnClear(in.remove)
	objects := in.App.Objects()
	rank := func(o *manifest.Object) int { return (slices.Index(early, o.Kind) + len(early) + 1) % (len(early) + 1) }
	slices.SortStableFunc(objects, func(a, b *manifest.Object) int { return rank(a) - rank(b) })
	if err := in.provideVolumes(ctx, objects); err != nil {
		return nil, err
	}
	for _, o := range objects {
		bodies, err := in.bodiesOf(o)
		for i := 0; i < len(bodies) && err == nil; i++ {
			err = in.create(ctx, o, bodies[i])
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", o.At(""), err)
		}
	}
	return in.Cluster.Client.CoreV1().Services(in.App.Service.Namespace).Get(ctx, ServiceName(in.App), metav1.GetOptions{})
}

// body is an object to create.
type body struct {
	name string
	json []byte
}

func (in *Installation) bodiesOf(o *manifest.Object) ([]body, error) {
	if o.Typed == nil {
		return []body{{o.Name, o.JSON()}}, nil
	}
	var bodies []body
	for _, fitted := range in.fit(o) {
		data, err := json.Marshal(fitted)
		if err != nil {
			return nil, err
		}
		bodies = append(bodies, body{fitted.GetName(), data})
	}
	return bodies, nil
}
