package deploy

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"kindsoak/internal/app/manifest"
)

const (
	pollInterval = 250 * time.Millisecond
	// definitionDelay is how long a kind may take to appear after its definition.
	definitionDelay = 10 * time.Second
)

func (in *Installation) api() rest.Interface { return in.Cluster.Client.Discovery().RESTClient() }

func (in *Installation) create(ctx context.Context, o *manifest.Object, b body) error {
	collection, err := in.collectionOf(ctx, o)
	if err != nil {
		return err
	}
	object := path.Join(collection, b.name)
	err = in.api().Post().AbsPath(collection).SetHeader("Content-Type", "application/json").Body(b.json).Do(ctx).Error()
	if err == nil {
		in.created = append(in.created, object)
	} else if apierrors.IsAlreadyExists(err) { // Such as the namespace `default`, or its account.
		err = in.api().Patch(types.MergePatchType).AbsPath(object).Body(b.json).Do(ctx).Error()
	}
	if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsForbidden(err) {
		return fmt.Errorf("the API server of %s refuses it: %w; correct that, or choose another version with --k8s", in.Cluster.Spec.Version, err)
	}
	if err == nil && o.Kind == "Namespace" {
		return in.enter(ctx, b.name)
	}
	return err
}

func (in *Installation) collectionOf(ctx context.Context, o *manifest.Object) (string, error) {
	root := path.Join("/apis", o.Group, o.Version)
	if o.Group == "" {
		root = "/api/v1"
	}
	var found metav1.APIResource
	err := wait.PollUntilContextTimeout(ctx, pollInterval, definitionDelay, true, func(ctx context.Context) (bool, error) {
		var served metav1.APIResourceList
		data, err := in.api().Get().AbsPath(root).DoRaw(ctx)
		if err == nil {
			err = json.Unmarshal(data, &served)
		} else if apierrors.IsNotFound(err) {
			err = nil
		}
		for _, resource := range served.APIResources {
			if resource.Kind == o.Kind && !strings.Contains(resource.Name, "/") {
				found = resource
			}
		}
		return found.Name != "", err
	})
	switch {
	case wait.Interrupted(err) && ctx.Err() == nil:
		return "", fmt.Errorf("a cluster of %s lacks %s of %s; leave it out, or choose another version with --k8s", in.Cluster.Spec.Version, o.Kind, o.GroupVersion())
	case err != nil || !found.Namespaced:
		return path.Join(root, found.Name), err
	}
	return path.Join(root, "namespaces", o.Namespace, found.Name), in.enter(ctx, o.Namespace)
}

// enter makes a namespace, unless it is there, and the account without which it takes no pods.
func (in *Installation) enter(ctx context.Context, name string) error {
	if slices.Contains(in.namespaces, name) {
		return nil
	}
	if _, err := in.Cluster.Client.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{}); err == nil {
		in.created = append(in.created, "/api/v1/namespaces/"+name)
	} else if !apierrors.IsAlreadyExists(err) {
		return err
	}
	in.namespaces = append(in.namespaces, name)
	return in.Cluster.AdmitPods(ctx, name)
}
