package results_test

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"kindsoak/results"
	h "kindsoak/results/history"
	"kindsoak/results/internal/story"
)

// recordedCauses is what each history in testdata/cells, taken from a real cluster, was set up to show.
var recordedCauses = map[string]string{
	"v1.34.3_httpd-no-prestop_router":             "stopped-while-routed",
	"v1.34.3_httpd-long-prestop_router":           "",
	"v1.34.3_hook-as-one-argument_load-balancer":  "prestop-failed stopped-while-routed",
	"v1.34.3_hook-exceeds-grace_load-balancer":    "prestop-exceeds-grace",
	"v1.34.3_proxy-exits-first_load-balancer":     "sidecar-exited-first",
	"v1.34.3_fails-readiness-early_load-balancer": "no-ready-endpoints",
	"v1.34.3_under-shell_service":                 "killed-at-grace",
	"v1.34.3_etcd-tcp-probe_service":              "ready-but-not-serving",
	"v1.34.3_recreate_service":                    "no-ready-endpoints",
	"v1.34.3_budget-blocks-drain_service":         "drain-blocked",
	"v1.34.3_liveness-kills-slow-start_service":   "restarted-by-probe rollout-stalled",
	"v1.34.3_long-requests-cut_service":           "in-flight-cut",
	"v1.34.3_keep-alive-cut_service":              "keep-alive-cut",
	"v1.22.4_readiness-on-termination_service":    "probes-stop-on-termination",
	"v1.31.4_evicted-pod_service":                 "evicted-by-kubelet rollout-stalled stopped-while-routed",
	"v1.31.4_port-moves-to-sidecar_service":       "no-ready-endpoints",
	"v1.25.3_readiness-on-termination_service":    "",
	"v1.25.3_force-delete_service":                "grace-overrun killed-at-grace",
}

func TestRecordedHistories(t *testing.T) {
	for name, want := range recordedCauses {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join("testdata", "cells", name+".jsonl.zst")
			cell, err := results.ReadCell(path)
			must(t, err)
			var got []string
			for cause := range strings.FieldsSeq(causes(cell)) {
				if !strings.HasSuffix(cause, "?") {
					got = append(got, cause)
				}
			}
			if strings.Join(got, " ") != want || cell.Verdict != results.Pass {
				t.Errorf("got %q and %s, want %q", got, cell.Verdict, want)
			}
			stripped := judge(t, withoutTheTargetsWord(t, path))
			if !reflect.DeepEqual(stripped.Findings, cell.Findings) || stripped.Unattributed != cell.Unattributed {
				t.Errorf("without the target's records: got %+v, want %+v", stripped.Findings, cell.Findings)
			}
		})
	}
}

func withoutTheTargetsWord(t *testing.T, path string) *story.Story {
	t.Helper()
	s := &story.Story{}
	must(t, h.Read(path, h.Visitor{
		Header: func(header h.Header) { s.Header = header },
		Health: func(health h.Health) { s.Health = append(s.Health, health) },
		Event: func(event h.Event) {
			if event.Source != h.FromTarget {
				s.Events = append(s.Events, event)
			}
		},
		Request: func(request h.Request) {
			request.AnsweredBy = ""
			s.Requests = append(s.Requests, request)
		},
	}))
	return s
}

// The server's own header is an independent witness of what connection tracking and the proxies report.
func TestTracingAgreesWithWhoAnswered(t *testing.T) {
	var answered, agreed int
	for name := range recordedCauses {
		must(t, h.Read(filepath.Join("testdata", "cells", name+".jsonl.zst"), h.Visitor{Request: func(r h.Request) {
			if r.AnsweredBy != "" {
				answered++
				if string(r.RoutedTo) == r.AnsweredBy {
					agreed++
				}
			}
		}}))
	}
	if answered == 0 || agreed != answered {
		t.Errorf("%d of %d requests were traced to the pod that answered", agreed, answered)
	}
}
