SUITE ?= default
BASELINE ?= results/baselines
# Further flags for `kindsoak run`, such as ARGS="--seed 7 --keep".
ARGS ?=
RUN_FLAGS = $(if $(K8S),--k8s $(K8S)) $(if $(DURATION),--duration $(DURATION)) $(ARGS)
export BASELINE

# The benchmarks to run, as for `go test -bench`. Soak takes 45 minutes and Journeys 30, or DURATION.
BENCH ?= Generator|Histories|ClusterStart|FirstRequest|Verdict

.PHONY: soak bench release compare test unit race resilience browser-test store lint api compat commands build engine nightly nightly-jobs nightly-job nightly-report nightly-record
# Compiling beside a measurement would spoil it.
.NOTPARALLEL:

soak: engine build
	bin/kindsoak run $(SUITE) $(if $(BASELINE),--baseline $(BASELINE)) $(RUN_FLAGS)

compare: SUITE = versions
compare: OUT := runs/compare-$(shell date +%Y%m%d-%H%M%S)
compare: engine build
	@test -n "$(OLD)" -a -n "$(NEW)" || { echo "usage: make compare OLD=1.21 NEW=1.22 [SUITE=versions]" >&2; exit 2; }
	bin/kindsoak run $(SUITE) --k8s $(OLD),$(NEW) --out $(OUT) $(ARGS) || test $$? = 1
	bin/kindsoak compare $(OUT) --versions $(OLD),$(NEW)

# -p 1 keeps a package from being compiled while another measures.
test: unit engine
	go test -vet=off -count=1 -p 1 -timeout 30m -v ./e2e ./e2e/commands
	examples/module/run.sh

# `lint` runs go vet. The race detector has a build of its own, which for Kubernetes' and Helm's libraries takes minutes.
# So here it has only the agent, which needs neither, and `race`, in the nightly job, has all.
unit:
	go test -vet=off -short ./...
	go test -vet=off -race -short ./internal/agent/...

race:
	go test -race -short ./...

# It kills the harness, breaks its clusters and fills its disk. That takes nine clusters, so it runs nightly, and not in `test`.
resilience: engine
	go test -count=1 -timeout 30m -v ./e2e/resilience

browser-test:
	go test -vet=off -count=1 -tags browser -run Browser ./internal/report

# It needs root on Linux, and the images that `test` builds.
store: engine
	go test -vet=off -count=1 -tags store -exec 'unshare --net' -timeout 15m -v ./e2e/store

bench: engine build bin/kind bin/vegeta
	go test -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 0 ./bench $(if $(DURATION),-soak $(DURATION)) $(ARGS)

# The commands that the benchmarks compare with, at the versions that are linked in.
bin/kind: MODULE = sigs.k8s.io/kind
bin/vegeta: MODULE = github.com/tsenart/vegeta/v12
bin/kind bin/vegeta: go.mod
	CGO_ENABLED=0 GOBIN=$(CURDIR)/bin go install $(MODULE)@$$(go list -m -f '{{.Version}}' $(MODULE))
	@touch $@

release:
	hack/release.sh

# The linter's cache names files by their paths, so one shared with another checkout reports that one's files.
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/bin/lint-cache
lint: api
	go vet -tags browser,store ./...
	hack/tool.sh golangci-lint 2.12.2 run ./...
	hack/tool.sh actionlint 1.7.12 .github/workflows/nightly.yml examples/ci/github*.yml

# The released example uses every Go name that the docs promise.
api:
	go vet ./compat/testdata/v2/module

# `unit` includes compat, and `test` includes commands.
compat:
	go test ./compat

commands: engine
	go test -count=1 -timeout 30m -v ./e2e/commands

build:
	go build -o bin/kindsoak ./cmd/kindsoak

engine:
	@hack/engine.sh

# PLAN holds the lines of a plan, and is empty for the default.
NIGHTLY = $(if $(PLAN),printenv PLAN |) $(1) nightly $(if $(PLAN),--plan -) --baseline "$$BASELINE" $(if $(SEED),--seed "$$SEED") \
	$(if $(NIGHT),--out "$$NIGHT") $(if $(TRACK),--track "$$TRACK") $(if $(filter true,$(RECORD)),--record)

nightly: engine build
	$(call NIGHTLY,bin/kindsoak)

# Its output is for a program, so it has no build step that make would echo.
nightly-jobs:
	@$(call NIGHTLY,go run ./cmd/kindsoak) jobs

nightly-job: engine build
	$(call NIGHTLY,hack/image-cache.sh bin/kindsoak) job "$$JOB"

nightly-report: build
	$(call NIGHTLY,bin/kindsoak) report

nightly-record: build
	$(call NIGHTLY,bin/kindsoak) record
