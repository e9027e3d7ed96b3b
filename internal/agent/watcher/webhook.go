package watcher

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"
)

// Webhook is an admission webhook on the node's loopback, which only the API server on that node calls.
type Webhook struct {
	URL string
	// Certificate is self-signed, and in PEM.
	Certificate []byte
}

// JobLabel has the name of a pod's Job, on every version of Kubernetes.
const JobLabel = "job-name"

// PendingAdmission is a controller's request, which waits until it is admitted by its ID.
// It creates a pod of the Job, or else deletes the Pod.
type PendingAdmission struct {
	ID                        uint64
	Namespace, Pod, UID, Node string
	Job                       string
}

// webhook delays requests, and never refuses one.
type webhook struct {
	report func(Observation)

	mu     sync.Mutex
	lastID uint64
	held   map[uint64]chan struct{}
}

func (g *webhook) open(ctx context.Context) error {
	certificate, encoded, err := selfSigned()
	if err != nil {
		return err
	}
	listener, err := tls.Listen("tcp4", "127.0.0.1:0", &tls.Config{Certificates: []tls.Certificate{certificate}})
	if err != nil {
		return err
	}
	server := &http.Server{Handler: g, ReadHeaderTimeout: time.Minute}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	go func() { _ = server.Serve(listener) }()
	g.report(Observation{At: time.Now(), Webhook: &Webhook{URL: "https://" + listener.Addr().String(), Certificate: encoded}})
	return nil
}

// review is as much of an AdmissionReview as the webhook needs.
type review struct {
	Request struct {
		UID       string
		UserInfo  struct{ Username string }
		Namespace string
		Object    struct {
			Metadata struct{ Labels map[string]string }
		}
		OldObject struct {
			Metadata struct{ Namespace, Name, UID, DeletionTimestamp string }
			Spec     struct{ NodeName string }
		}
	}
}

func (g *webhook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	const (
		controllers = "system:serviceaccount:kube-system:"
		allowed     = `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{"uid":%q,"allowed":true}}`
	)
	var asked review
	if err := json.NewDecoder(r.Body).Decode(&asked); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	pod, node := asked.Request.OldObject.Metadata, asked.Request.OldObject.Spec.NodeName
	switch job := asked.Request.Object.Metadata.Labels[JobLabel]; {
	case !strings.HasPrefix(asked.Request.UserInfo.Username, controllers):
	case job != "": // The request for a deletion has no such object.
		g.hold(r.Context(), PendingAdmission{Namespace: asked.Request.Namespace, Job: job})
	case pod.DeletionTimestamp == "" && node != "":
		g.hold(r.Context(), PendingAdmission{Namespace: pod.Namespace, Pod: pod.Name, UID: pod.UID, Node: node})
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = fmt.Fprintf(w, allowed, asked.Request.UID)
}

func (g *webhook) hold(ctx context.Context, request PendingAdmission) {
	admitted := make(chan struct{})
	g.mu.Lock()
	g.lastID++
	request.ID, g.held[g.lastID] = g.lastID, admitted
	g.mu.Unlock()
	g.report(Observation{At: time.Now(), PendingAdmission: &request})
	select {
	case <-admitted:
	case <-ctx.Done():
	}
}

func (g *webhook) admit(id uint64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if admitted, ok := g.held[id]; ok {
		close(admitted)
		delete(g.held, id)
	}
}
