rule_files: [../llmload.rules.yml]
evaluation_interval: 1m
group_eval_order: [llmload-outage, llmload-canary, llmload-slo, llmload-latency, llmload-symptoms, llmload-server, llmload-trends]
tests:

  - name: TTFT doubles at 50m, and stays
    interval: 1m
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x125'}
      - {series: 'llmload_profile_info{target="a", model="m", profile="p", hash="h1"}', values: '1x125'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="a", model="m", profile="p", le="0.08"}', values: '0x125'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="a", model="m", profile="p", le="0.1"}', values: '0+60x50 3000x74'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="a", model="m", profile="p", le="0.16"}', values: '0+60x50 3000x74'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="a", model="m", profile="p", le="0.2"}', values: '0+60x125'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="a", model="m", profile="p", le="+Inf"}', values: '0+60x125'}
      - {series: 'llmload_time_to_first_token_seconds_count{target="a", model="m", profile="p"}', values: '0+60x125'}
      - {series: 'llmload_time_to_first_token_seconds_sum{target="a", model="m", profile="p"}', values: '0+5.4x50 280.8+10.8x74'}
    alert_rule_test:
      - {eval_time: 50m, alertname: LLMLoadLatencyRegression}
      - eval_time: 60m
        alertname: LLMLoadLatencyRegression
        exp_alerts:
          - exp_labels: {severity: warning, target: a, model: m, profile: p, metric: ttft}
            exp_annotations:
              summary: TTFT of a has stepped up
              description: TTFT of m on a (profile p) is up 100%. The median was 90ms. It is now 180ms.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadlatencyregression
      - eval_time: 125m
        alertname: LLMLoadLatencyRegression
        exp_alerts:
          - exp_labels: {severity: warning, target: a, model: m, profile: p, metric: ttft}
            exp_annotations:
              summary: TTFT of a has stepped up
              description: TTFT of m on a (profile p) is up 100%. The median was 90ms. It is now 180ms.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadlatencyregression

  - name: TPOT doubles from 50m to 70m
    interval: 1m
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x80'}
      - {series: 'llmload_profile_info{target="a", model="m", profile="p", hash="h1"}', values: '1x80'}
      - {series: 'llmload_time_per_output_token_seconds_bucket{target="a", model="m", profile="p", le="0.008"}', values: '0x80'}
      - {series: 'llmload_time_per_output_token_seconds_bucket{target="a", model="m", profile="p", le="0.01"}', values: '0+60x50 3000x19 3060+60x9'}
      - {series: 'llmload_time_per_output_token_seconds_bucket{target="a", model="m", profile="p", le="0.016"}', values: '0+60x50 3000x19 3060+60x9'}
      - {series: 'llmload_time_per_output_token_seconds_bucket{target="a", model="m", profile="p", le="0.02"}', values: '0+60x80'}
      - {series: 'llmload_time_per_output_token_seconds_bucket{target="a", model="m", profile="p", le="+Inf"}', values: '0+60x80'}
      - {series: 'llmload_time_per_output_token_seconds_count{target="a", model="m", profile="p"}', values: '0+60x80'}
      - {series: 'llmload_time_per_output_token_seconds_sum{target="a", model="m", profile="p"}', values: '0+0.54x50 28.08+1.08x19 49.14+0.54x9'}
    alert_rule_test:
      - eval_time: 60m
        alertname: LLMLoadLatencyRegression
        exp_alerts:
          - exp_labels: {severity: warning, target: a, model: m, profile: p, metric: tpot}
            exp_annotations:
              summary: TPOT of a has stepped up
              description: TPOT of m on a (profile p) is up 100%. The median was 9ms. It is now 18ms.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadlatencyregression
      - {eval_time: 80m, alertname: LLMLoadLatencyRegression}

  - name: steps that are no regression
    interval: 1m
    input_series:
      # The profile changed.
      - {series: 'llmload_target_replicas{target="a"}', values: '1x80'}
      - {series: 'llmload_profile_info{target="a", model="m", profile="p", hash="h1"}', values: '1x50 stale'}
      - {series: 'llmload_profile_info{target="a", model="m", profile="p", hash="h2"}', values: '_x50 1x30'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="a", model="m", profile="p", le="0.08"}', values: '0x80'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="a", model="m", profile="p", le="0.1"}', values: '0+60x50 3000x29'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="a", model="m", profile="p", le="0.16"}', values: '0+60x50 3000x29'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="a", model="m", profile="p", le="0.2"}', values: '0+60x80'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="a", model="m", profile="p", le="+Inf"}', values: '0+60x80'}
      - {series: 'llmload_time_to_first_token_seconds_count{target="a", model="m", profile="p"}', values: '0+60x80'}
      - {series: 'llmload_time_to_first_token_seconds_sum{target="a", model="m", profile="p"}', values: '0+5.4x50 280.8+10.8x29'}
      # llmload fell behind.
      - {series: 'llmload_target_replicas{target="b"}', values: '1x80'}
      - {series: 'llmload_profile_info{target="b", model="m", profile="p", hash="h1"}', values: '1x80'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="b", model="m", profile="p", le="0.08"}', values: '0x80'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="b", model="m", profile="p", le="0.1"}', values: '0+60x50 3000x29'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="b", model="m", profile="p", le="0.16"}', values: '0+60x50 3000x29'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="b", model="m", profile="p", le="0.2"}', values: '0+60x80'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="b", model="m", profile="p", le="+Inf"}', values: '0+60x80'}
      - {series: 'llmload_time_to_first_token_seconds_count{target="b", model="m", profile="p"}', values: '0+60x80'}
      - {series: 'llmload_time_to_first_token_seconds_sum{target="b", model="m", profile="p"}', values: '0+5.4x50 280.8+10.8x29'}
      - {series: 'llmload_schedule_delay_seconds_bucket{target="b", le="0.01"}', values: '0+60x50 3000x29'}
      - {series: 'llmload_schedule_delay_seconds_bucket{target="b", le="1"}', values: '0+60x80'}
      - {series: 'llmload_schedule_delay_seconds_bucket{target="b", le="+Inf"}', values: '0+60x80'}
      # A stage raised the rate.
      - {series: 'llmload_target_replicas{target="c"}', values: '1x80'}
      - {series: 'llmload_profile_info{target="c", model="m", profile="p", hash="h1"}', values: '1x80'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="c", model="m", profile="p", le="0.08"}', values: '0x80'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="c", model="m", profile="p", le="0.1"}', values: '0+60x50 3000x29'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="c", model="m", profile="p", le="0.16"}', values: '0+60x50 3000x29'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="c", model="m", profile="p", le="0.2"}', values: '0+60x80'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="c", model="m", profile="p", le="+Inf"}', values: '0+60x80'}
      - {series: 'llmload_time_to_first_token_seconds_count{target="c", model="m", profile="p"}', values: '0+60x80'}
      - {series: 'llmload_time_to_first_token_seconds_sum{target="c", model="m", profile="p"}', values: '0+5.4x50 280.8+10.8x29'}
      - {series: 'llmload_configured_requests_per_second{target="c", model="m", profile="p"}', values: '1x50 20x29'}
      # A narrow distribution crossed the edge of a bucket: the mean rose by 2%.
      - {series: 'llmload_target_replicas{target="d"}', values: '1x80'}
      - {series: 'llmload_profile_info{target="d", model="m", profile="p", hash="h1"}', values: '1x80'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="d", model="m", profile="p", le="0.08"}', values: '0x80'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="d", model="m", profile="p", le="0.1"}', values: '0+60x50 3000x29'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="d", model="m", profile="p", le="0.1001"}', values: '0+60x50 3000x29'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="d", model="m", profile="p", le="0.125"}', values: '0+60x80'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="d", model="m", profile="p", le="+Inf"}', values: '0+60x80'}
      - {series: 'llmload_time_to_first_token_seconds_count{target="d", model="m", profile="p"}', values: '0+60x80'}
      - {series: 'llmload_time_to_first_token_seconds_sum{target="d", model="m", profile="p"}', values: '0+5.94x50 303.06+6.06x29'}
    alert_rule_test:
      - {eval_time: 56m, alertname: LLMLoadLatencyRegression}
      - {eval_time: 60m, alertname: LLMLoadLatencyRegression}
      - {eval_time: 70m, alertname: LLMLoadLatencyRegression}
      - {eval_time: 80m, alertname: LLMLoadLatencyRegression}
