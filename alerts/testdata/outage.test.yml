rule_files: [../llmload.rules.yml]
evaluation_interval: 15s
group_eval_order: [llmload-outage, llmload-replicas, llmload-canary, llmload-slo, llmload-latency, llmload-work, llmload-cost, llmload-symptoms, llmload-server, llmload-quality, llmload-trends]
tests:

  - name: every request fails from 5m to 10m
    interval: 15s
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x60'}
      - {series: 'llmload_requests_total{target="a", outcome="success"}', values: '0+15x20 300x19 315+15x19'}
      - {series: 'llmload_requests_total{target="a", outcome="error"}', values: '0x20 15+15x19 300x19'}
      - {series: 'llmload_errors_total{target="a", class="connect"}', values: '0x20 15+15x19 300x19'}
    alert_rule_test:
      - {eval_time: 6m, alertname: LLMLoadTargetDown}
      - eval_time: 8m
        alertname: LLMLoadTargetDown
        exp_alerts:
          - exp_labels: {severity: critical, target: a}
            exp_annotations:
              summary: a is not answering
              description: No request to a has succeeded for 90s or more. The commonest failure is connect, with 180 in 3m.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadtargetdown
      - {eval_time: 11m, alertname: LLMLoadTargetDown}

  - name: an outage under backoff, with one heartbeat each 30s
    interval: 15s
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x32'}
      - {series: 'llmload_requests_total{target="a", outcome="success"}', values: '0+15x20 300x11'}
      - {series: 'llmload_requests_total{target="a", outcome="error"}', values: '0x21 1 1 2 2 3 3 4 4 5 5 6'}
      - {series: 'llmload_errors_total{target="a", class="server_error"}', values: '0x21 1 1 2 2 3 3 4 4 5 5 6'}
    alert_rule_test:
      - eval_time: 8m
        alertname: LLMLoadTargetDown
        exp_alerts:
          - exp_labels: {severity: critical, target: a}
            exp_annotations:
              summary: a is not answering
              description: No request to a has succeeded for 90s or more. The commonest failure is server_error, with 6 in 3m.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadtargetdown

  - name: a hung server, before any timeout
    interval: 15s
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x32'}
      - {series: 'llmload_requests_total{target="a", profile="p", outcome="success"}', values: '0+15x20 300x11'}
      - {series: 'llmload_requests_in_flight{target="a", profile="p"}', values: '2x20 15 30x10'}
      - {series: 'llmload_request_duration_seconds_bucket{target="a", profile="p", le="+Inf"}', values: '0+15x20 300x11'}
      - {series: 'llmload_request_duration_seconds_count{target="a", profile="p"}', values: '0+15x20 300x11'}
      - {series: 'llmload_request_duration_seconds_sum{target="a", profile="p"}', values: '0+30x20 600x11'}
    alert_rule_test:
      - eval_time: 8m
        alertname: LLMLoadTargetDown
        exp_alerts:
          - exp_labels: {severity: critical, target: a}
            exp_annotations:
              summary: a is not answering
              description: No request to a has succeeded for 90s or more. 30 are waiting with no output.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadtargetdown

  - name: llmload dies at 5m, and a Pushgateway keeps serving its last push
    interval: 15s
    input_series:
      - {series: 'llmload_target_replicas{target="a", job="llmload"}', values: '1x60'}
      - {series: 'llmload_clock_timestamp_seconds{job="llmload"}', values: '0+15x20 300x39'}
      - {series: 'llmload_requests_total{target="a", profile="p", outcome="success"}', values: '0+15x20 300x39'}
      - {series: 'llmload_requests_in_flight{target="a", profile="p"}', values: '2x60'}
      - {series: 'llmload_request_duration_seconds_count{target="a", profile="p"}', values: '0+15x20 300x39'}
      - {series: 'llmload_request_duration_seconds_sum{target="a", profile="p"}', values: '0+30x20 600x39'}
    promql_expr_test:
      - expr: group by (alertname) (last_over_time(ALERTS{alertstate="firing", alertname=~"LLMLoad(Target|Process)Down"}[15m]))
        eval_time: 14m
        exp_samples: [{labels: '{alertname="LLMLoadProcessDown"}', value: 1}]

  - name: planned work, which began in an outage
    interval: 15s
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x39 0x20'}
      - {series: 'llmload_target_paused{target="a"}', values: '0x35 1x24'}
      - {series: 'llmload_requests_total{target="a", outcome="success"}', values: '0+15x20 300x39'}
      - {series: 'llmload_errors_total{target="a", class="connect"}', values: '0x20 15+15x14 225x24'}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertstate="firing", severity="critical"})', eval_time: 8m30s, exp_samples: [{labels: '{}', value: 1}]}
      - {expr: 'ALERTS{target="a"} or llmload:target_down:bool', eval_time: 14m, exp_samples: []}

  - name: trouble that is no outage
    interval: 15s
    input_series:
      # One failure at a low rate.
      - {series: 'llmload_target_replicas{target="a"}', values: '1x40'}
      - {series: 'llmload_requests_total{target="a", outcome="success"}', values: '5x40'}
      - {series: 'llmload_requests_total{target="a", outcome="error"}', values: '0x20 1x19'}
      - {series: 'llmload_errors_total{target="a", class="connect"}', values: '0x20 1x19'}
      # A refused key.
      - {series: 'llmload_target_replicas{target="b"}', values: '1x40'}
      - {series: 'llmload_requests_total{target="b", outcome="success"}', values: '0+15x20 300x19'}
      - {series: 'llmload_requests_total{target="b", outcome="error"}', values: '0x20 15+15x19'}
      - {series: 'llmload_errors_total{target="b", class="auth"}', values: '0x20 15+15x19'}
      # A fresh start with long replies, none of which has ended.
      - {series: 'llmload_target_replicas{target="c"}', values: '1x40'}
      - {series: 'llmload_requests_total{target="c", profile="p", outcome="success"}', values: '0x40'}
      - {series: 'llmload_requests_in_flight{target="c", profile="p"}', values: '3x40'}
      # Errors from before the server listed a model, which no longer grow.
      - {series: 'llmload_target_replicas{target="d"}', values: '1x40'}
      - {series: 'llmload_requests_total{target="d", model="", outcome="error"}', values: '0+15x4 60x35'}
      - {series: 'llmload_errors_total{target="d", model="", class="connect"}', values: '0+15x4 60x35'}
      - {series: 'llmload_requests_total{target="d", model="m", outcome="success"}', values: '_x5 7+15x35'}
    alert_rule_test:
      - {eval_time: 2m, alertname: LLMLoadTargetDown}
      - {eval_time: 7m, alertname: LLMLoadTargetDown}
      - {eval_time: 8m, alertname: LLMLoadTargetDown}
      - {eval_time: 10m, alertname: LLMLoadTargetDown}
      - {eval_time: 10m, alertname: LLMLoadNoReplicas}
      - {eval_time: 10m, alertname: LLMLoadReplicaDown}

  - name: one model of two fails from 2m, and the other from 10m to 15m
    interval: 15s
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x68'}
      - {series: 'llmload_requests_total{target="a", model="dead", outcome="success"}', values: '0+15x8 120x59'}
      - {series: 'llmload_requests_total{target="a", model="dead", outcome="error"}', values: '0x8 15+15x59'}
      - {series: 'llmload_errors_total{target="a", model="dead", class="server_error"}', values: '0x8 15+15x59'}
      - {series: 'llmload_requests_total{target="a", model="well", outcome="success"}', values: '0+15x40 600x19 615+15x7'}
      - {series: 'llmload_errors_total{target="a", model="well", class="connect"}', values: '0x40 15+15x19 300x7'}
    alert_rule_test:
      - {eval_time: 3m, alertname: LLMLoadTargetDown}
      - {eval_time: 10m, alertname: LLMLoadRequestsFailing}
      - eval_time: 10m
        alertname: LLMLoadTargetDown
        exp_alerts: &dead
          - exp_labels: {severity: critical, target: a, model: dead}
            exp_annotations:
              summary: Model dead of a is not answering
              description: No request for dead to a has succeeded for 90s or more. The commonest failure is server_error, with 180 in 3m.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadtargetdown
      - {eval_time: 16m, alertname: LLMLoadTargetDown, exp_alerts: *dead}
    promql_expr_test:
      - expr: group by (model) (ALERTS{alertname="LLMLoadTargetDown", alertstate="firing"})
        eval_time: 14m
        exp_samples: [{labels: '{}', value: 1}, {labels: '{model="dead"}', value: 1}]

  - name: a listed model goes with a few errors, and its counts stay on show
    interval: 15s
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x40'}
      - {series: 'llmload_profile_info{target="a", model="old"}', values: '1x13 stale'}
      - {series: 'llmload_requests_total{target="a", model="old", outcome="success"}', values: '0+15x12 180x27'}
      - {series: 'llmload_errors_total{target="a", model="old", class="client_error"}', values: '0x12 12x27'}
      - {series: 'llmload_profile_info{target="a", model="new"}', values: '_x14 1x26'}
      - {series: 'llmload_requests_total{target="a", model="new", outcome="success"}', values: '_x14 15+15x26'}
    alert_rule_test:
      - {eval_time: 5m, alertname: LLMLoadTargetDown}
      - {eval_time: 10m, alertname: LLMLoadTargetDown}

  - name: one rare profile is broken, and another succeeds between its failures
    interval: 1m
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x40'}
      - {series: 'llmload_requests_total{target="a", profile="broken", outcome="success"}', values: '0x40'}
      - {series: 'llmload_errors_total{target="a", profile="broken", class="client_error"}', values: '0x1 1x7 2x7 3x7 4x7 5x6'}
      - {series: 'llmload_requests_total{target="a", profile="sound", outcome="success"}', values: '0x5 1x29 2x4'}
    alert_rule_test:
      - {eval_time: 20m, alertname: LLMLoadTargetDown}
      - {eval_time: 35m, alertname: LLMLoadTargetDown}

  - name: an outage from 2m gives way to a refused key at 6m
    interval: 15s
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x52'}
      - {series: 'llmload_requests_total{target="a", outcome="success"}', values: '0+15x8 120x43'}
      - {series: 'llmload_errors_total{target="a", class="server_error"}', values: '0x8 15+15x15 240x27'}
      - {series: 'llmload_errors_total{target="a", class="auth"}', values: '0x24 15+15x27'}
    alert_rule_test:
      - {eval_time: 10m, alertname: LLMLoadTargetDown}
      - eval_time: 13m
        alertname: LLMLoadKeyRefused
        exp_alerts:
          - exp_labels: {severity: warning, target: a}
            exp_annotations:
              summary: a refuses llmload's key
              description: 100% of the latest requests to a were refused for its key or its account. They say nothing of the server's health.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadkeyrefused

  - name: discovery finds nothing from 5m
    interval: 15s
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '3x20 0x11'}
    alert_rule_test:
      - {eval_time: 6m, alertname: LLMLoadNoReplicas}
      - eval_time: 8m
        alertname: LLMLoadNoReplicas
        exp_alerts:
          - exp_labels: {severity: critical, target: a}
            exp_annotations:
              summary: a has no replicas
              description: Discovery has found 0 replicas of a for 90s or more.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadnoreplicas

  - name: one replica of two is dead
    interval: 15s
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '2x40'}
      - {series: 'llmload_requests_total{target="a", replica="good", outcome="success"}', values: '0+15x40'}
      - {series: 'llmload_requests_total{target="a", replica="bad", outcome="success"}', values: '0x40'}
      - {series: 'llmload_requests_total{target="a", replica="bad", outcome="error"}', values: '0+15x40'}
      - {series: 'llmload_errors_total{target="a", replica="bad", class="connect"}', values: '0+15x40'}
    alert_rule_test:
      - eval_time: 10m
        alertname: LLMLoadReplicaDown
        exp_alerts:
          - exp_labels: {severity: warning, target: a, replica: bad}
            exp_annotations:
              summary: Replica bad of a is not answering
              description: No request to bad of a has succeeded for over 3m. The commonest failure is connect, with 180 in 3m.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadreplicadown
      - {eval_time: 10m, alertname: LLMLoadTargetDown}
      - {eval_time: 10m, alertname: LLMLoadReplicaFailing}
      - {eval_time: 10m, alertname: LLMLoadServerMetricsDown}

  - name: both replicas are dead
    interval: 15s
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '2x40'}
      - {series: 'llmload_requests_total{target="a", replica="r1", outcome="success"}', values: '0x40'}
      - {series: 'llmload_requests_total{target="a", replica="r1", outcome="error"}', values: '0+15x40'}
      - {series: 'llmload_errors_total{target="a", replica="r1", class="connect"}', values: '0+15x40'}
      - {series: 'llmload_requests_total{target="a", replica="r2", outcome="success"}', values: '0x40'}
      - {series: 'llmload_requests_total{target="a", replica="r2", outcome="error"}', values: '0+15x40'}
      - {series: 'llmload_errors_total{target="a", replica="r2", class="connect"}', values: '0+15x40'}
    alert_rule_test:
      - {eval_time: 1m, alertname: LLMLoadTargetDown}
      - eval_time: 10m
        alertname: LLMLoadTargetDown
        exp_alerts:
          - exp_labels: {severity: critical, target: a}
            exp_annotations:
              summary: a is not answering
              description: No request to a has succeeded for 90s or more. The commonest failure is connect, with 360 in 3m.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadtargetdown
      - {eval_time: 10m, alertname: LLMLoadReplicaDown}
      - {eval_time: 10m, alertname: LLMLoadRequestsFailing}

  - name: a failed scrape at 5m does not end an outage, and removing the target at 8m does
    interval: 15s
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x19 stale 1x10 stale'}
      - {series: 'llmload_requests_total{target="a", outcome="success"}', values: '0x19 stale 0x10 stale'}
      - {series: 'llmload_errors_total{target="a", class="connect"}', values: '0+15x19 stale 315+15x10 stale'}
    alert_rule_test:
      - eval_time: 5m
        alertname: LLMLoadTargetDown
        exp_alerts:
          - exp_labels: {severity: critical, target: a}
            exp_annotations:
              summary: a is not answering
              description: No request to a has succeeded for 90s or more. The latest requests failed with connect.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadtargetdown
      - {eval_time: 11m, alertname: LLMLoadTargetDown}

  - name: an engine is put to sleep with requests in it
    interval: 15s
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x60'}
      - {series: 'llmload_requests_total{target="a", profile="p", outcome="success"}', values: '0+15x40 600x19'}
      - {series: 'llmload_request_duration_seconds_count{target="a", profile="p"}', values: '0+15x40 600x19'}
      - {series: 'llmload_request_duration_seconds_sum{target="a", profile="p"}', values: '0+15x40 600x19'}
      - {series: 'llmload_requests_in_flight{target="a", profile="p"}', values: '1x40 5x19'}
      - {series: 'llmload_requests_skipped_total{target="a", profile="p", reason="asleep"}', values: '0x40 10+15x19'}
    alert_rule_test:
      - {eval_time: 14m, alertname: LLMLoadTargetDown}
