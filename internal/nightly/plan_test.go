package nightly_test

import (
	"slices"
	"strings"
	"testing"

	"kindsoak/internal/nightly"
	"kindsoak/internal/suite"
)

func TestAPlanHasAJobForEachVersionAndShard(t *testing.T) {
	plan, err := nightly.Parse("# A comment.\r\n\r\nsuites/shop.yaml 1.31,1.34 2 auto web\r\nsmoke\t1.34 1 own # Another.\nsuites/shop.yaml 1.25 1 8")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, job := range plan.Jobs() {
		got = append(got, job.Name)
	}
	if strings.Join(got, " ") != "shop-1.31-1 shop-1.31-2 shop-1.34-1 shop-1.34-2 shop-1.25-1 smoke-own-1.34-1" || !plan[0].Compared || plan[1].Compared {
		t.Fatal(got)
	}
	for _, c := range []struct {
		job         string
		forBaseline bool
		want        string
	}{
		{"shop-1.34-2", false, "--k8s 1.34 --shard 2/2 --timing worst --workload web -- suites/shop.yaml"},
		{"shop-1.34-2", true, "--k8s 1.34 --shard 2/2 --faults 6 --timing both --workload web -- suites/shop.yaml"},
		{"shop-1.25-1", true, "--k8s 1.25 --shard 1/1 --faults 8 --timing both -- suites/shop.yaml"},
		{"smoke-own-1.34-1", true, "--k8s 1.34 --shard 1/1 -- smoke"},
	} {
		if job, _, _ := plan.Find(c.job); strings.Join(job.Arguments(c.forBaseline), " ") != c.want {
			t.Errorf("%+v: got %s", c, job.Arguments(c.forBaseline))
		}
	}
}

func TestABadPlanIsRejectedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                               "no jobs",
		"\nsmoke 1.34":                   "line 2: write SUITE",
		"smoke 2.0 1 own":                "unknown Kubernetes version",
		"smoke 1.34 0 own":               "not a number of shards",
		"smoke 1.34 1 many":              "a number, auto or own",
		"smoke 1.34 99999999999 own":     "at most 256 jobs",
		"smoke 1.34 1 3\nsmoke 1.34 1 4": "line 2: the job smoke-1.34-1 is planned twice",
	} {
		if _, err := nightly.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

// The patch that a minor version stands for has a published image. Other patches may have none.
func TestTheDefaultPlanRunsEverySuiteOnMinorVersions(t *testing.T) {
	plan, err := nightly.Parse(nightly.DefaultPlan)
	if err != nil {
		t.Fatal(err)
	}
	left := suite.BuiltIn()
	for _, job := range plan.Jobs() {
		args := job.Arguments(false)
		left = slices.DeleteFunc(left, func(name string) bool { return name == args[len(args)-1] })
		if strings.Count(job.Version, ".") != 1 {
			t.Errorf("%s names a patch", job.Name)
		}
	}
	if len(left) > 0 {
		t.Errorf("it leaves out %s", left)
	}
}
