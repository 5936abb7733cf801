# The input is what the work group records, since promtool needs minutes to record days. The replay covers the rest.
rule_files: [../llmload.rules.yml]
evaluation_interval: 1h
group_eval_order: [llmload-outage, llmload-replicas, llmload-canary, llmload-slo, llmload-latency, llmload-work, llmload-cost, llmload-symptoms, llmload-server, llmload-quality, llmload-trends]
tests:

  - name: decode is an eighth slower than days ago
    interval: 1m
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x480'}
      - {series: 'llmload:work_drift:ratio{target="a", model="m", profile="p", hash="h1", measure="decode_tpot"}', values: '0.125x480'}
    alert_rule_test:
      - {eval_time: 2h, alertname: LLMLoadLatencyCreep}
      - eval_time: 8h
        alertname: LLMLoadLatencyCreep
        exp_alerts:
          - exp_labels: {severity: warning, target: a, model: m, profile: p, metric: tpot, phase: decode}
            exp_annotations:
              summary: TPOT of a is higher than last week
              description: A decode step of m on a (profile p) took 12.5% longer in the last 6h than at the same load up to 7d before.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadlatencycreep

  - name: no creep, for what each measure can tell
    interval: 1m
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x480'}
      - {series: 'llmload:work_drift:ratio{target="a", model="m", profile="p", hash="h1", measure="decode_tpot"}', values: '0.05x480'}
      - {series: 'llmload:work_drift:ratio{target="a", model="m", profile="p", hash="h1", measure="unknown_tpot"}', values: '0.2x480'}
      - {series: 'llmload:work_drift:ratio{target="a", model="m", profile="p", hash="h1", measure="network_ttft"}', values: '3x480'}
    alert_rule_test:
      - {eval_time: 8h, alertname: LLMLoadLatencyCreep}
