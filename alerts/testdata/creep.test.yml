# The input is what the latency group records, since promtool needs minutes to record eight days.
rule_files: [../llmload.rules.yml]
evaluation_interval: 1h
group_eval_order: [llmload-outage, llmload-canary, llmload-slo, llmload-latency, llmload-symptoms, llmload-server, llmload-trends]
tests:

  - name: a fifth slower than last week
    interval: 1m
    input_series:
      - {series: 'llmload:latency_seconds:recent{target="a", model="m", profile="p", metric="ttft", hash="h1", statistic="p25"}', values: '0.08x1600 _x8479 0.096x1600'}
      - {series: 'llmload:latency_seconds:recent{target="a", model="m", profile="p", metric="ttft", hash="h1", statistic="p50"}', values: '0.1x1600 _x8479 0.12x1600'}
      - {series: 'llmload:latency_seconds:recent{target="a", model="m", profile="p", metric="ttft", hash="h1", statistic="p75"}', values: '0.125x1600 _x8479 0.15x1600'}
      - {series: 'llmload:latency_seconds:recent{target="a", model="m", profile="p", metric="ttft", hash="h1", statistic="mean"}', values: '0.11x1600 _x8479 0.132x1600'}
    alert_rule_test:
      - eval_time: 8d2h
        alertname: LLMLoadLatencyCreep
        exp_alerts:
          - exp_labels: {severity: warning, target: a, model: m, profile: p, metric: ttft}
            exp_annotations:
              summary: TTFT of a is higher than last week
              description: TTFT of m on a (profile p) was 20% higher in the last 1d than on the same day last week. The median is now 120ms.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadlatencycreep
      - {eval_time: 7d6h, alertname: LLMLoadLatencyCreep}

  - name: no creep
    interval: 1m
    input_series:
      # 5% slower.
      - {series: 'llmload:latency_seconds:recent{target="a", model="m", profile="p", metric="ttft", hash="h1", statistic="p25"}', values: '0.08x1600 _x8479 0.084x1600'}
      - {series: 'llmload:latency_seconds:recent{target="a", model="m", profile="p", metric="ttft", hash="h1", statistic="p50"}', values: '0.1x1600 _x8479 0.105x1600'}
      - {series: 'llmload:latency_seconds:recent{target="a", model="m", profile="p", metric="ttft", hash="h1", statistic="p75"}', values: '0.125x1600 _x8479 0.13125x1600'}
      - {series: 'llmload:latency_seconds:recent{target="a", model="m", profile="p", metric="ttft", hash="h1", statistic="mean"}', values: '0.11x1600 _x8479 0.1155x1600'}
      # Twice as slow, with another profile.
      - {series: 'llmload:latency_seconds:recent{target="b", model="m", profile="p", metric="ttft", hash="h1", statistic="p25"}', values: '0.08x1600'}
      - {series: 'llmload:latency_seconds:recent{target="b", model="m", profile="p", metric="ttft", hash="h2", statistic="p25"}', values: '_x10080 0.16x1600'}
      - {series: 'llmload:latency_seconds:recent{target="b", model="m", profile="p", metric="ttft", hash="h1", statistic="p50"}', values: '0.1x1600'}
      - {series: 'llmload:latency_seconds:recent{target="b", model="m", profile="p", metric="ttft", hash="h2", statistic="p50"}', values: '_x10080 0.2x1600'}
      - {series: 'llmload:latency_seconds:recent{target="b", model="m", profile="p", metric="ttft", hash="h1", statistic="p75"}', values: '0.125x1600'}
      - {series: 'llmload:latency_seconds:recent{target="b", model="m", profile="p", metric="ttft", hash="h2", statistic="p75"}', values: '_x10080 0.25x1600'}
      - {series: 'llmload:latency_seconds:recent{target="b", model="m", profile="p", metric="ttft", hash="h1", statistic="mean"}', values: '0.11x1600'}
      - {series: 'llmload:latency_seconds:recent{target="b", model="m", profile="p", metric="ttft", hash="h2", statistic="mean"}', values: '_x10080 0.22x1600'}
    alert_rule_test:
      - {eval_time: 8d2h, alertname: LLMLoadLatencyCreep}
