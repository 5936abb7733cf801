rule_files: [../llmload.rules.yml]
evaluation_interval: 1m
group_eval_order: [llmload-outage, llmload-replicas, llmload-canary, llmload-slo, llmload-latency, llmload-work, llmload-cost, llmload-symptoms, llmload-server, llmload-quality, llmload-trends]
tests:

  - name: a decode step takes half as long again, from 90m to 120m
    interval: 1m
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x145'}
      - {series: 'llmload_profile_info{target="a", model="m", profile="p", hash="h1"}', values: '1x145'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", measure="decode_tpot", batch_up_to="8", moment="n"}', values: '0+60x90 5460+60x29 7260+60x24'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", measure="decode_tpot", batch_up_to="8", moment="x"}', values: '0+60x90 5460+60x29 7260+60x24'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", measure="decode_tpot", batch_up_to="8", moment="xx"}', values: '0+60x90 5460+60x29 7260+60x24'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", measure="decode_tpot", batch_up_to="8", moment="y"}', values: '0+0.6x90 54.9+0.9x29 81.6+0.6x24'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", measure="decode_tpot", batch_up_to="8", moment="xy"}', values: '0+0.6x90 54.9+0.9x29 81.6+0.6x24'}
    alert_rule_test:
      - {eval_time: 90m, alertname: LLMLoadLatencyRegression}
      - eval_time: 105m
        alertname: LLMLoadLatencyRegression
        exp_alerts:
          - exp_labels: {severity: warning, target: a, model: m, profile: p, metric: tpot, phase: decode}
            exp_annotations:
              summary: TPOT of a has stepped up
              description: A decode step of m on a (profile p) takes 50% longer than it did at this load. It last read normal at 1970-01-01 01:30:00 +0000 UTC.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadlatencyregression
      - {eval_time: 140m, alertname: LLMLoadLatencyRegression}

  - name: one of two replicas is slower, on a server with no metrics
    interval: 1m
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x105'}
      - {series: 'llmload_profile_info{target="a", model="m", profile="p", hash="h1"}', values: '1x105'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", replica="r0", measure="unknown_tpot", batch_up_to="all", moment="n"}', values: '0+60x90 5460+60x14'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", replica="r0", measure="unknown_tpot", batch_up_to="all", moment="x"}', values: '0+60x90 5460+60x14'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", replica="r0", measure="unknown_tpot", batch_up_to="all", moment="xx"}', values: '0+60x90 5460+60x14'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", replica="r0", measure="unknown_tpot", batch_up_to="all", moment="y"}', values: '0+0.6x90 55.2+1.2x14'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", replica="r0", measure="unknown_tpot", batch_up_to="all", moment="xy"}', values: '0+0.6x90 55.2+1.2x14'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", replica="r1", measure="unknown_tpot", batch_up_to="all", moment="n"}', values: '0+60x105'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", replica="r1", measure="unknown_tpot", batch_up_to="all", moment="x"}', values: '0+60x105'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", replica="r1", measure="unknown_tpot", batch_up_to="all", moment="xx"}', values: '0+60x105'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", replica="r1", measure="unknown_tpot", batch_up_to="all", moment="y"}', values: '0+0.6x105'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", replica="r1", measure="unknown_tpot", batch_up_to="all", moment="xy"}', values: '0+0.6x105'}
    alert_rule_test:
      - eval_time: 105m
        alertname: LLMLoadLatencyRegression
        exp_alerts:
          - exp_labels: {severity: warning, target: a, model: m, profile: p, metric: tpot, phase: unknown, replica: r0}
            exp_annotations:
              summary: TPOT of r0 of a has stepped up
              description: TPOT of m on r0 of a (profile p) takes 100% longer than it did. That cannot be set against the server's load, so other traffic may be the cause. It last read normal at 1970-01-01 01:30:00 +0000 UTC.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadlatencyregression

  - name: the network doubles, but only by a millisecond
    interval: 1m
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x105'}
      - {series: 'llmload_profile_info{target="a", model="m", profile="p", hash="h1"}', values: '1x105'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", measure="network_ttft", batch_up_to="all", moment="n"}', values: '0+60x90 5460+60x14'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", measure="network_ttft", batch_up_to="all", moment="x"}', values: '0+60x90 5460+60x14'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", measure="network_ttft", batch_up_to="all", moment="xx"}', values: '0+60x90 5460+60x14'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", measure="network_ttft", batch_up_to="all", moment="y"}', values: '0+0.06x90 5.52+0.12x14'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", measure="network_ttft", batch_up_to="all", moment="xy"}', values: '0+0.06x90 5.52+0.12x14'}
    alert_rule_test:
      - {eval_time: 105m, alertname: LLMLoadLatencyRegression}

  - name: the network takes 100ms more
    interval: 1m
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x105'}
      - {series: 'llmload_profile_info{target="a", model="m", profile="p", hash="h1"}', values: '1x105'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", measure="network_ttft", batch_up_to="all", moment="n"}', values: '0+60x90 5460+60x14'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", measure="network_ttft", batch_up_to="all", moment="x"}', values: '0+60x90 5460+60x14'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", measure="network_ttft", batch_up_to="all", moment="xx"}', values: '0+60x90 5460+60x14'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", measure="network_ttft", batch_up_to="all", moment="y"}', values: '0+0.6x90 60.6+6.6x14'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", measure="network_ttft", batch_up_to="all", moment="xy"}', values: '0+0.6x90 60.6+6.6x14'}
    alert_rule_test:
      - eval_time: 105m
        alertname: LLMLoadLatencyRegression
        exp_alerts:
          - exp_labels: {severity: warning, target: a, model: m, profile: p, metric: ttft, phase: network}
            exp_annotations:
              summary: TTFT of a has stepped up
              description: The way to the engine of m on a (profile p) takes 1000% longer than it did at this load. It last read normal at 1970-01-01 01:30:00 +0000 UTC.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadlatencyregression

  - name: the baseline is changed along with the speed
    interval: 1m
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x110'}
      - {series: 'llmload_profile_info{target="a", model="m", profile="p", hash="h1"}', values: '1x90 stale'}
      - {series: 'llmload_profile_info{target="a", model="m", profile="p", hash="h2"}', values: '_x91 1x19'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", measure="decode_tpot", batch_up_to="8", moment="n"}', values: '0+60x90'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", measure="decode_tpot", batch_up_to="8", moment="x"}', values: '0+60x90'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", measure="decode_tpot", batch_up_to="8", moment="xx"}', values: '0+60x90'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", measure="decode_tpot", batch_up_to="8", moment="y"}', values: '0+0.6x90'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", measure="decode_tpot", batch_up_to="8", moment="xy"}', values: '0+0.6x90'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h2", measure="decode_tpot", batch_up_to="8", moment="n"}', values: '_x90 0+60x20'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h2", measure="decode_tpot", batch_up_to="8", moment="x"}', values: '_x90 0+60x20'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h2", measure="decode_tpot", batch_up_to="8", moment="xx"}', values: '_x90 0+60x20'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h2", measure="decode_tpot", batch_up_to="8", moment="y"}', values: '_x90 0+1.2x20'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h2", measure="decode_tpot", batch_up_to="8", moment="xy"}', values: '_x90 0+1.2x20'}
    alert_rule_test:
      - {eval_time: 110m, alertname: LLMLoadLatencyRegression}

  - name: twice the users, and the same work as fast
    interval: 1m
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x110'}
      - {series: 'llmload_profile_info{target="a", model="m", profile="p", hash="h1"}', values: '1x110'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", measure="decode_tpot", batch_up_to="8", moment="n"}', values: '0+60x110'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", measure="decode_tpot", batch_up_to="8", moment="x"}', values: '0+60x110'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", measure="decode_tpot", batch_up_to="8", moment="xx"}', values: '0+60x110'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", measure="decode_tpot", batch_up_to="8", moment="y"}', values: '0+0.6x110'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", measure="decode_tpot", batch_up_to="8", moment="xy"}', values: '0+0.6x110'}
      - {series: 'llmload_time_per_output_token_seconds_count{target="a", model="m", profile="p"}', values: '0+60x110'}
      - {series: 'llmload_time_per_output_token_seconds_bucket{target="a", model="m", profile="p", le="+Inf"}', values: '0+60x110'}
      - {series: 'llmload_time_per_output_token_seconds_sum{target="a", model="m", profile="p"}', values: '0+0.6x90 54.9+0.9x19'}
      - {series: 'llmload_server_prompt_tokens_total{target="a"}', values: '0+60000x90 5520000+120000x19'}
      - {series: 'llmload_prompt_tokens_total{target="a", model="m", profile="p"}', values: '0+600x110'}
      - {series: 'llmload_server_output_tokens_total{target="a"}', values: '0+60000x90 5520000+120000x19'}
      - {series: 'llmload_output_tokens_total{target="a", model="m", profile="p"}', values: '0+600x110'}
    alert_rule_test:
      - {eval_time: 90m, alertname: LLMLoadBusier}
      - {eval_time: 100m, alertname: LLMLoadLatencyRegression}
      - eval_time: 100m
        alertname: LLMLoadBusier
        exp_alerts:
          - exp_labels: {severity: info, target: a, model: m, profile: p}
            exp_annotations:
              summary: a is busier, and no slower
              description: Latency of m on a (profile p) is up 50% on the half hour before. Other traffic has risen by two fifths or more, and the same work takes as long as it did.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadbusier

  - name: latency rises with no more traffic
    interval: 1m
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x110'}
      - {series: 'llmload_profile_info{target="a", model="m", profile="p", hash="h1"}', values: '1x110'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", measure="decode_tpot", batch_up_to="8", moment="n"}', values: '0+60x110'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", measure="decode_tpot", batch_up_to="8", moment="x"}', values: '0+60x110'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", measure="decode_tpot", batch_up_to="8", moment="xx"}', values: '0+60x110'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", measure="decode_tpot", batch_up_to="8", moment="y"}', values: '0+0.6x110'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", measure="decode_tpot", batch_up_to="8", moment="xy"}', values: '0+0.6x110'}
      - {series: 'llmload_time_per_output_token_seconds_count{target="a", model="m", profile="p"}', values: '0+60x110'}
      - {series: 'llmload_time_per_output_token_seconds_bucket{target="a", model="m", profile="p", le="+Inf"}', values: '0+60x110'}
      - {series: 'llmload_time_per_output_token_seconds_sum{target="a", model="m", profile="p"}', values: '0+0.6x90 54.9+0.9x19'}
      - {series: 'llmload_server_prompt_tokens_total{target="a"}', values: '0+60000x110'}
      - {series: 'llmload_prompt_tokens_total{target="a", model="m", profile="p"}', values: '0+600x110'}
      - {series: 'llmload_server_output_tokens_total{target="a"}', values: '0+60000x110'}
      - {series: 'llmload_output_tokens_total{target="a", model="m", profile="p"}', values: '0+600x110'}
    alert_rule_test:
      - {eval_time: 100m, alertname: LLMLoadBusier}
