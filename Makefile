# build, demo and test need only Go. lint and e2e install what else they need into $(LLMLOAD_TOOLS).
export LLMLOAD_TOOLS ?= $(CURDIR)/.tools
# Cached findings hold paths, so one from a clone that is gone would lose its nolint comments.
export GOLANGCI_LINT_CACHE ?= $(CURDIR)/.tools/lint-cache

export LLMLOAD_WATCH = $(WATCH)

# The race detector needs cgo, which Go turns off by itself where there is no C compiler.
RACE = $(if $(filter 1,$(shell go env CGO_ENABLED)),-race,$(warning cgo is off, so the tests run without -race))

# As in a release. It also lets these targets share their compiled packages.
lint e2e e2e-prometheus3 gateways soak: export CGO_ENABLED = 0

.PHONY: build demo test lint e2e e2e-prometheus3 e2e-vllm first-try gateways pictures tools generate
.PHONY: alert-study gate-study quality-study recordings release dist chart image push

build:
	CGO_ENABLED=0 go build -tags '$(TAGS)' -o bin/llmload ./cmd/llmload

demo: build
	bin/llmload demo

# These packages only compute, so the race detector would slow them tenfold and find nothing.
COMPUTING = ./alerts/... ./cmd/internal/bench/compare ./datasets/internal/prefixcache

# The search for leaks in cmd/llmload takes minutes and gigabytes under the race detector, so it is built only without.
# loadgen takes longest, so it goes first.
test:
	@go test $(RACE) ./loadgen $(filter-out $(shell go list $(COMPUTING)),$(shell go list ./...))
	CGO_ENABLED=0 go test ./cmd/llmload $(COMPUTING)

lint:
	scripts/install-tools golangci-lint
	go build ./...
	go vet ./...
	go vet -tags e2e,kubernetes,vllm,pictures,gateways,sloth ./...
	'$(LLMLOAD_TOOLS)/bin/golangci-lint' run --allow-serial-runners

# `make e2e RUN=Prometheus` runs the tests whose names match.
e2e: tools
	go test -tags e2e -count=1 -timeout=35m -run '$(RUN)' -skip /prometheus3 ./e2e/...

# Builds Prometheus 3, once, and runs the tests with it as well. Both versions' promtool then gets every case.
e2e-prometheus3: tools
	scripts/install-tools prometheus3
	LLMLOAD_ALL_CASES=1 go test -tags e2e -count=1 -timeout=1h -run '$(RUN)' ./e2e/...

# Runs the pages' tests in a second browser.
.PHONY: e2e-firefox
e2e-firefox:
	scripts/install-tools firefox
	LLMLOAD_BROWSER=firefox go test -tags e2e -count=1 -run '$(or $(RUN),StatusPage|KeptRequest|AnyWidth)' ./e2e

# Builds Sloth, once, and runs the manual's example for it.
.PHONY: e2e-sloth
e2e-sloth:
	scripts/install-tools prometheus sloth
	go test -tags e2e,sloth -count=1 -run Sloth ./e2e

# Builds vLLM for the CPU, once, and runs the daemon on it. `WATCH=10m` runs it that long, here or in e2e.
e2e-vllm:
	scripts/install-tools model vllm
	go test -tags e2e,vllm -count=1 -timeout=1h -v -run VLLM ./e2e

# The canary template and the bare --url form on five real servers in turn, for 30 minutes each, or WATCH.
first-try: export LLMLOAD_WATCH = $(or $(WATCH),30m)
first-try: tools
	scripts/install-tools vllm
	go test -tags e2e,vllm -count=1 -timeout=0 -v -run FirstTry ./e2e

# Incidents on four real gateways, and then all four left healthy for 30 minutes, or WATCH. RUN=Healthy is only that.
gateways: export LLMLOAD_WATCH = $(or $(WATCH),30m)
gateways: tools
	go test -tags e2e,gateways -count=1 -timeout=0 -v -run '^TestGateways.*$(RUN)' ./e2e

# Stages an incident, and draws the dashboards with Grafana's npm packages into .tools/pictures.
pictures:
	scripts/install-tools prometheus chromium
	mkdir -p '$(LLMLOAD_TOOLS)/draw' '$(LLMLOAD_TOOLS)/pictures'
	cp dashboards/internal/draw/* '$(LLMLOAD_TOOLS)/draw'
	cd '$(LLMLOAD_TOOLS)/draw' && npm install --no-audit --no-fund --loglevel=error && npm run build -- --outfile=draw.js
	LLMLOAD_PICTURES='$(LLMLOAD_TOOLS)/pictures' go test -tags e2e,pictures -count=1 -run Pictures ./e2e

# The image's build in the tests has no network, so it finds every module here.
tools:
	scripts/install-tools
	go mod download

# Rewrites the committed rules and dashboards, and then the copies of them.
generate:
	go generate ./dashboards ./alerts
	go generate ./...

alert-study:
	go test ./alerts/internal/replay -timeout=1h -v -run '^$$' -bench 'Study/$(RUN)' -benchtime=1x
	go test ./alerts -count=1 -v -run ChanceAlone -days=90

# How often the gate errs, over 2,000 simulated rollouts of each kind.
gate-study:
	go test ./cmd/internal/gate -count=1 -timeout=1h -v -run BothErrors -runs=2000

# The fingerprint over 5,000 probes, and the known answers, on the trained model.
quality-study: tools
	LLMLOAD_PROBES=5000 go test -tags e2e -count=1 -timeout=1h -v -run Fingerprint -bench KnownAnswers -benchtime=1x ./e2e

# Records llama.cpp and vLLM anew, for the replay's tests. It needs an otherwise idle machine.
recordings: tools
	scripts/install-tools vllm
	go test -tags e2e,vllm -timeout=1h -run '^$$' -bench 'Record$(RUN)' -benchtime=1x ./e2e

# All that a release holds, and publishes nothing. VERSION and PLATFORMS change what is built.
export PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
export DIST ?= dist
release: dist chart image

# Archives and their checksums, in dist/.
dist:
	deploy/dist

# The packaged chart, in dist/. It needs helm.
chart:
	version=$$(deploy/version) && \
		helm package deploy/helm/llmload --version="$$version" --app-version="$$version" --destination="$$DIST"

# One image for every Linux platform, in podman's store.
image:
	deploy/build-image

# Sends the image and the chart that `make release` built to REGISTRY.
push:
	deploy/push

# These need an otherwise idle machine with two cores. `make bench RUN=Fleet` runs one benchmark.
.PHONY: bench bench-peers fuzz soak
bench:
	scripts/install-tools wrk
	CGO_ENABLED=0 go test -tags e2e -run '^$$' -bench '$(or $(RUN),Beside|Streams|Release|Canary)' -benchtime=1x -timeout=1h ./e2e

bench-peers:
	scripts/install-tools model guidellm inference-perf aiperf
	CGO_ENABLED=0 go test -tags e2e -run '^$$' -bench 'Peers/$(RUN)' -benchtime=1x -timeout=1h ./e2e

# Runs every fuzzer in turn, for FUZZ each.
FUZZ ?= 20s
fuzz:
	git grep -o '^func Fuzz\w*' -- '*_test.go' | while IFS=': ' read -r file _ name; do \
		go test "./$$(dirname "$$file")" -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZ) -fuzzminimizetime 2s || exit 1; done

SOAK ?= 10m
soak:
	LLMLOAD_SOAK=$(SOAK) go test -tags e2e -count=1 -timeout=0 -run '^TestSoak$$' -v ./e2e
