targets:
  - name: sglang
    url: http://127.0.0.1:1
    models:
      a: 0.75
      b: 0.25
    http:
      follow_redirects: false
      enable_http2: false
      http_headers:
        X-Team:
          secrets:
            - café
profiles:
  - name: default
    load:
      type: poisson
      stages:
        - rate: 0.29
          duration: 1m40s
        - rate: 10
          duration: 2s
    dataset:
      prompt_tokens:
        distribution: normal
        mean: 50
        stddev: 10
        min: 10
        max: 100
      output_tokens:
        distribution: uniform
        min: 5
        max: 9
    request:
      ignore_eos: true
      timeout: 5m0s
      first_token_timeout: 5m0s
      stall_timeout: 5m0s
slos:
  - name: goodput
    ttft: 200ms
    objective: 0.99
bench:
  stages:
    - rate: 0.29
      requests: 29
    - rate: 10
      requests: 20
  pause: 2.5s
  report:
    dir: out
    per_request: true
    upload:
      - s3://reports/runs?region=eu-west-1
