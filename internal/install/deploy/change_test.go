package deploy

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"kindsoak/chaos"
	"kindsoak/internal/cluster"
	"kindsoak/internal/manifest"
	"kindsoak/internal/manifest/choose"
)

func (s *apiServer) note(how string, object *unstructured.Unstructured) {
	if kind := object.GetKind(); kind == "Job" || kind == "Deployment" {
		s.log = append(s.log, how+object.GetName())
	}
}

// run stands in for the controllers. A Job's name says how it ends, and a workload that is "unready" never rolls out.
func (s *apiServer) run(object, before *unstructured.Unstructured) {
	status := `{"status":{"conditions":[{"type":"Complete","status":"True"}]}}`
	switch name := object.GetName(); {
	case object.GetKind() == "Deployment" && object.GetLabels()["unready"] == "":
		status = `{"status":{"replicas":2,"updatedReplicas":2,"readyReplicas":2,"availableReplicas":2,
			"conditions":[{"type":"Available","status":"True"},{"type":"Progressing","status":"True","reason":"NewReplicaSetAvailable"}]}}`
	case object.GetKind() != "Job", name == "hangs":
		status = "{}"
	case name == "fails":
		status = strings.Replace(status, "Complete", "Failed", 1)
	}
	_ = json.Unmarshal([]byte(status), &object.Object)
	if before == nil || object.GetKind() != "Job" {
		s.note("+", object)
	}
}

func job(name, annotations, image string) string {
	return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: %s, annotations: {%s}},
  spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: %q}]}}}}
---
`, name, annotations, image)
}

// upgradeOf installs one release, and returns it as the Old of another.
func upgradeOf(t *testing.T, before, after string) (*Installation, *apiServer, *choose.App) {
	t.Helper()
	in, api, err := install(t, before)
	if err != nil {
		t.Fatal(err)
	}
	app, err := choose.One(manifest.Read([]manifest.Source{{Name: "m.yaml", Data: []byte(after)}}), choose.Choice{})
	if err == nil {
		err = app.From(in.App.Set)
	}
	if err != nil {
		t.Fatal(err)
	}
	in.TestsRelease = true
	return in, api, app
}

func TestAReleaseGoesInTheOrderOfItsTool(t *testing.T) {
	helm := sample + job("after", `helm.sh/hook: "post-install, post-upgrade"`, "a") +
		job("a", `helm.sh/hook: pre-upgrade, helm.sh/hook-weight: "1", helm.sh/hook-delete-policy: hook-succeeded`, "a") +
		job("c", "helm.sh/hook: pre-upgrade", "a") + job("b", "helm.sh/hook: pre-upgrade", "a") +
		job("undo", "helm.sh/hook: pre-rollback", "a") + job("test", "helm.sh/hook: test", "a")
	argo := sample + job("smoke", "argocd.argoproj.io/hook: PostSync", "a") + job("never", "argocd.argoproj.io/hook: Skip", "a") +
		job("early", `argocd.argoproj.io/sync-wave: "-1"`, "a") + job("first", "helm.sh/hook: pre-install", "a")
	for name, c := range map[string]struct{ before, after, install, upgrade, rollback string }{
		"Helm": {helm, helm, "+web +after", "+b +c +a -a +web -after +after", "+undo +web"},
		"Argo CD": {
			argo, argo, "+first +early +web +smoke", "-first +first +web -smoke +smoke", "-first +first +web -smoke +smoke",
		},
		"kubectl": {
			sample + job("same", "", "a") + job("changed", "", "a") + job("v1", "", "a"),
			sample + job("same", "note: b", "a") + job("changed", "", "b") + job("v2", "", "a"),
			"+web +same +changed +v1", "-changed +web +changed +v2 -v1", "-changed +web +changed +v1 -v2",
		},
	} {
		in, api, app := upgradeOf(t, c.before, c.after)
		expect := func(want string, err error) {
			if got := strings.Join(api.log, " "); got != want || err != nil {
				t.Errorf("%s: got %q, %v; want %q", name, got, err, want)
			}
			api.log = nil
		}
		expect(c.install, nil)
		expect(c.upgrade, in.Change(t.Context(), app))
		expect(c.rollback, in.Change(t.Context(), app.Old))
	}
}

func TestAHookOrJobThatDoesNotSucceedEndsTheRelease(t *testing.T) {
	for added, want := range map[string]struct {
		err cluster.HookError
		log string
	}{
		job("fails", "helm.sh/hook: pre-upgrade", "a"):        {cluster.HookError{Object: "Job/fails"}, "+fails"},
		job("hangs", "argocd.argoproj.io/hook: PreSync", "a"): {cluster.HookError{Object: "Job/hangs", Hung: true}, "+hangs"},
		job("fails", "", "a"):                                 {cluster.HookError{Object: "Job/fails"}, "+web +fails"},
	} {
		in, api, app := upgradeOf(t, sample, sample+added)
		api.log = nil
		got, _ := errors.AsType[*cluster.HookError](changeUntilIdle(t, in, app))
		if log := strings.Join(api.log, " "); got == nil || *got != want.err || log != want.log {
			t.Errorf("got %v after %q, want %+v", got, log, want)
		}
	}
}

func TestAWaveThatNeverBecomesHealthyIsAStall(t *testing.T) {
	unready := strings.Replace(sample, "{name: web}", "{name: web, labels: {unready: a}}", 1)
	in, api, app := upgradeOf(t, sample, unready+job("smoke", "argocd.argoproj.io/hook: PostSync", "a"))
	if err := changeUntilIdle(t, in, app); !errors.Is(err, chaos.ErrUnsettled) || strings.Contains(fmt.Sprint(api.log), "smoke") {
		t.Errorf("got %v, after %q", err, api.log)
	}
}

func changeUntilIdle(t *testing.T, in *Installation, app *choose.App) error {
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	return in.Change(ctx, app)
}

func TestAReleaseWritesTheReplicasAsTheyAreBesideAnAutoscaler(t *testing.T) {
	const autoscaler = `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
  spec: {scaleTargetRef: {kind: Deployment, name: web}, minReplicas: 3, maxReplicas: 6}}`
	for name, c := range map[string]struct {
		text     string
		replicas int
		want     string
	}{
		"written":          {sample + autoscaler, 3, "2"},
		"not written":      {strings.Replace(sample, "  replicas: 2\n", "", 1) + autoscaler, 3, "<nil>"},
		"chosen by a flag": {sample + autoscaler, 4, "4"},
	} {
		app, err := choose.One(manifest.Read([]manifest.Source{{Name: "m.yaml", Data: []byte(c.text)}}), choose.Choice{})
		if err != nil {
			t.Fatal(err)
		}
		app.Workload.Replicas = c.replicas
		bodies, err := (&Installation{App: app, TestsRelease: true}).bodiesOf(app.Workload.Object)
		var object struct {
			Spec struct {
				Replicas *int `json:"replicas"`
			} `json:"spec"`
		}
		if err = errors.Join(err, json.Unmarshal(bodies[0], &object)); err != nil {
			t.Fatal(err)
		}
		got := "<nil>"
		if object.Spec.Replicas != nil {
			got = fmt.Sprint(*object.Spec.Replicas)
		}
		if got != c.want {
			t.Errorf("%s: got %s replicas", name, got)
		}
	}
}
