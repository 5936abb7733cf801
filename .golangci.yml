version: "2"

run:
  build-tags: [e2e, kubernetes, vllm, pictures, gateways, sloth]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/llmload/llmload]

linters:
  default: standard
  enable:
    - asasalint
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - forbidigo
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocognit
    - gocritic
    - intrange
    - makezero
    - modernize
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - sloglint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign

  exclusions:
    presets: [std-error-handling]
    rules:
      - path: _test\.go
        linters: [bodyclose, gocognit, unparam]

  settings:
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^testing\.(T|B|F|TB|common)\.Skip(f|Now)?$
          msg: a test that cannot run is a failure; one that needs a program belongs in e2e/
    gocognit:
      min-complexity: 25
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        # Imports run cmd -> dashboards -> alerts -> collector -> loadgen -> datasets -> internal.
        dashboards:
          files: ["${config-path}/dashboards/**"]
          deny:
            - &cmd {pkg: github.com/llmload/llmload/cmd, desc: imports never run up}
        alerts:
          files: ["${config-path}/alerts/**"]
          deny:
            - *cmd
            - &dashboards {pkg: github.com/llmload/llmload/dashboards, desc: imports never run up}
        collector:
          files: ["${config-path}/collector/**"]
          deny:
            - *cmd
            - *dashboards
            - &alerts {pkg: github.com/llmload/llmload/alerts, desc: imports never run up}
        series:
          files: ["${config-path}/collector/*.go", "!$test"]
          deny:
            - {pkg: net/http, desc: "the collector keeps series; scrape reads, and push sends"}
            - &push {pkg: github.com/llmload/llmload/collector/push, desc: only cmd connects push to the series}
        scrape:
          files: ["${config-path}/collector/scrape/**", "!$test"]
          deny:
            - {pkg: github.com/llmload/llmload/collector$, desc: the fleet takes readings to the collector}
            - {pkg: github.com/llmload/llmload/collector/internal/work, desc: imports never run up}
            - {pkg: github.com/llmload/llmload/loadgen, desc: the fleet takes readings to the engine}
            - *push
        push:
          files: ["${config-path}/collector/push/**", "!$test"]
          deny:
            - {pkg: github.com/llmload/llmload/collector, desc: push knows only a Gatherer}
            - {pkg: github.com/llmload/llmload/loadgen, desc: push knows only a Gatherer}
        collector-parts:
          files: ["${config-path}/collector/internal/work/**", "${config-path}/collector/internal/enginepage/**"]
          deny:
            - {pkg: github.com/llmload/llmload/collector, desc: these take values and know nothing of their users}
            - {pkg: github.com/llmload/llmload/loadgen, desc: these take values and know nothing of their users}
        loadgen:
          files: ["${config-path}/loadgen/**"]
          deny:
            - *cmd
            - *dashboards
            - *alerts
            - &collector {pkg: github.com/llmload/llmload/collector, desc: imports never run up}
        datasets:
          files: ["${config-path}/datasets/**"]
          deny:
            - *cmd
            - *dashboards
            - *alerts
            - *collector
            - &loadgen {pkg: github.com/llmload/llmload/loadgen, desc: imports never run up}
        internal:
          files: ["${config-path}/internal/**"]
          deny:
            - *cmd
            - *dashboards
            - *alerts
            - *collector
            - *loadgen
            - {pkg: github.com/llmload/llmload/datasets, desc: imports never run up}
        engine:
          files: ["${config-path}/loadgen/**", "!${config-path}/loadgen/simulator/**", "!$test"]
          deny:
            - {pkg: github.com/prometheus/client_golang, desc: the engine tells an Observer and knows nothing of metrics}
            - {pkg: github.com/llmload/llmload/loadgen/simulator, desc: the client shares no code with the simulator}
        simulator:
          files: ["${config-path}/loadgen/simulator/**", "!$test"]
          deny:
            - {pkg: github.com/llmload/llmload, desc: "the simulator shares no code with the client, or their mistakes would cancel"}
            - {pkg: github.com/prometheus, desc: "the client reads /metrics with these; serve it with VictoriaMetrics/metrics"}
        logging:
          files: ["$all", "!${config-path}/cmd/**"]
          deny:
            - {pkg: github.com/go-kit/log, desc: only cmd picks the log's output; use log/slog}
            - {pkg: github.com/tjhop/slog-gokit, desc: only cmd picks the log's output; use log/slog}
        binary:
          files: ["$all", "!$test", "!${config-path}/alerts/internal/ruler/**"] # ruler is in no binary that ships
          deny:
            - {pkg: github.com/prometheus/prometheus/promql$, desc: the PromQL engine is for tests only}
