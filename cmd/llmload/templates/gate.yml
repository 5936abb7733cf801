# A release gate: exits 0 if the SLO is met, 3 if it is missed, and 1 if the run fails.
#   TARGET_URL=http://candidate:8000 llmload bench --config.file=gate.yml
#   llmload compare last-release report
# If the last release is still running, llmload gate judges the two side by side, and sooner.
targets:
  - name: candidate
    url: ${TARGET_URL:-http://localhost:8000}
    api_key: ${LLMLOAD_API_KEY:-}

profiles:
  - name: chat
    load: {rate: 5} # what one server takes at your peak
    dataset:
      prompt_tokens: {distribution: normal, mean: 512, stddev: 100, min: 128, max: 1024}
      output_tokens: 128

  # A server that answers fast with nonsense must not pass.
  - name: answers
    load: {concurrency: 4}
    dataset: {type: known_answers}
    request:
      extra_body: {temperature: 0}

slos:
  - {name: interactive, ttft: 1s, tpot: 100ms, objective: 0.99}

bench:
  requests: 1000 # an objective of 0.99 takes at least 459 to show
  warmup: 30s
  seed: 1        # the same arrivals for every release
  strict: true   # too few samples fail too
  accuracy: [{profile: answers, requests: 90, min: 0.8}]
  report: {dir: report}
