package bench

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kindsoak/internal/cluster/bundle"
	"kindsoak/internal/cluster/engine"
	"kindsoak/internal/cluster/podimage"
	"kindsoak/internal/suite"
	"kindsoak/workloads"
)

const deletes = "deletes.yaml"

// BenchmarkFaults counts the valid faults of a minute, from a ready cluster to its deletion, and from start to end.
func BenchmarkFaults(b *testing.B) {
	s := newStock(b)
	report := func(b *testing.B, faults int, said transcript) float64 {
		perMinute := float64(faults) / (said.when(b, "deleting$") - said.when(b, "ready after")).Minutes()
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(perMinute, "faults/min")
		b.ReportMetric(float64(faults)/said.took.Minutes(), "faults/min-with-cluster")
		return perMinute
	}
	var plain float64
	b.Run("plain", func(b *testing.B) {
		dir := b.TempDir()
		all := s.writeWorkloads(b, dir)
		script := s.script(b, "./plain.sh", dir, strconv.Itoa(all[0].Faults.Count), strconv.Itoa(all[0].Load.Rate))
		said := follow(b, script, nil)
		if b.Log(said); !script.ProcessState.Success() {
			b.FailNow()
		}
		plain = report(b, len(all)*all[0].Faults.Count, said)
	})
	b.Run("kindsoak", func(b *testing.B) {
		dir := b.TempDir()
		said := follow(b, program(b, "kindsoak", "run", deletes, "--seed", "1", "--out", dir), nil)
		faults, bytesPerRequest := validFaults(b, dir)
		if perMinute := report(b, faults, said); plain > 0 {
			b.ReportMetric(perMinute/plain, "times-plain")
		}
		b.ReportMetric(bytesPerRequest, "B/request")
	})
}

// writeWorkloads gives the plain script the very objects and image that kindsoak would use.
func (s stock) writeWorkloads(b *testing.B, dir string) []suite.Workload {
	file, err := os.Open(deletes)
	must(b, err)
	read, err := suite.Read(deletes, file)
	must(b, errors.Join(err, file.Close()))
	agent, err := bundle.Agent(b.Context(), s.engine.Arch())
	must(b, err)
	target, err := podimage.LoadTarget(b.Context(), imageFile{s.image.Ref, filepath.Join(dir, "image.tar")}, s.engine.Arch(), agent)
	must(b, err)
	for _, w := range read.Workloads {
		objects := w.Spec.Objects(workloads.Images{Target: target})
		objects.Deployment.TypeMeta = metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"}
		objects.Service.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Service"}
		objects.Budget.TypeMeta = metav1.TypeMeta{APIVersion: "policy/v1", Kind: "PodDisruptionBudget"}
		file, err := os.Create(filepath.Join(dir, w.Name+".json"))
		must(b, err)
		manifests := json.NewEncoder(file)
		must(b, errors.Join(manifests.Encode(objects.Deployment), manifests.Encode(objects.Service), manifests.Encode(objects.Budget), file.Close()))
	}
	return read.Workloads
}

// imageFile takes a pod's image in place of a cluster's nodes.
type imageFile struct{ nodeImage, path string }

func (f imageFile) Script(ctx context.Context, out io.Writer, script string) error {
	return engine.Pipe(ctx, nil, out, "run", "--rm", "--network=none", "--entrypoint", "sh", f.nodeImage, "-c", script)
}

func (f imageFile) LoadImage(_ context.Context, _ string, write func(io.Writer) error) error {
	file, err := os.Create(f.path)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}
