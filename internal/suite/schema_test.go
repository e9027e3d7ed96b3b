package suite

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"
)

func schemaCheck(t *testing.T) func(suite string) error {
	t.Helper()
	text, err := Schema()
	path := filepath.Join(t.TempDir(), "schema.json")
	if err == nil {
		err = os.WriteFile(path, text, 0o644)
	}
	compiled, compileErr := jsonschema.NewCompiler().Compile(path)
	if err != nil || compileErr != nil {
		t.Fatal(err, compileErr)
	}
	return func(suite string) error {
		converted, err := yaml.YAMLToJSON([]byte(suite))
		if err != nil {
			t.Fatal(err)
		}
		document, err := jsonschema.UnmarshalJSON(bytes.NewReader(converted))
		if err != nil {
			t.Fatal(err)
		}
		return compiled.Validate(document)
	}
}

func TestTheSchemaAcceptsEverySuiteOfTheProject(t *testing.T) {
	check := schemaCheck(t)
	paths, _ := filepath.Glob("../../e2e/suites/*.yaml")
	paths = append(paths, "../../e2e/testdata/routes.yaml", "../../e2e/testdata/manifests.yaml")
	for _, path := range append(paths, "../../examples/suite.yaml") {
		text, err := os.ReadFile(path)
		if err == nil {
			err = check(string(text))
		}
		if err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestTheSchemaAndTheReaderKnowTheSameWords(t *testing.T) {
	check := schemaCheck(t)
	for _, setting := range []string{
		"app: X", "onSigterm: X", "pid1: X", "readiness: X", "preStop: {type: X}", "sidecar: X", "strategy: X",
		"routes: [X]", "redeploy: {liveness: X}", "load: {method: X}", "load: {protocol: X}", "faults: {mix: {X: 1}}",
		"expect: {loss: X}", "expect: {allow: X}", "loadBalancer: {externalTrafficPolicy: X}",
	} {
		suite := "workloads: [{name: a, " + setting + "}]"
		_, err := Read("suite", strings.NewReader(suite))
		if err == nil || check(suite) == nil {
			t.Fatalf("%s was accepted", setting)
		}
		_, listed, _ := strings.Cut(err.Error(), "one of ")
		words := regexp.MustCompile(`[\w-]+`).FindAllString(listed, -1)
		refused := func(word string) bool { return check(strings.Replace(suite, "X", word, 1)) != nil }
		if len(words) < 2 || slices.ContainsFunc(words, refused) {
			t.Errorf("%s: the schema refuses one of %q", setting, words)
		}
	}
}

func TestTheSchemaRefusesMistakes(t *testing.T) {
	check := schemaCheck(t)
	for _, suite := range []string{
		"{}", "workloads: [{name: a, graze: 3s}]", "workloads: [{name: a, grace: 30}]",
		"workloads: [{name: a, replicas: two}]", "{workloads: [], cluster: {kubeProxy: {mode: X}}}",
	} {
		if check(suite) == nil {
			t.Errorf("%s was accepted", suite)
		}
	}
}
