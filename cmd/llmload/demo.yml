# The config of `llmload demo`. Edit it while the demo runs, and watch the status page.
targets:
  - name: small
    url: http://{{small}}
    server_metrics: {interval: 2s, passthrough: true}
    prices: {prompt: 0.05, output: 0.20}

  - name: large
    url: http://{{large-1}} # each replica's address replaces this host
    discovery:
      file_sd_configs: [{files: [replicas.yml]}]
    server_metrics: {interval: 2s, passthrough: true, buckets: true}
    prices: {prompt: 0.60, output: 2.40}

  - name: gateway # a router in front of large's replicas, whose replies name the one that answered
    url: http://{{gateway}}
    backends: large
    prices: {prompt: 0.60, output: 2.40}

profiles:
  - name: chat
    load: {rate: 3}
    dataset:
      prompt_tokens: {distribution: normal, mean: 512, stddev: 100, min: 128, max: 900}
      output_tokens: 64
    # Far shorter than the defaults, so that a hang shows in seconds.
    request: &impatient {first_token_timeout: 5s, stall_timeout: 3s}

  - name: known-answers
    targets: [small, large]
    load: {rate: 2}
    dataset:
      type: known_answers
      questions: [copy, arithmetic, needle, cached_needle, tool_call, json_schema]
    checks: [{method: known_answer}, {method: degenerate}, {method: script}]
    slos: [server] # another request's prefill can double the TPOT of so short a reply
    request: *impatient

  - name: identity
    targets: [small, large]
    load: {rate: 3}
    dataset: {type: fingerprint}
    request: *impatient

  - name: shared-prefix
    targets: [large]
    load: {rate: 1}
    dataset:
      prompt_tokens: 768
      output_tokens: 32
      shared_prefix: {groups: 2, tokens: 640}
    request: *impatient

slos:
  - {name: interactive, preset: mlperf/llama2-70b/interactive}
  - {name: server, preset: mlperf/llama2-70b/server}
