targets:
  - name: endpoint-1
    url: http://127.0.0.1:1
    api: sglang
    model: llama-2-70b
  - name: endpoint-2
    url: http://127.0.0.1:2
    api: sglang
    model: llama-2-70b
profiles:
  - name: news
    load:
      type: poisson
      rate: 2
      seed: 7
    dataset:
      output_tokens: 200
      unique_prefix: false
      seed: 42
      path: /data/news.csv
      columns:
        prompt: article
        reference: '-'
      samples: 50
    request:
      timeout: 5m0s
      first_token_timeout: 5m0s
      stall_timeout: 5m0s
      extra_body:
        sampling_params:
          temperature: 0
  - name: maths
    load:
      type: poisson
      rate: 2
      seed: 7
    dataset:
      output_tokens: 4000
      unique_prefix: false
      seed: 42
      path: /data/maths.jsonl
      columns:
        reference: '-'
        expected: truth
      samples: 30
    request:
      stream: false
      timeout: 5m0s
      first_token_timeout: 5m0s
      stall_timeout: 5m0s
      extra_body:
        sampling_params:
          temperature: 0
    checks:
      - method: pass_at_1
        extractor: boxed_math
slos:
  - name: server
    preset: mlperf/llama2-70b/server
    objective: 0.99
bench:
  share_load: true
  stages:
    - rate: 4
      whole_passes: true
      requests: 132
      duration: 1m0s
  warmup:
    requests: 5
  accuracy:
    - profile: maths
      repeats: 2
  report:
    dir: out
