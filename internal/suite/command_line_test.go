package suite_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"kindsoak/internal/manifest"
	"kindsoak/internal/suite"
	"kindsoak/results/history"
)

// tier returns a Deployment with its Service. Each port has the form "name:number".
func tier(name string, ports ...string) string {
	var served []string
	for _, port := range ports {
		served = append(served, "{name: "+strings.Replace(port, ":", ", port: ", 1)+"}")
	}
	return fmt.Sprintf(`
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: %[1]s}, spec: {replicas: 2, selector: {matchLabels: {app: %[1]s}},
  template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: main, image: "server:1"}]}}}}
---
{apiVersion: v1, kind: Service, metadata: {name: %[1]s}, spec: {selector: {app: %[1]s}, ports: [%s]}}
`, name, strings.Join(served, ", "))
}

func setOf(text string) *manifest.Set {
	return manifest.Read([]manifest.Source{{Name: "m.yaml", Data: []byte(text)}})
}

// onRoute describes each workload on a route in one line, or else the error.
func onRoute(manifests suite.Manifests, route history.Route, keysAndValues ...string) string {
	settings := []suite.Setting{suite.List("routes", []string{string(route)})}
	for i := 0; i < len(keysAndValues); i += 2 {
		settings = append(settings, suite.Text(keysAndValues[i], keysAndValues[i+1]))
	}
	s, err := suite.Of(manifests, settings)
	if err != nil {
		return err.Error()
	}
	var lines []string
	for _, w := range s.Workloads {
		w, r := w.OnRoute(route, time.Second)
		lines = append(lines, fmt.Sprintf("%s: %s; %s %s by %s; %s; own route %q; unfit %q; untested %q",
			w.Name, w.App, w.Load.Protocol, w.Load.Path, r.Facts().Traits.Title, w.Faults.Mix, w.OwnRoute, w.Unfit, w.NotTested))
	}
	return strings.Join(lines, "\n")
}

// wantParts takes a part that begins with "!" for one that must be absent.
func wantParts(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if text, absent := strings.CutPrefix(part, "!"); strings.Contains(got, text) == absent {
			t.Errorf("want %q in:\n%s", part, got)
		}
	}
}

func TestAllHasEachPortOfEachWorkloadOnce(t *testing.T) {
	set := setOf(tier("front", "http:80", "ws:81", "metrics:9090") + tier("back", "grpc:9000") + tier("db", "postgres:5432"))
	got := onRoute(suite.Manifests{Set: set, All: true}, history.Service)
	wantParts(t, got, "front-http: ", "front-ws: Deployment/front behind Service/front, port 81; websocket",
		"back: Deployment/back behind Service/back, port 9000; grpc", `unfit "its ports seem to be for a database`,
		"no load went to its port 9090", "!port 81\"", "Deployment/db: it was installed", "!Deployment/back: it was installed")
	if count := strings.Count(got, "\n") + 1; count != 4 {
		t.Errorf("%d workloads:\n%s", count, got)
	}
	wantParts(t, onRoute(suite.Manifests{Set: set, All: true}, history.Service, "select.workload", "back"), "leave out --workload")
}

func TestAnotherWorkloadsServiceIsAFrontend(t *testing.T) {
	manifests := suite.Manifests{Set: setOf(tier("front", "http:80") + tier("db", "postgres:5432"))}
	choice := []string{"select.workload", "db", "select.service", "front"}
	wantParts(t, onRoute(manifests, history.Router, choice...),
		"db: Deployment/db, called by Deployment/front behind Service/front, port 80; http / by the backend's Service")
	wantParts(t, onRoute(manifests, history.Service, append(choice, "load.protocol", "sse")...), "cannot be tied to a backend's pod")
	wantParts(t, onRoute(manifests, history.Service, append(choice, "select.port", "99")...), `there is no port "99"`)
	wantParts(t, onRoute(manifests, history.Service, "select.workload", "db", "select.service", "nope"), `there is no service "nope"`)
}

func TestAnOldReleaseMustBeOfTheSameApplication(t *testing.T) {
	released := tier("web", "http:80")
	for next, want := range map[string]string{
		tier("web", "web:80"):                                 "upgraded from the old release and back; http / by the Service; redeploy=1;",
		tier("web", "http:8080"):                              "upgraded from the old release",
		tier("api", "http:80"):                                "the old release has no Deployment/api",
		strings.ReplaceAll(released, "app: web", "app: shop"): "m.yaml:3: Deployment/web: the selector differs",
	} {
		wantParts(t, onRoute(suite.Manifests{Set: setOf(next), Old: setOf(released)}, history.Service), want)
	}
	wantParts(t, onRoute(suite.Manifests{Set: setOf(released + tier("api", "http:80")), Old: setOf(released), All: true}, history.Service),
		"web: Deployment/web behind Service/web, port 80, upgraded", `unfit "the old release lacks it"`)
}

const ingress = `
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: shop
  annotations: {nginx.ingress.kubernetes.io/proxy-next-upstream: error, meta.helm.sh/release-name: shop}
spec:
  rules:
    - host: shop.test
      http: {paths: [{path: /api/v.*, pathType: ImplementationSpecific, backend: {service: {name: web, port: {number: 80}}}}]}
`

const httpRoute = `
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: public}]
  rules:
    - matches: [{path: {value: /cart}}]
      filters: [{type: ExtensionRef}]
      backendRefs: [{name: web, port: 80}]
`

func TestTheApplicationsOwnRouteIsTakenOrNamed(t *testing.T) {
	by := func(route history.Route, more string, settings ...string) string {
		return onRoute(suite.Manifests{Set: setOf(tier("web", "http:80") + more)}, route, settings...)
	}
	wantParts(t, by(history.Service, ingress), `own route "ingress"`, "Ingress/shop: the load bypassed it", "give --route ingress")
	wantParts(t, by(history.Service, httpRoute), `own route "gateway"`, "give --route gateway", "!lacks")
	wantParts(t, by(history.Ingress, ingress), "http /api/v by the Ingress controller", `own route ""`, "!bypassed it",
		"without its annotations nginx.ingress.kubernetes.io/proxy-next-upstream\"")
	wantParts(t, by(history.Ingress, ingress, "load.path", "/api/v2"), "http /api/v2 by")
	wantParts(t, by(history.Ingress, ingress, "load.protocol", "grpc"), "a plain one was made")
	wantParts(t, by(history.Ingress, strings.Replace(ingress, "proxy-next-upstream", "rewrite-target", 1)), "http / by")
	wantParts(t, by(history.Ingress, strings.Replace(ingress, "number: 80", "number: 81", 1)), "a plain one was made", "does not lead to the port")
	wantParts(t, by(history.Ingress, ingress, "load.path", "/other"), "no rule of Ingress/shop lets this request in", "shop.test/api/v")
	wantParts(t, by(history.Service, ingress, "load.headers.Host", "localhost"), `own route "ingress"`)
	wantParts(t, by(history.Gateway, httpRoute), "http /cart by the Gateway", "HTTPRoute/shop: Traefik served it without its filters ExtensionRef")
	wantParts(t, by(history.Gateway, strings.Replace(httpRoute, "port: 80", "port: [80]", 1)), "HTTPRoute/shop: it cannot be read")
}

func TestAChangeOfReleaseDoesNotMendOrHideWhatItBreaks(t *testing.T) {
	web := tier("web", "http:80")
	upgrade := func(old, next string, all bool, settings ...string) string {
		return onRoute(suite.Manifests{Set: setOf(next), Old: setOf(old), All: all}, history.Ingress, settings...)
	}
	wantParts(t, upgrade(web+ingress, web+strings.Replace(ingress, "number: 80", "name: gone", 1), false), "every request would fail")
	wantParts(t, upgrade(web, web+ingress, false), "http / by", "a plain one was made")
	wantParts(t, upgrade(web, tier("web", "other:81"), true), "clients must find the same Service")
	wantParts(t, upgrade(web, web, false, "faults.mix.drain", "1"), "; redeploy=1;")
	api := tier("api", "http:80")
	wantParts(t, upgrade(web+api, web+strings.Replace(api, "server:1", "server:2", 1), false, "select.workload", "web"),
		"Deployment/api: it changed with the release")
}
