// Package deploy puts a user's application on a cluster, tells why it does not run, and removes it.
package deploy

import (
	"context"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/restmapper"

	"kindsoak/internal/cluster/kindcluster"
	"kindsoak/internal/manifest"
	"kindsoak/internal/manifest/choose"
)

// Installation is an application on a cluster, which it has to itself. Clearing the cluster removes it.
type Installation struct {
	Cluster *kindcluster.Cluster
	// App is the release that is installed.
	App *choose.App
	// TestsRelease is set if App will be upgraded.
	TestsRelease bool
	// Tag makes the names of volumes unique.
	Tag string
	// Images are those that the nodes were given.
	Images []string
	// Confine keeps the application inside the cluster. It is called before anything is created.
	Confine func(context.Context) error
	// Adapt changes the Service that load goes to, before it is created.
	Adapt func(*corev1.Service)
	// RunsCommands is set if the user's commands create objects, which then count as the application's.
	RunsCommands bool

	dynamic  dynamic.Interface
	metadata metadata.Interface
	mapper   *restmapper.DeferredDiscoveryRESTMapper
	// definitions are those of the custom kinds that the manifests bring.
	definitions map[schema.GroupKind]address
	// before is what was there before. created leaves that out, and replaced has the part that was written over.
	before     inventory
	created    []address
	replaced   map[address]*unstructured.Unstructured
	namespaces []string
	// provided are the claims that have a volume, in the form "namespace/name".
	provided []string
	// supplied has the images that Supply has met, and whether the nodes were given each.
	supplied  map[string]bool
	supplying sync.Mutex
}

// early are the kinds that others need.
var early = []string{
	"Namespace", "CustomResourceDefinition", "PriorityClass", "ServiceAccount",
	"Secret", "ConfigMap", "LimitRange", "NetworkPolicy", "Service",
}

func rank(o *manifest.Object) int {
	if i := slices.Index(early, o.Kind); i >= 0 {
		return i
	}
	return len(early)
}

// Prepare confines the cluster, and notes what it holds. It must come before anything is created.
func (in *Installation) Prepare(ctx context.Context) (err error) {
	if err := in.connect(); err != nil {
		return err
	}
	// Clearing goes in this order, so the application is gone before its confinement is.
	in.Cluster.OnClear(in.remove)
	if err := in.Confine(ctx); err != nil {
		return err
	}
	in.before, err = in.takeInventory(ctx)
	return err
}

// ServiceUnderLoad returns the Service that load goes to, once that is installed, with the loaded port first.
// It is nil for a worker that nothing feeds.
func (in *Installation) ServiceUnderLoad(ctx context.Context) (*corev1.Service, error) {
	if !in.App.TakesLoad() {
		return nil, nil
	}
	loaded := in.App.UnderLoad()
	service, err := in.Cluster.Client.CoreV1().Services(loaded.Service.Namespace).Get(ctx, ServiceName(loaded), metav1.GetOptions{})
	if err == nil {
		in.putLoadedPortFirst(service.Spec.Ports)
	}
	return service, err
}

// Apply creates every object.
func (in *Installation) Apply(ctx context.Context) error {
	return in.release(ctx, installing, nil)
}

func (in *Installation) installAll(ctx context.Context, objects []*manifest.Object) error {
	slices.SortStableFunc(objects, func(a, b *manifest.Object) int { return rank(a) - rank(b) })
	for _, o := range objects {
		if err := in.install(ctx, o); err != nil {
			return fmt.Errorf("%s: %w", o.At(""), err)
		}
	}
	return nil
}

// install applies all that stands for one object of the manifests.
func (in *Installation) install(ctx context.Context, o *manifest.Object) error {
	objects, err := in.fitted(o)
	if err != nil {
		return err
	}
	for _, object := range objects {
		if err := in.apply(ctx, o.Namespace, object); err != nil {
			return err
		}
	}
	return nil
}

// fitted is fit for an object of any kind.
func (in *Installation) fitted(o *manifest.Object) ([]*unstructured.Unstructured, error) {
	bodies, err := in.bodiesOf(o)
	if err != nil {
		return nil, err
	}
	var objects []*unstructured.Unstructured
	for _, body := range bodies {
		object := &unstructured.Unstructured{}
		if err := json.Unmarshal(body, &object.Object); err != nil {
			return nil, err
		}
		object.SetGroupVersionKind(o.GroupVersionKind)
		// A typed object has an empty status, some of whose fields an old server may not know.
		unstructured.RemoveNestedField(object.Object, "status")
		objects = append(objects, object)
	}
	return objects, nil
}

func (in *Installation) bodiesOf(o *manifest.Object) ([][]byte, error) {
	if o.Typed == nil {
		return [][]byte{o.JSON()}, nil
	}
	var bodies [][]byte
	for _, fitted := range in.fit(o) {
		body, err := json.Marshal(fitted)
		if err != nil {
			return nil, err
		}
		bodies = append(bodies, body)
	}
	return bodies, nil
}
