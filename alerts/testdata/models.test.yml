rule_files: [../llmload.rules.yml]
evaluation_interval: 30s
group_eval_order: [llmload-outage, llmload-replicas, llmload-canary, llmload-slo, llmload-latency, llmload-work, llmload-cost, llmload-symptoms, llmload-server, llmload-quality, llmload-trends]
tests:

  - name: a model leaves the list at 2m
    interval: 30s
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x40'}
      - {series: 'llmload_blind{target="a", model="old", what="model", reason="gone"}', values: '_x4 1x36'}
      # This one has moved to a replica of another shard's.
      - {series: 'llmload_blind{target="a", model="moved", what="model", reason="gone"}', values: '_x4 1x36'}
      - {series: 'llmload_profile_info{target="a", model="moved", profile="p", hash="1"}', values: '1x40'}
      - {series: 'llmload_blind{target="a", model="resting", what="model", reason="not_loaded"}', values: '1x40'}
    alert_rule_test:
      - {eval_time: 10m, alertname: LLMLoadWentBlind}
      - eval_time: 13m
        alertname: LLMLoadWentBlind
        exp_alerts:
          - exp_labels: {severity: warning, target: a, model: old, what: model, reason: gone}
            exp_annotations:
              summary: a no longer lists model old
              description: For 10m, a has not listed old, which llmload was probing. Unless it was retired on purpose, its users are failing.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadwentblind

  - name: an adapter that is asked each five minutes answers as its parent
    interval: 5m
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x8'}
      - {series: 'llmload_checks_total{target="a", model="sql", profile="p", check="adapter_applied", result="fail"}', values: '0+1x8'}
      - {series: 'llmload_checks_total{target="a", model="sql", profile="p", check="adapter_applied", result="pass"}', values: '0x8'}
      - {series: 'llmload_checks_total{target="a", model="law", profile="p", check="adapter_applied", result="fail"}', values: '0x8'}
      - {series: 'llmload_checks_total{target="a", model="law", profile="p", check="adapter_applied", result="pass"}', values: '0+1x8'}
    alert_rule_test:
      - {eval_time: 6m, alertname: LLMLoadChecksFailing}
      - eval_time: 20m
        alertname: LLMLoadChecksFailing
        exp_alerts:
          - exp_labels: {severity: warning, target: a, model: sql, profile: p, check: adapter_applied}
            exp_annotations:
              summary: a does not apply adapter sql
              description: '100% of the latest fingerprints of sql on a failed check adapter_applied: it answers exactly as its parent does.'
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadchecksfailing

  - name: fleets that scale to zero
    interval: 30s
    input_series:
      # Its last replica fails from 3m, and is removed at 8m.
      - {series: 'llmload_target_scales_to_zero{target="pods"}', values: '1x60'}
      - {series: 'llmload_target_replicas{target="pods"}', values: '1x15 0x44'}
      - {series: 'llmload_requests_total{target="pods", replica="r", outcome="success"}', values: '0+10x6 60x8 stale'}
      - {series: 'llmload_errors_total{target="pods", replica="r", class="connect"}', values: '0x6 10+10x8 stale'}
      # Nobody uses this gateway.
      - {series: 'llmload_target_scales_to_zero{target="idle"}', values: '1x60'}
      - {series: 'llmload_target_replicas{target="idle"}', values: '1x60'}
      - {series: 'llmload_requests_total{target="idle", profile="p", outcome="success"}', values: '0x60'}
      - {series: 'llmload_requests_in_flight{target="idle", profile="p"}', values: '0x60'}
      - {series: 'llmload_configured_requests_per_second{target="idle", profile="p"}', values: '1x60'}
      - {series: 'llmload_requests_skipped_total{target="idle", profile="p", reason="asleep"}', values: '0+30x60'}
      # This one starts at 2m, and takes nine minutes.
      - {series: 'llmload_target_scales_to_zero{target="starting"}', values: '1x60'}
      - {series: 'llmload_target_replicas{target="starting"}', values: '0x3 1x56'}
      - {series: 'llmload_requests_total{target="starting", profile="p", outcome="incomplete"}', values: '_x4 0+3x18 54x37'}
      - {series: 'llmload_requests_total{target="starting", profile="p", outcome="success"}', values: '_x4 0x18 3+3x37'}
    alert_rule_test:
      - {eval_time: 10m, alertname: LLMLoadTargetDown}
      - {eval_time: 12m, alertname: LLMLoadNoReplicas}
      - {eval_time: 19m, alertname: LLMLoadRequestsIncomplete}
      - {eval_time: 25m, alertname: LLMLoadSendingNothing}

  - name: a fleet sleeps for 25 hours, and its new replica is slower
    interval: 2m
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x50 0x749 1x9'}
      - {series: 'llmload_target_scales_to_zero{target="a"}', values: '1x810'}
      - {series: 'llmload_profile_info{target="a", model="m", profile="p", hash="h1"}', values: '1x50 stale _x749 1x9'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", replica="old", measure="decode_tpot", batch_up_to="8", moment="n"}', values: '0+60x50 stale'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", replica="old", measure="decode_tpot", batch_up_to="8", moment="x"}', values: '0+60x50 stale'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", replica="old", measure="decode_tpot", batch_up_to="8", moment="xx"}', values: '0+60x50 stale'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", replica="old", measure="decode_tpot", batch_up_to="8", moment="y"}', values: '0+0.6x50 stale'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", replica="old", measure="decode_tpot", batch_up_to="8", moment="xy"}', values: '0+0.6x50 stale'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", replica="new", measure="decode_tpot", batch_up_to="8", moment="n"}', values: '_x801 0+60x9'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", replica="new", measure="decode_tpot", batch_up_to="8", moment="x"}', values: '_x801 0+60x9'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", replica="new", measure="decode_tpot", batch_up_to="8", moment="xx"}', values: '_x801 0+60x9'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", replica="new", measure="decode_tpot", batch_up_to="8", moment="y"}', values: '_x801 0+0.9x9'}
      - {series: 'llmload_work_total{target="a", model="m", profile="p", hash="h1", replica="new", measure="decode_tpot", batch_up_to="8", moment="xy"}', values: '_x801 0+0.9x9'}
    alert_rule_test:
      - eval_time: 1610m
        alertname: LLMLoadLatencyRegression
        exp_alerts:
          - exp_labels: {severity: warning, target: a, model: m, profile: p, metric: tpot, phase: decode}
            exp_annotations:
              summary: TPOT of a has stepped up
              description: A decode step of m on a (profile p) takes 50% longer than it did at this load.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadlatencyregression
