# A sweep from one request at a time to saturation. It overloads the server: keep it off production.
#   llmload bench --config.file=sweep.yml
# Then open report/report.html.
targets:
  - name: my-server
    url: ${TARGET_URL:-http://localhost:8000}
    api_key: ${LLMLOAD_API_KEY:-}

profiles:
  - name: chat
    dataset:
      prompt_tokens: 512
      output_tokens: 128
    # To make every reply as long as its cap, on vLLM, SGLang or llama.cpp:
    # request: {ignore_eos: true}

slos:
  - {name: interactive, ttft: 1s, tpot: 100ms, objective: 0.99}

bench:
  sweep: {steps: 8} # or, for the highest rate that meets each SLO, find_capacity: {}
  duration: 1m      # of each stage
  warmup: 10s
  pause: 5s
  report: {dir: report}
