package manifest_test

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"kindsoak/internal/base/seeded"
	"kindsoak/internal/manifest"
	"kindsoak/internal/manifest/choose"
	"kindsoak/internal/manifest/lint"
	"kindsoak/internal/manifest/render"
)

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 2
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: web:1
          ports: [{name: http, containerPort: 8080}]
          resources:
            limits: {cpu: 500m}
`

const service = `apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector: {app: web}
  ports: [{name: http, port: 80, targetPort: http}]
`

const sample = deployment + "---\n" + service

func read(text string) *manifest.Set {
	return manifest.Read([]manifest.Source{{Name: "m.yaml", Data: []byte(text)}})
}

func edit(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(sample) }

// meaning is what would be applied.
func meaning(t *testing.T, set *manifest.Set) string {
	t.Helper()
	app, err := choose.One(set, choose.Choice{})
	if problems := set.Problems(34); err != nil || len(problems) > 0 {
		t.Fatal(err, problems)
	}
	var all []string
	for _, o := range app.Objects() {
		data, err := json.Marshal(o.Typed)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, o.Namespace+string(data))
	}
	return strings.Join(all, "\n")
}

func asJSON(text string) string {
	data, _ := yaml.YAMLToJSON([]byte(text))
	return string(data)
}

func asUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func item(document string) string {
	return "- " + strings.ReplaceAll(strings.TrimSpace(document), "\n", "\n  ") + "\n"
}

func TestEveryFormReadsTheSame(t *testing.T) {
	const added = "metadata:\n  name: web\n  uid: 1a\n  resourceVersion: \"7\"\n" +
		"  creationTimestamp: \"2026-01-02T03:04:05Z\"\n  managedFields: [{manager: x}]\n" +
		"  annotations: {kubectl.kubernetes.io/last-applied-configuration: \"{}\"}\n"
	const owned = "metadata: {name: web-1, ownerReferences: [{controller: true}]}\n"
	exported := strings.NewReplacer("metadata:\n  name: web\n", added,
		"  ports: [{name: http, port: 80",
		"  clusterIP: 10.0.0.9\n  clusterIPs: [10.0.0.9]\n  ports: [{nodePort: 30001, name: http, port: 80")
	want := meaning(t, read(sample))
	for name, text := range map[string]string{
		"empty documents": "---\n# Source: chart/none.yaml\n---\n{}\n---\n" +
			deployment + "...\n--- # next\n\n" + service + "---\n",
		"List": "apiVersion: v1\nkind: List\nitems:\n" + item(deployment) + item(service),
		"the API's list": "apiVersion: apps/v1\nkind: DeploymentList\nitems:\n" +
			item(deployment[strings.Index(deployment, "metadata"):]) + "---\n" + service,
		"JSON in a row":     asJSON(deployment) + "\n\t" + strings.ReplaceAll(asJSON(service), `"http"`, `"htt\u0070"`),
		"JSON with 2.0":     strings.Replace(asJSON(deployment), ":2,", ":2.0,", 1) + asJSON(service),
		"JSON array":        "[" + asJSON(deployment) + ",\n" + asJSON(service) + "]",
		"JSON as documents": asJSON(deployment) + "\n---\n" + asJSON(service),
		"anchors": edit("matchLabels: {app: web}", "matchLabels: &l {app: web}",
			"labels: {app: web}", "labels: {<<: *l}"),
		"a key twice": edit("  replicas: 2\n", "  replicas: 1\n  replicas: 2\n"),
		"null and false": edit("          image: web:1\n",
			"          image: web:1\n          args: null\n          tty: no\n"),
		"CRLF":             strings.ReplaceAll(sample, "\n", "\r\n"),
		"byte-order marks": "\ufeff" + deployment + "---\n\ufeff" + service,
		"PowerShell":       asUTF16("\ufeff"+strings.ReplaceAll(sample, "\n", "\r\n"), binary.LittleEndian),
		"UTF-16, no mark":  asUTF16(sample, binary.BigEndian),
		"a Helm test": sample + "---\napiVersion: v1\nkind: Pod\n" +
			"metadata: {name: t, annotations: {helm.sh/hook: test}}\n",
		"kubectl get all": "apiVersion: v1\nkind: List\nmetadata: {resourceVersion: \"\"}\nitems:\n" +
			item(exported.Replace(deployment)+"status: {replicas: 2}\n") + item(exported.Replace(service)) +
			item("apiVersion: apps/v1\nkind: ReplicaSet\n"+owned) + item("apiVersion: v1\nkind: Pod\n"+owned) +
			item("apiVersion: v1\nkind: Service\nmetadata: {name: kubernetes}\n"),
	} {
		t.Run(name, func(t *testing.T) {
			if got := meaning(t, read(text)); got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		})
	}
}

func TestFilesDirectoriesAndStandardInput(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"a/b/deploy.YML": deployment, ".git/x.yaml": "[", "notes.txt": "["} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil || os.WriteFile(path, []byte(text), 0o644) != nil {
			t.Fatal(err)
		}
	}
	sources, err := render.Load(t.Context(), render.Input{
		Paths: []string{dir, filepath.Join(dir, "a/b/deploy.YML"), "-"}, Stdin: strings.NewReader(service),
	})
	if err != nil || meaning(t, manifest.Read(sources)) != meaning(t, read(sample)) {
		t.Error(err, sources)
	}
	for path, want := range map[string]string{
		filepath.Join(dir, "none"): "no such file", t.TempDir(): "has no .yaml", "-": "at most 16 MiB",
	} {
		vast := strings.NewReader(strings.Repeat("#", 17<<20))
		_, err := render.Load(t.Context(), render.Input{Paths: []string{path}, Stdin: vast})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestEachProblemHasItsPlaceAndRemedy(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 9; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
	}
	for _, c := range []struct {
		text     string
		severity manifest.Severity
		at, want string
	}{
		{edit("apps/v1", "extensions/v1beta1"),
			manifest.Wrong, "1: Deployment/web", "1.16 removed this kind from extensions/v1beta1; use apps/v1"},
		{sample + "---\napiVersion: autoscaling/v2beta2\nkind: HorizontalPodAutoscaler\nmetadata: {name: h}",
			manifest.Wrong, "28: Horiz", "use autoscaling/v2"},
		{edit("replicas:", "replica:"), manifest.Unreadable, "6: Deployment/web", "did you mean replicas?"},
		{edit("image: web:1", "image: web:1\n          terminationGracePeriodSeconds: 60"),
			manifest.Unreadable, "16: Dep", "it belongs at spec.template.spec.terminationGracePeriodSeconds"},
		{edit("image: web:1", "image: web:1\n          preStop: {}"),
			manifest.Unreadable, "16: Dep", "it belongs at spec.template.spec.containers[].lifecycle.preStop"},
		{edit("500m", "“500m”"), manifest.Unreadable, "18: Dep", "typographic quotes"},
		{edit("500m", "500 cores"), manifest.Unreadable, "18: Dep", "not a quantity"},
		{edit("replicas: 2", `replicas: "2"`), manifest.Unreadable, "6: Dep", "no quotes"},
		{edit("replicas: 2", "replicas: 1e12"), manifest.Unreadable, "6: Dep", "whole number"},
		{edit("image: web:1", "image: web:1\n          command: [sleep, 5]"),
			manifest.Unreadable, "16: Dep", "command[1]: expected text, and found a number; put it in quotes"},
		{edit("replicas: 2", "replicas: {{ .Values.replicas }}"), manifest.Unreadable, "6", "has not been rendered"},
		{edit("  replicas: 2", "  {{- if .Values.on }}\n  replicas: 2\n  {{- end }}"),
			manifest.Unreadable, "6", "has not been rendered"},
		{edit("web:1", `"{{ .Values.image }}"`), manifest.Unreadable, "15: Dep", "has not been rendered"},
		{edit("web:1", "web:${TAG}"), manifest.Unreadable, "15: Dep", "has not been rendered"},
		{edit("kind: Service", "kind: Servce"), manifest.Unreadable, "21: Servce/web", "did you mean v1 Service?"},
		{edit("apps/v1", "v1"), manifest.Unreadable, "2: Dep", "did you mean apps/v1 Deployment?"},
		{sample + "---\napiVersion: monitoring.example/v1\nkind: Monitor\nmetadata: {name: m}",
			manifest.Note, "28: Monitor/m", "a kind cluster lacks Monitor"},
		{edit("selector: {app: web}", "selector: {app: wbe}"), manifest.Wrong, "25: Service/web",
			"matches no pod in the namespace default; the pods of Deployment/web in default have app=web"},
		{edit("matchLabels: {app: web}", "matchLabels: {app: wbe}"), manifest.Wrong, "7: Dep", "does not match the labels"},
		{sample + "---\n" + strings.ReplaceAll(service, "web", "canary"),
			manifest.Doubtful, "33: Service/canary", "matches no pod"},
		{edit("targetPort: http", "targetPort: htpp"), manifest.Wrong, "26: Service/web", `a port named "htpp"`},
		{edit("image: web:1", "image: web:1\n          args: [«hi»]"), manifest.Doubtful, "16: Dep", "typographic quotes"},
		{edit("image: web:1", "image: *hush"), manifest.Unreadable, "15", "an alias has no anchor; put"},
		{service, manifest.Doubtful, "6: Service/web", "also give the workload"},
		{sample + "---\n" + strings.Replace(service, "80", "81", 1), manifest.Doubtful, "20: Service/web", "m.yaml:28 defines it again"},
		{deployment + service, manifest.Unreadable, "19", `the key "apiVersion" is repeated`},
		{edit("kind: Service\n", ""), manifest.Unreadable, "20", "lacks its apiVersion or its kind"},
		{edit("  replicas: 2", "\treplicas: 2"), manifest.Unreadable, "6", "indented with a tab"},
		{edit("kind: Dep", "kind:\u00a0Dep"), manifest.Unreadable, "2", "non-breaking space"},
		{edit("web:1", "'web"), manifest.Unreadable, "15", "not valid YAML"},
		{"kind: Kustomization", manifest.Unreadable, "1", "kubectl kustomize"},
		{"```yaml\n" + sample + "```", manifest.Unreadable, "1", "a Markdown code fence"},
		{"// mine\n{\n\"kind\": \"List\"}", manifest.Unreadable, "1", "a // comment"},
		{"{apiVersion: v1, kind: list, items: []}", manifest.Unreadable, "1", "write List"},
		{"# nothing\n", manifest.Unreadable, "1", "no Kubernetes object"},
		{"\x1f\x8b\x08\x00", manifest.Unreadable, "1", "not text"},
		{strings.Repeat("[", 200) + strings.Repeat("]", 200), manifest.Unreadable, "1", "more than 100 levels"},
		{"a: " + strings.Repeat("[", 1<<19), manifest.Unreadable, "1", "more than 100 levels"},
		{"a: &a [*a]", manifest.Unreadable, "1", "more than 100 levels"},
		{bomb, manifest.Unreadable, "", "more than 1000000 values"},
	} {
		problems := read(c.text).Problems(34)
		if len(problems) == 0 || problems[0].Severity != c.severity ||
			!strings.HasPrefix(problems[0].Error(), "m.yaml:"+c.at) || !strings.Contains(problems[0].Error(), c.want) {
			t.Errorf("want %s at %s with %q, got %.300q", c.severity, c.at, c.want, problems)
		}
	}
}

func TestARemovedAPIWorksOnVersionsThatHaveIt(t *testing.T) {
	set := read(sample + "---\napiVersion: policy/v1beta1\nkind: PodDisruptionBudget\n" +
		"metadata: {name: b}\nspec: {selector: {}}")
	if set.Check(24) != nil || set.Check(25) == nil {
		t.Error(set.Check(24), set.Check(25))
	}
}

func TestSecretsAreHiddenInEveryForm(t *testing.T) {
	set := read(sample + `---
apiVersion: v1
kind: Secret
metadata: {name: s}
data: {a: aHVudGVyMi1sb25n, bad: "not base64 hush"}
stringData: {pin: 1234, file: "[\nfirst line\nsay \"second\"\n", longer: hunter2-long-and-more}
`)
	const line = `x=hunter2-long; aHVudGVyMi1sb25n hunter2-long-and-more pin 1234 port 12345 [first line] "say \"second\""`
	const want = `x=[secret]; [secret] [secret] pin [secret] port 12345 [[secret]] "[secret]"`
	if got := set.Scrub(line); got != want {
		t.Errorf("got %s", got)
	}
	if err := set.Check(34); err == nil || strings.Contains(err.Error(), "hush") || strings.Contains(err.Error(), "1234") {
		t.Errorf("got %v", err)
	}
}

// survives holds for any input: every problem has a place and a remedy, and what has none can be used.
func survives(text string) error {
	set := read(text)
	for _, p := range lint.Examine(set, lint.Target{Minor: 34}).Problems {
		if p.File != "m.yaml" || p.Line < 1 || p.Text == "" || p.Remedy == "" {
			return fmt.Errorf("an incomplete problem: %w", p)
		}
	}
	app, _ := choose.One(set, choose.Choice{})
	if usable := app != nil && set.Check(34) == nil; !usable {
		return nil
	}
	if app.Paths()[0] != "/" || app.Protocol() == "" {
		return fmt.Errorf("no path or protocol for %s", app)
	}
	for _, o := range app.Objects() {
		if !json.Valid(o.JSON()) {
			return fmt.Errorf("%s is not JSON", o.JSON())
		}
	}
	return nil
}

func TestDamagedManifestsAreUsableOrRefusedWithAPlace(t *testing.T) {
	pieces := []string{"", " ", "\n", "- ", ": ", "null", "-1", "[]", "{}", "&a ", "*a", "\n---\n", "“", "{{", "<<: "}
	seeded.Check(t, func(t *rapid.T) {
		text := sample
		for range rapid.IntRange(1, 3).Draw(t, "changes") {
			from := rapid.IntRange(0, len(text)).Draw(t, "from")
			to := min(len(text), from+rapid.IntRange(0, 12).Draw(t, "length"))
			text = text[:from] + rapid.SampledFrom(pieces).Draw(t, "with") + text[to:]
		}
		if err := survives(text); err != nil {
			t.Fatal(err)
		}
	})
}

func FuzzRead(f *testing.F) {
	examples, _ := filepath.Glob("../../examples/*/*.yaml")
	for _, path := range examples {
		data, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(data))
	}
	f.Add(asJSON(deployment) + asJSON(service))
	f.Fuzz(func(t *testing.T, text string) {
		if err := survives(text); err != nil {
			t.Fatal(err)
		}
	})
}
