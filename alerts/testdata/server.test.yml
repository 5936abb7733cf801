rule_files: [../llmload.rules.yml]
evaluation_interval: 1m
group_eval_order: [llmload-outage, llmload-replicas, llmload-canary, llmload-slo, llmload-latency, llmload-work, llmload-cost, llmload-symptoms, llmload-server, llmload-quality, llmload-trends]
tests:

  - name: the queue and the cache stay full
    interval: 1m
    input_series:
      - {series: 'llmload_server_requests_waiting{target="a", replica="r1"}', values: '20x12'}
      - {series: 'llmload_server_kv_cache_usage_ratio{target="a", replica="r1"}', values: '0.99x12'}
    alert_rule_test:
      - eval_time: 12m
        alertname: LLMLoadQueueFull
        exp_alerts:
          - exp_labels: {severity: warning, target: a, replica: r1}
            exp_annotations:
              summary: Requests are queueing on r1 of a
              description: 20 requests or more were waiting on r1 of a for half of the last 5m.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadqueuefull
      - eval_time: 12m
        alertname: LLMLoadKVCacheFull
        exp_alerts:
          - exp_labels: {severity: warning, target: a, replica: r1}
            exp_annotations:
              summary: The KV cache of r1 of a is full
              description: The KV cache of r1 of a was 99% full or more for half of the last 5m.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadkvcachefull

  - name: a burst of two minutes
    interval: 1m
    input_series:
      - {series: 'llmload_server_requests_waiting{target="a"}', values: '6x5 500 500 6x9'}
      - {series: 'llmload_server_kv_cache_usage_ratio{target="a"}', values: '0.6x5 1 1 0.6x9'}
    alert_rule_test:
      - {eval_time: 11m, alertname: LLMLoadQueueFull}
      - {eval_time: 11m, alertname: LLMLoadKVCacheFull}

  - name: the canary is served from the prefix cache
    interval: 1m
    input_series:
      # The replies say so.
      - {series: 'llmload_prompt_tokens_total{target="a", profile="p"}', values: '0+1000x35'}
      - {series: 'llmload_cached_prompt_tokens_total{target="a", profile="p"}', values: '0+900x35'}
      # The replies do not say, but other clients cannot account for the hits.
      - {series: 'llmload_prompt_tokens_total{target="b", profile="p"}', values: '0+1000x35'}
      - {series: 'llmload_server_prefix_cache_hits_total{target="b"}', values: '0+1000x35'}
      - {series: 'llmload_server_prefix_cache_queries_total{target="b"}', values: '0+1200x35'}
    alert_rule_test:
      - eval_time: 35m
        alertname: LLMLoadPrefixCacheFlattering
        exp_alerts:
          - exp_labels: {severity: info, target: a, profile: p}
            exp_annotations:
              summary: The prefix cache of a is flattering the canary
              description: 90% of the prompt tokens sent to a (profile p) came from its prefix cache in the last 15m, so TTFT leaves out most of the prefill.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadprefixcacheflattering
          - exp_labels: {severity: info, target: b}
            exp_annotations:
              summary: The prefix cache of b is flattering the canary
              description: 80% of the prompt tokens sent to b came from its prefix cache in the last 15m, so TTFT leaves out most of the prefill.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadprefixcacheflattering

  - name: the cache serves others
    interval: 1m
    input_series:
      # Only the chat template is cached.
      - {series: 'llmload_prompt_tokens_total{target="a", profile="p"}', values: '0+1000x35'}
      - {series: 'llmload_cached_prompt_tokens_total{target="a", profile="p"}', values: '0+60x35'}
      # A probe is meant to be cached.
      - {series: 'llmload_prompt_tokens_total{target="a", profile="identity"}', values: '0+1000x35'}
      - {series: 'llmload_cached_prompt_tokens_total{target="a", profile="identity"}', values: '0+900x35'}
      - {series: 'llmload_checks_total{target="a", profile="identity", check="fingerprint", result="pass"}', values: '0+9x35'}
      # Other clients hit it nine times in ten.
      - {series: 'llmload_prompt_tokens_total{target="b", profile="p"}', values: '0+1000x35'}
      - {series: 'llmload_server_prefix_cache_hits_total{target="b"}', values: '0+90000x35'}
      - {series: 'llmload_server_prefix_cache_queries_total{target="b"}', values: '0+101000x35'}
    alert_rule_test:
      - {eval_time: 35m, alertname: LLMLoadPrefixCacheFlattering}

  - name: server metrics that are of no use
    interval: 1m
    input_series:
      - {series: 'llmload_server_up{target="a"}', values: '0x20'}
      - {series: 'llmload_server_mixed_replicas{target="b"}', values: '0x30 1x20'}
      # A router, which was found out after its first request.
      - {series: 'llmload_server_mixed_replicas{target="c"}', values: '0 1x50'}
    alert_rule_test:
      - eval_time: 20m
        alertname: LLMLoadServerMetricsDown
        exp_alerts:
          - exp_labels: {severity: warning, target: a}
            exp_annotations:
              summary: The metrics of a cannot be read
              description: Scrapes of a have failed for 15m although its requests do not, so its queue and cache are not watched.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadservermetricsdown
      - eval_time: 50m
        alertname: LLMLoadServerMetricsMixed
        exp_alerts:
          - exp_labels: {severity: info, target: b}
            exp_annotations:
              summary: The metrics of b come from several replicas
              description: For 15m, scrapes of b have landed on different replicas, so its figures are withheld.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadservermetricsmixed

  - name: server metrics that need no alert of their own
    interval: 1m
    input_series:
      # The whole server is down.
      - {series: 'llmload_target_replicas{target="a"}', values: '1x20'}
      - {series: 'llmload_server_up{target="a"}', values: '0x20'}
      - {series: 'llmload_requests_total{target="a", outcome="success"}', values: '0x20'}
      - {series: 'llmload_requests_total{target="a", outcome="error"}', values: '0+60x20'}
      - {series: 'llmload_errors_total{target="a", class="connect"}', values: '0+60x20'}
      # Two failed scrapes.
      - {series: 'llmload_server_up{target="b"}', values: '1x17 0 0 1'}
      - {series: 'llmload_server_mixed_replicas{target="b"}', values: '0x20'}
    alert_rule_test:
      - {eval_time: 19m, alertname: LLMLoadServerMetricsDown}
      - {eval_time: 19m, alertname: LLMLoadServerMetricsMixed}

  - name: a router whose page passed for one server's at first
    interval: 1m
    input_series:
      - {series: 'llmload_server_mixed_replicas{target="r"}', values: '0 0 1x28'}
      - {series: 'llmload_watched{target="r", model="m", profile="p", what="backoff"}', values: '1 1 stale'}
      - {series: 'llmload_blind{target="r", model="m", profile="p", what="backoff", reason="mixed_metrics"}', values: '_ _ 1x28'}
    alert_rule_test:
      - {eval_time: 30m, alertname: LLMLoadWentBlind}
      - {eval_time: 30m, alertname: LLMLoadServerMetricsMixed}
