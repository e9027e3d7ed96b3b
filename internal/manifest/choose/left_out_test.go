package choose_test

import (
	"strings"
	"testing"

	"kindsoak/internal/manifest/choose"
)

func TestWhatARunLeavesOutIsListed(t *testing.T) {
	for text, want := range map[string]string{
		sample: "",
		sample + "---\n" + strings.ReplaceAll(sample, "web", "api"):                             "Deployment/api: it was installed, but not disrupted",
		sample + "---\n{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: i}}":  "Ingress/i: the load bypassed it",
		sample + "---\n{apiVersion: monitoring.example/v1, kind: Monitor, metadata: {name: m}}": "Monitor/m: it was left out",
		sample + "---\n{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: c}}":      "stood in for its volume",
		edit("targetPort: http}", "targetPort: http}, {name: metrics, port: 9090}"):             "no load went to its port 9090",
	} {
		app, err := choose.One(read(text), choose.Choice{Workload: "web"})
		if err != nil {
			t.Fatal(err)
		}
		got := app.LeftOut("service", nil)
		if len(got) != min(1, len(want)) || !strings.Contains(strings.Join(got, ""), want) {
			t.Errorf("want %q, got %q", want, got)
		}
	}
}
