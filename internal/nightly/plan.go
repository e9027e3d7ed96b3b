// Package nightly is the plan of a night's runs, as data. It runs nothing.
package nightly

import (
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"kindsoak/internal/base/kubeversion"
)

// DefaultPlan runs every built-in suite, on versions whose node images are published.
//
//go:embed default.plan
var DefaultPlan string

const (
	// auto aims the faults, and stops each cell once its comparison is conclusive.
	auto = "auto"
	// own runs a suite as it is written, against its expectations alone.
	own = "own"
	// faultsOfABaseline takes the place of auto where there is nothing to compare with yet. It gives each kind of the
	// usual mix one fault of each timing. Margins vary so little that more would seldom change a verdict.
	faultsOfABaseline = "6"
	// maxJobs is the most that GitHub takes in a matrix.
	maxJobs = 256
)

// Plan is the parts of a night, in the order in which they are written.
type Plan []*Part

// Part is the jobs of one suite that are judged together, as one run.
type Part struct {
	Name string
	// Compared is set unless it is judged by its expectations alone.
	Compared bool
	Jobs     []Job
}

// Job is one shard of one suite on one version. Its JSON is an entry of GitHub's matrix.
type Job struct {
	Name    string `json:"name"`
	Version string `json:"version"`

	suite, shard, faults, workloads string
}

// Parse reads lines of the form SUITE VERSIONS SHARDS FAULTS [WORKLOADS]. A # begins a comment.
func Parse(text string) (Plan, error) {
	var plan Plan
	number := 0
	for line := range strings.Lines(text) {
		number++
		line, _, _ = strings.Cut(line, "#")
		if fields := strings.Fields(line); len(fields) > 0 {
			if err := plan.add(fields); err != nil {
				return nil, fmt.Errorf("line %d: %w", number, err)
			}
		}
	}
	if len(plan) == 0 {
		return nil, errors.New("the plan has no jobs")
	}
	return plan, nil
}

func (p *Plan) add(fields []string) error {
	if len(fields) != 4 && len(fields) != 5 {
		return errors.New("write SUITE VERSIONS SHARDS FAULTS [WORKLOADS] with no space within a list, as in `default 1.31,1.34 1 auto`")
	}
	fields = append(fields, "")
	job := Job{suite: fields[0], faults: fields[3], workloads: fields[4]}
	shards, _ := strconv.Atoi(fields[2])
	if shards < 1 {
		return fmt.Errorf("%.20q is not a number of shards", fields[2])
	}
	if count, _ := strconv.Atoi(job.faults); count < 1 && job.faults != auto && job.faults != own {
		return fmt.Errorf("the faults must be a number, %s or %s, not %.20q", auto, own, job.faults)
	}
	part := p.partOf(job)
	for job.Version = range strings.SplitSeq(fields[1], ",") {
		if _, err := kubeversion.Parse(job.Version); err != nil {
			return err
		}
		for shard := 1; shard <= shards; shard++ {
			job.Name, job.shard = fmt.Sprintf("%s-%s-%d", part.Name, job.Version, shard), fmt.Sprintf("%d/%d", shard, shards)
			if _, _, err := p.Find(job.Name); err == nil {
				return fmt.Errorf("the job %s is planned twice", job.Name)
			}
			if part.Jobs = append(part.Jobs, job); len(p.Jobs()) > maxJobs {
				return fmt.Errorf("a plan has at most %d jobs", maxJobs)
			}
		}
	}
	return nil
}

func (p *Plan) partOf(job Job) *Part {
	name := strings.TrimSuffix(filepath.Base(job.suite), filepath.Ext(job.suite))
	if job.faults == own {
		name += "-" + own
	}
	if i := slices.IndexFunc(*p, func(part *Part) bool { return part.Name == name }); i >= 0 {
		return (*p)[i]
	}
	part := &Part{Name: name, Compared: job.faults != own}
	*p = append(*p, part)
	return part
}

// Jobs returns the jobs of all parts.
func (p Plan) Jobs() (jobs []Job) {
	for _, part := range p {
		jobs = append(jobs, part.Jobs...)
	}
	return jobs
}

// Find returns a job and its part.
func (p Plan) Find(name string) (Job, *Part, error) {
	for _, part := range p {
		if i := slices.IndexFunc(part.Jobs, func(job Job) bool { return job.Name == name }); i >= 0 {
			return part.Jobs[i], part, nil
		}
	}
	return Job{}, nil, fmt.Errorf("the plan has no job %q: `kindsoak nightly jobs` lists them", name)
}

// Arguments returns the arguments of `kindsoak run` that say what the job measures. A baseline has faults of both
// timings, so that a run with either can be compared with it.
func (j Job) Arguments(forBaseline bool) []string {
	args := []string{"--k8s", j.Version, "--shard", j.shard}
	switch {
	case j.faults == own:
	case j.faults == auto && forBaseline:
		args = append(args, "--faults", faultsOfABaseline, "--timing", "both")
	case j.faults == auto:
		args = append(args, "--timing", "worst")
	default:
		args = append(args, "--faults", j.faults, "--timing", "both")
	}
	if j.workloads != "" {
		args = append(args, "--workload", j.workloads)
	}
	return append(args, "--", j.suite)
}
