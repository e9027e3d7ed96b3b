package bench

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"kindsoak/internal/agent"
	"kindsoak/internal/cluster/kindcluster"
	"kindsoak/results"
)

var (
	soakFor = flag.Duration("soak", 0, "how long a soak goes on, if not its usual time")
	soakOf  = flag.String("soak-workloads", "", "the workloads that BenchmarkSoak runs, if not all")
	soakOut = flag.String("soak-out", "", "a directory in which a soak keeps its run")
)

const sampleEvery = 15 * time.Second

// BenchmarkSoak runs the suite `default` for a long time.
func BenchmarkSoak(b *testing.B) {
	args := []string{"run", "default"}
	if *soakOf != "" {
		args = append(args, "--workload", *soakOf)
	}
	soak(b, cmp.Or(*soakFor, 45*time.Minute), args...)
}

// BenchmarkJourneys starts a journey of two steps 200 times a second, half in each mode, and has each write read back.
func BenchmarkJourneys(b *testing.B) {
	must(b, program(b, "../examples/images.sh", "orders").Run())
	dir := soak(b, cmp.Or(*soakFor, 30*time.Minute), "check", "-f", "../examples/orders/fixed.yaml",
		"--journey", "../examples/orders/journey.yaml", "--workload", "web", "--rate", "100")
	judged, err := results.ReadRun(dir)
	must(b, err)
	b.ReportMetric(float64(judged.Cells[0].Ledger.Verified), "writes")
}

// soak runs kindsoak, watches from outside all that could grow, and returns the run's directory.
// It needs a Docker daemon on the same Linux kernel, and the right to look into its processes.
func soak(b *testing.B, length time.Duration, args ...string) string {
	dir := cmp.Or(*soakOut, b.TempDir())
	run := program(b, "kindsoak", append(args, "--timing", "both", "--duration", length.String(), "--seed", "1", "--out", dir)...)
	sampled := make(chan map[string][]float64, 1)
	ready := regexp.MustCompile(`cluster (\S+): ready after`)
	said := follow(b, run, func(line string) {
		if match := ready.FindStringSubmatch(line); match != nil {
			controlPlane := kindcluster.Node{Name: match[1] + "-control-plane"}
			go func() { sampled <- watchSoak(b, length, run.Process.Pid, controlPlane) }()
		}
	})
	measured := said.when(b, "deleting$") - said.when(b, "ready after")
	faults, bytesPerRequest := validFaults(b, dir)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(faults)/measured.Minutes(), "faults/min")
	b.ReportMetric(bytesPerRequest, "B/request")
	b.ReportMetric(peakMegabytes(run), "harness-peak-MB")
	for name, values := range <-sampled {
		quarter := len(values) / 4
		_, _ = fmt.Printf("%-22s mean of the second quarter %8.1f, of the last %8.1f; most %8.1f\n",
			name, mean(values[quarter:2*quarter]), mean(values[len(values)-quarter:]), slices.Max(values))
	}
	return dir
}

// watchSoak samples for as long as faults are injected. Of the generators, it takes the largest.
func watchSoak(b *testing.B, length time.Duration, harness int, controlPlane kindcluster.Node) map[string][]float64 {
	series := map[string][]float64{}
	for range length / sampleEvery {
		time.Sleep(sampleEvery)
		sample := map[string]float64{}
		processes, _ := procfs.AllProcs()
		for _, process := range processes {
			name := "harness"
			if args, _ := process.CmdLine(); slices.Equal(args, []string{agent.Path, agent.RoleLoad}) {
				name = "generator"
			} else if process.PID != harness {
				continue
			}
			stat, _ := process.Stat()
			descriptors, _ := process.FileDescriptorsLen()
			sample[name+" MB"] = max(sample[name+" MB"], float64(stat.ResidentMemory())/1e6)
			sample[name+" descriptors"] = max(sample[name+" descriptors"], float64(descriptors))
			if sockets, err := os.ReadFile(fmt.Sprintf("/proc/%d/net/tcp", process.PID)); err == nil && name == "generator" {
				sample["generator ports"] = max(sample["generator ports"], float64(strings.Count(string(sockets), "\n")-1))
			}
		}
		if count, err := controlPlane.Shell(b.Context(), nil, "cat /proc/sys/net/netfilter/nf_conntrack_count"); err == nil {
			sample["conntrack entries"], _ = strconv.ParseFloat(count, 64)
		}
		for name, value := range sample {
			series[name] = append(series[name], value)
		}
	}
	return series
}

func mean(values []float64) (sum float64) {
	for _, value := range values {
		sum += value / float64(len(values))
	}
	return sum
}
