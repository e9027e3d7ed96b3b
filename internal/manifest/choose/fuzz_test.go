package choose_test

import (
	"fmt"
	"strings"
	"testing"

	"kindsoak/internal/manifest"
	"kindsoak/internal/manifest/choose"
)

// shop has a workload of each sort that a choice can name.
var shop = sample +
	"---\n" + strings.ReplaceAll(sample, "web", "api") +
	"---\n" + strings.ReplaceAll(edit("kind: Deployment", "kind: StatefulSet", "name: web\nspec:\n  selector: {",
	"name: peers\nspec:\n  selector: {", "app: web", "app: peers"), "name: web", "name: api") +
	"---\n" + strings.ReplaceAll(deployment, "web", "worker") +
	"---\n" + strings.ReplaceAll(edit("port: 80,", "port: 53, protocol: UDP,"), "web", "dns") +
	"---\n" + strings.ReplaceAll(edit("8080", "5432", "name: web\nspec", "name: web\n  namespace: data\nspec"), "web", "db") +
	"---\n" + strings.ReplaceAll(service, "web", "nothing") +
	"---\n{apiVersion: batch/v1, kind: Job, metadata: {name: job}, spec: {template: {spec: {containers: [{name: a, image: a}]}}}}"

// checkChoice holds of any choice: it is refused, or it gives an application that is the one asked for and can be used.
func checkChoice(t *testing.T, set *manifest.Set, choice choose.Choice) {
	app, err := choose.One(set, choice)
	if err != nil {
		return
	}
	if asked := strings.ToLower(choice.Workload); !strings.HasSuffix(asked, app.Workload.Name) && asked != "" ||
		choice.Service != "" && !strings.EqualFold(choice.Service, app.UnderLoad().ServiceName()) {
		t.Errorf("%+v gives %s", choice, app)
	}
	if app.UnderLoad().Paths()[0] != "/" || app.UnderLoad().Protocol() == "" || app.NodesNeeded() < 1 || len(app.Objects()) == 0 {
		t.Errorf("%+v gives %s, which cannot be used", choice, app)
	}
	if err := app.From(set); err != nil && !app.IsWorker() {
		t.Errorf("%+v: from the same release: %v", choice, err)
	}
}

func TestEveryChoiceIsHonouredOrRefused(t *testing.T) {
	set := read(shop)
	names := []string{"", "web", "API", "peers", "worker", "dns", "db", "nothing", "job", "statefulset/api", "data/deployment/db", "/"}
	for _, workload := range names {
		for _, service := range names {
			for _, port := range []string{"", "80", "http", "53", "-1"} {
				checkChoice(t, set, choose.Choice{Workload: workload, Service: service, Port: port})
			}
		}
	}
	for choice, want := range map[choose.Choice]string{
		{Workload: "worker", Service: "typo"}: `there is no service "typo"`,
		{Workload: "dns"}:                     "no Service leads to a TCP port of Deployment/dns",
		{Workload: "typo", Service: "web"}:    `there is no workload "typo"`,
		{Workload: "api", Service: "web"}:     "there is a choice of workload",
	} {
		if _, err := choose.One(set, choice); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%+v: got %v", choice, err)
		}
	}
}

func FuzzChoice(f *testing.F) {
	f.Add(shop, "worker", "web", "")
	f.Add(shop, "db", "web", "http")
	f.Add(sample, "deployment/web", "web", "80")
	f.Fuzz(func(t *testing.T, text, workload, service, port string) {
		set := read(text)
		if set.Check(34) != nil {
			_, _ = choose.One(set, choose.Choice{Workload: workload, Service: service, Port: port})
			return
		}
		_, _ = choose.All(set)
		checkChoice(t, set, choose.Choice{Workload: workload, Service: service, Port: port})
	})
}
