# MLPerf's Offline, Server and Interactive scenarios in one report, with accuracy. It is no official result.
# It overloads the server: keep it off production.
#   llmload bench --config.file=submission.yml
targets:
  - name: under-test
    url: ${TARGET_URL:-http://localhost:8000}
    api_key: ${LLMLOAD_API_KEY:-}

profiles:
  - name: performance
    dataset: {name: cnn_dailymail, output_tokens: 128, columns: {reference: "-"}}
    request: &patient {timeout: 1h, first_token_timeout: 1h, extra_body: {temperature: 0}}

  - name: accuracy
    load: {concurrency: 32}
    dataset: {name: cnn_dailymail, output_tokens: 128, unique_prefix: false, columns: {expected: highlights}}
    checks: [{method: rouge, threshold: 0.15}]
    request: *patient

slos:
  - {name: server, preset: mlperf/llama3.1-8b/server}
  - {name: interactive, preset: mlperf/llama3.1-8b/interactive}

bench:
  find_capacity: {offline: 1000}
  accuracy: [{profile: accuracy, requests: 1000, min: 0.5}] # set min from a run of the reference model
  time_limit: 4h
  report: {dir: report}
