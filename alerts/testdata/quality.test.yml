rule_files: [../llmload.rules.yml]
evaluation_interval: 1m
group_eval_order: [llmload-outage, llmload-replicas, llmload-canary, llmload-slo, llmload-latency, llmload-work, llmload-cost, llmload-symptoms, llmload-server, llmload-quality, llmload-trends]
tests:

  - name: a rare fault goes from 0.2% to 3%
    interval: 1m
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x190'}
      - {series: 'llmload_profile_info{target="a", model="m", profile="p", hash="h1"}', values: '1x190'}
      - {series: 'llmload_checks_total{target="a", model="m", profile="p", check="script", result="fail"}', values: '0+0.12x150 19.8+1.8x39'}
      - {series: 'llmload_checks_total{target="a", model="m", profile="p", check="script", result="pass"}', values: '0+59.88x150 9040.2+58.2x39'}
    alert_rule_test:
      - {eval_time: 150m, alertname: LLMLoadChecksRegressed}
      - eval_time: 190m
        alertname: LLMLoadChecksRegressed
        exp_alerts:
          - exp_labels: {severity: warning, target: a, model: m, profile: p, check: script}
            exp_annotations:
              summary: a gives more wrong answers
              description: 3% of the answers of m on a (profile p) fail check script, which is more than before.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadchecksregressed

  - name: a model that is often wrong goes from 10% to 25%
    interval: 1m
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x190'}
      - {series: 'llmload_profile_info{target="a", model="m", profile="p", hash="h1"}', values: '1x190'}
      - {series: 'llmload_checks_total{target="a", model="m", profile="p", check="script", result="fail"}', values: '0+6x150 915+15x39'}
      - {series: 'llmload_checks_total{target="a", model="m", profile="p", check="script", result="pass"}', values: '0+54x150 8145+45x39'}
    alert_rule_test:
      - eval_time: 190m
        alertname: LLMLoadChecksRegressed
        exp_alerts:
          - exp_labels: {severity: warning, target: a, model: m, profile: p, check: script}
            exp_annotations:
              summary: a gives more wrong answers
              description: 25% of the answers of m on a (profile p) fail check script, which is more than before.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadchecksregressed

  - name: it goes from 10% to 13%
    interval: 1m
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x190'}
      - {series: 'llmload_profile_info{target="a", model="m", profile="p", hash="h1"}', values: '1x190'}
      - {series: 'llmload_checks_total{target="a", model="m", profile="p", check="script", result="fail"}', values: '0+6x150 907.8+7.8x39'}
      - {series: 'llmload_checks_total{target="a", model="m", profile="p", check="script", result="pass"}', values: '0+54x150 8152.2+52.2x39'}
    alert_rule_test:
      - {eval_time: 190m, alertname: LLMLoadChecksRegressed}

  - name: one replica has always been worse
    interval: 1m
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x50'}
      - {series: 'llmload_profile_info{target="a", model="m", profile="p", hash="h1"}', values: '1x50'}
      - {series: 'llmload_checks_total{target="a", model="m", profile="p", replica="r0", check="script", result="fail"}', values: '0+3x50'}
      - {series: 'llmload_checks_total{target="a", model="m", profile="p", replica="r0", check="script", result="pass"}', values: '0+57x50'}
      - {series: 'llmload_checks_total{target="a", model="m", profile="p", replica="r1", check="script", result="fail"}', values: '0+0x50'}
      - {series: 'llmload_checks_total{target="a", model="m", profile="p", replica="r1", check="script", result="pass"}', values: '0+60x50'}
    alert_rule_test:
      - eval_time: 50m
        alertname: LLMLoadChecksRegressed
        exp_alerts:
          - exp_labels: {severity: warning, target: a, model: m, profile: p, check: script, replica: r0}
            exp_annotations:
              summary: r0 of a gives more wrong answers
              description: 5% of the answers of m on r0 of a (profile p) fail check script, which is more than on the other replicas.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadchecksregressed

  - name: one replica changes its model, at six probes a minute
    interval: 1m
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x30'}
      - {series: 'llmload_profile_info{target="a", model="m", profile="p", hash="h1"}', values: '1x30'}
      - {series: 'llmload_checks_total{target="a", model="m", profile="p", replica="r0", check="fingerprint", result="fail"}', values: '0+0x20 6+6x9'}
      - {series: 'llmload_checks_total{target="a", model="m", profile="p", replica="r0", check="fingerprint", result="pass"}', values: '0+6x20 120+0x9'}
      - {series: 'llmload_checks_total{target="a", model="m", profile="p", replica="r1", check="fingerprint", result="fail"}', values: '0+0.75x30'}
      - {series: 'llmload_checks_total{target="a", model="m", profile="p", replica="r1", check="fingerprint", result="pass"}', values: '0+5.25x30'}
    alert_rule_test:
      - {eval_time: 20m, alertname: LLMLoadModelChanged}
      - eval_time: 24m
        alertname: LLMLoadModelChanged
        exp_alerts:
          - exp_labels: {severity: warning, target: a, model: m, profile: p, replica: r0}
            exp_annotations:
              summary: r0 of a serves a changed model
              description: 100% of the latest fingerprints of m on r0 of a (profile p) differ from the reference by more than noise.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadmodelchanged
      - {eval_time: 30m, alertname: LLMLoadChecksFailing}
