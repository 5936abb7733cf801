# build, demo and test need only Go. lint and e2e install what else they need into $(LLMLOAD_TOOLS).
export LLMLOAD_TOOLS ?= $(CURDIR)/.tools
# Cached findings hold paths, so one from a clone that is gone would lose its nolint comments.
export GOLANGCI_LINT_CACHE ?= $(CURDIR)/.tools/lint-cache

# The race detector needs cgo, which Go turns off by itself where there is no C compiler.
RACE = $(if $(filter 1,$(shell go env CGO_ENABLED)),-race,$(warning cgo is off, so the tests run without -race))

.PHONY: build demo test lint e2e tools generate alert-study dist

build:
	CGO_ENABLED=0 go build -tags '$(TAGS)' -o bin/llmload ./cmd/llmload

demo: build
	bin/llmload demo

test:
	go test $(RACE) ./...

lint:
	scripts/install-tools golangci-lint
	CGO_ENABLED=0 go build ./...
	go vet ./...
	go vet -tags e2e,kubernetes ./...
	'$(LLMLOAD_TOOLS)/bin/golangci-lint' run --allow-serial-runners

# `make e2e RUN=Prometheus` runs the tests whose names match.
e2e: tools
	go test -tags e2e -count=1 -timeout=30m -run '$(RUN)' ./e2e/...

tools:
	scripts/install-tools

# Rewrites the committed rules and dashboards, and then the copies of them.
generate:
	go generate ./dashboards ./alerts
	go generate ./...

alert-study:
	go test ./alerts -count=1 -timeout=1h -v -run '^TestRegressionBar$$' -study

# Release archives and their checksums, in dist/. VERSION and PLATFORMS change what is built.
dist:
	deploy/dist

# These two need an otherwise idle machine with two cores. `make bench RUN=Fleet` runs one benchmark.
.PHONY: bench soak
bench:
	scripts/install-tools wrk
	CGO_ENABLED=0 go test -tags e2e -run '^$$' -bench '$(or $(RUN),.)' -benchtime=1x -timeout=1h ./e2e

SOAK ?= 10m
soak:
	LLMLOAD_SOAK=$(SOAK) go test -tags e2e -count=1 -timeout=0 -run '^TestSoak$$' -v ./e2e
