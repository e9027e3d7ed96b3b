SUITE ?= default
# Further flags for `kindsoak run`, such as ARGS="--seed 7 --keep".
ARGS ?=
RUN_FLAGS = $(if $(K8S),--k8s $(K8S)) $(if $(DURATION),--duration $(DURATION)) $(ARGS)

GOLANGCI_LINT_VERSION = 2.12.2

.PHONY: soak test unit lint build engine
# Compiling beside a measurement would spoil it.
.NOTPARALLEL:

soak: engine build
	bin/kindsoak run $(SUITE) $(RUN_FLAGS)

# The two run one after the other, for the same reason.
test: unit engine
	go test -count=1 -timeout 30m -v ./e2e/...

unit:
	go test -race -short ./...

lint:
	go vet ./...
	hack/tool.sh golangci-lint $(GOLANGCI_LINT_VERSION) run ./...

build:
	go build -o bin/kindsoak ./cmd/kindsoak

engine:
	@hack/engine.sh
