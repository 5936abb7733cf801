# A canary for production: light, steady traffic that gives way to real users.
#   llmload --config.file=canary.yml
targets:
  - name: production
    url: http://localhost:8000
    api_key: ${LLMLOAD_API_KEY:-}
    # The most that it may send, whatever the profiles say.
    budget: {tokens_per_hour: 2000000}
    # While the server's own metrics show a queue, send only a heartbeat.
    backoff: {max_waiting: 8, max_kv_cache_usage: 0.95, heartbeat: 30s}
    # To watch each replica rather than the load balancer:
    # discovery:
    #   dns_sd_configs: [{names: [vllm-headless.default.svc], type: A, port: 8000}]

profiles:
  # What a user would feel.
  - name: latency
    load: {rate: 0.5}
    dataset:
      prompt_tokens: {distribution: normal, mean: 256, stddev: 50, min: 64, max: 512}
      output_tokens: 64
    slos: [interactive]

  # Questions with known answers, since a server that is fast and wrong is down.
  - name: correctness
    load: {rate: 0.05}
    dataset: {type: known_answers}
    request:
      extra_body: {temperature: 0}

slos:
  - {name: interactive, ttft: 1s, tpot: 100ms, objective: 0.99}
