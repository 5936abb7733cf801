rule_files: [../llmload.rules.yml]
evaluation_interval: 1m
group_eval_order: [llmload-outage, llmload-replicas, llmload-canary, llmload-slo, llmload-latency, llmload-work, llmload-cost, llmload-symptoms, llmload-server, llmload-quality, llmload-trends]
tests:

  - name: a replica that is late, and then decodes very slowly too, has one alert
    interval: 1m
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '2x35'}
      - series: 'llmload_time_to_first_token_seconds_bucket{target="a", profile="p", replica="r1", le="0.1"}'
        values: '0+60x35'
      - series: 'llmload_time_to_first_token_seconds_bucket{target="a", profile="p", replica="r1", le="+Inf"}'
        values: '0+60x35'
      - series: 'llmload_time_to_first_token_seconds_count{target="a", profile="p", replica="r1"}'
        values: '0+60x35'
      - series: 'llmload_time_to_first_token_seconds_bucket{target="a", profile="p", replica="r2", le="0.2"}'
        values: '0+60x35'
      - series: 'llmload_time_to_first_token_seconds_bucket{target="a", profile="p", replica="r2", le="+Inf"}'
        values: '0+60x35'
      - series: 'llmload_time_to_first_token_seconds_count{target="a", profile="p", replica="r2"}'
        values: '0+60x35'
      - series: 'llmload_time_per_output_token_seconds_bucket{target="a", profile="p", replica="r1", le="0.01"}'
        values: '0+60x35'
      - series: 'llmload_time_per_output_token_seconds_bucket{target="a", profile="p", replica="r1", le="+Inf"}'
        values: '0+60x35'
      - series: 'llmload_time_per_output_token_seconds_count{target="a", profile="p", replica="r1"}'
        values: '0+60x35'
      - series: 'llmload_time_per_output_token_seconds_bucket{target="a", profile="p", replica="r2", le="0.01"}'
        values: '0+60x15 900x19'
      - series: 'llmload_time_per_output_token_seconds_bucket{target="a", profile="p", replica="r2", le="1.49"}'
        values: '0+60x15 900x19'
      - series: 'llmload_time_per_output_token_seconds_bucket{target="a", profile="p", replica="r2", le="1.51"}'
        values: '0+60x35'
      - series: 'llmload_time_per_output_token_seconds_bucket{target="a", profile="p", replica="r2", le="+Inf"}'
        values: '0+60x35'
      - series: 'llmload_time_per_output_token_seconds_count{target="a", profile="p", replica="r2"}'
        values: '0+60x35'
    alert_rule_test:
      - eval_time: 15m
        alertname: LLMLoadReplicaSlow
        exp_alerts:
          - exp_labels: {severity: warning, target: a, profile: p, replica: r2}
            exp_annotations:
              summary: Replica r2 of a is slower than its peers
              description: >-
                The median TTFT of r2 of a (profile p) was 100% above that of the other replicas in the last 10m.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadreplicaslow
      - eval_time: 35m
        alertname: LLMLoadReplicaSlow
        exp_alerts:
          - exp_labels: {severity: warning, target: a, profile: p, replica: r2}
            exp_annotations:
              summary: Replica r2 of a is slower than its peers
              description: >-
                The median TPOT of r2 of a (profile p) was 299 times above that of the other replicas in the last 10m.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadreplicaslow

  - name: one replica of two takes twice as long
    interval: 1m
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '2x25'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="a", model="m", profile="p", replica="r1", le="0.08"}', values: '0+0x25'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="a", model="m", profile="p", replica="r1", le="0.1"}', values: '0+60x25'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="a", model="m", profile="p", replica="r1", le="+Inf"}', values: '0+60x25'}
      - {series: 'llmload_time_to_first_token_seconds_count{target="a", model="m", profile="p", replica="r1"}', values: '0+60x25'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="a", model="m", profile="p", replica="r2", le="0.16"}', values: '0+0x25'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="a", model="m", profile="p", replica="r2", le="0.2"}', values: '0+60x25'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="a", model="m", profile="p", replica="r2", le="+Inf"}', values: '0+60x25'}
      - {series: 'llmload_time_to_first_token_seconds_count{target="a", model="m", profile="p", replica="r2"}', values: '0+60x25'}
    alert_rule_test:
      - eval_time: 25m
        alertname: LLMLoadReplicaSlow
        exp_alerts:
          - exp_labels: {severity: warning, target: a, model: m, profile: p, replica: r2}
            exp_annotations:
              summary: Replica r2 of a is slower than its peers
              description: The median TTFT of r2 of a (profile p) was 100% above that of the other replicas in the last 10m.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadreplicaslow

  - name: replicas that are not slow
    interval: 1m
    input_series:
      # One bucket apart.
      - {series: 'llmload_target_replicas{target="a"}', values: '2x25'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="a", model="m", profile="p", replica="r1", le="0.08"}', values: '0+0x25'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="a", model="m", profile="p", replica="r1", le="0.1"}', values: '0+60x25'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="a", model="m", profile="p", replica="r1", le="+Inf"}', values: '0+60x25'}
      - {series: 'llmload_time_to_first_token_seconds_count{target="a", model="m", profile="p", replica="r1"}', values: '0+60x25'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="a", model="m", profile="p", replica="r2", le="0.1"}', values: '0+0x25'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="a", model="m", profile="p", replica="r2", le="0.125"}', values: '0+60x25'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="a", model="m", profile="p", replica="r2", le="+Inf"}', values: '0+60x25'}
      - {series: 'llmload_time_to_first_token_seconds_count{target="a", model="m", profile="p", replica="r2"}', values: '0+60x25'}
      # Too few requests to tell.
      - {series: 'llmload_target_replicas{target="b"}', values: '2x25'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="b", model="m", profile="p", replica="r1", le="0.08"}', values: '0+0x25'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="b", model="m", profile="p", replica="r1", le="0.1"}', values: '0+60x25'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="b", model="m", profile="p", replica="r1", le="+Inf"}', values: '0+60x25'}
      - {series: 'llmload_time_to_first_token_seconds_count{target="b", model="m", profile="p", replica="r1"}', values: '0+60x25'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="b", model="m", profile="p", replica="r2", le="0.16"}', values: '0+0x25'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="b", model="m", profile="p", replica="r2", le="0.2"}', values: '0+1x25'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="b", model="m", profile="p", replica="r2", le="+Inf"}', values: '0+1x25'}
      - {series: 'llmload_time_to_first_token_seconds_count{target="b", model="m", profile="p", replica="r2"}', values: '0+1x25'}
      # llmload is late.
      - {series: 'llmload_target_replicas{target="c"}', values: '2x25'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="c", model="m", profile="p", replica="r1", le="0.08"}', values: '0+0x25'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="c", model="m", profile="p", replica="r1", le="0.1"}', values: '0+60x25'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="c", model="m", profile="p", replica="r1", le="+Inf"}', values: '0+60x25'}
      - {series: 'llmload_time_to_first_token_seconds_count{target="c", model="m", profile="p", replica="r1"}', values: '0+60x25'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="c", model="m", profile="p", replica="r2", le="0.16"}', values: '0+0x25'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="c", model="m", profile="p", replica="r2", le="0.2"}', values: '0+60x25'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="c", model="m", profile="p", replica="r2", le="+Inf"}', values: '0+60x25'}
      - {series: 'llmload_time_to_first_token_seconds_count{target="c", model="m", profile="p", replica="r2"}', values: '0+60x25'}
      - {series: 'llmload_schedule_delay_seconds_bucket{target="c", le="0.01"}', values: '0+0x25'}
      - {series: 'llmload_schedule_delay_seconds_bucket{target="c", le="1"}', values: '0+60x25'}
      - {series: 'llmload_schedule_delay_seconds_bucket{target="c", le="+Inf"}', values: '0+60x25'}
    alert_rule_test:
      - {eval_time: 25m, alertname: LLMLoadReplicaSlow}

  - name: one replica fails a fifth of its requests
    interval: 1m
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '2x20'}
      - {series: 'llmload_requests_total{target="a", model="m", profile="p", replica="r1", outcome="success"}', values: '0+600x20'}
      - {series: 'llmload_requests_total{target="a", model="m", profile="p", replica="r2", outcome="success"}', values: '0+48x20'}
      - {series: 'llmload_requests_total{target="a", model="m", profile="p", replica="r2", outcome="error"}', values: '0+12x20'}
      - {series: 'llmload_errors_total{target="a", model="m", profile="p", replica="r2", class="server_error"}', values: '0+12x20'}
    alert_rule_test:
      - eval_time: 20m
        alertname: LLMLoadReplicaFailing
        exp_alerts:
          - exp_labels: {severity: warning, target: a, replica: r2}
            exp_annotations:
              summary: Replica r2 of a fails more than its peers
              description: 20% of the requests to r2 of a failed in the last 10m, over three times the share on the other replicas. The commonest failure is server_error, with 36 in 3m.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadreplicafailing
      - {eval_time: 20m, alertname: LLMLoadRequestsFailing}

  - name: all replicas fail a fifth of their requests
    interval: 1m
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '2x20'}
      - {series: 'llmload_requests_total{target="a", model="m", profile="p", replica="r1", outcome="success"}', values: '0+48x20'}
      - {series: 'llmload_requests_total{target="a", model="m", profile="p", replica="r1", outcome="error"}', values: '0+12x20'}
      - {series: 'llmload_errors_total{target="a", model="m", profile="p", replica="r1", class="rate_limited"}', values: '0+12x20'}
      - {series: 'llmload_requests_total{target="a", model="m", profile="p", replica="r2", outcome="success"}', values: '0+48x20'}
      - {series: 'llmload_requests_total{target="a", model="m", profile="p", replica="r2", outcome="error"}', values: '0+12x20'}
      - {series: 'llmload_errors_total{target="a", model="m", profile="p", replica="r2", class="rate_limited"}', values: '0+12x20'}
    alert_rule_test:
      - eval_time: 20m
        alertname: LLMLoadRequestsFailing
        exp_alerts:
          - exp_labels: {severity: warning, target: a, model: m, profile: p}
            exp_annotations:
              summary: Requests for m to a are failing
              description: 20% of the requests for m to a (profile p) failed in the last 10m. The commonest failure is rate_limited, with 72 in 3m.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadrequestsfailing
      - {eval_time: 20m, alertname: LLMLoadReplicaFailing}
      - {eval_time: 20m, alertname: LLMLoadTargetDown}

  - name: a stall each minute
    interval: 1m
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x20'}
      - {series: 'llmload_requests_total{target="a", outcome="success"}', values: '0+59x20'}
      - {series: 'llmload_requests_total{target="a", outcome="error"}', values: '0+1x20'}
      - {series: 'llmload_errors_total{target="a", class="stall"}', values: '0+1x20'}
    alert_rule_test:
      - eval_time: 20m
        alertname: LLMLoadStreamsStalling
        exp_alerts:
          - exp_labels: {severity: warning, target: a}
            exp_annotations:
              summary: Replies from a stop halfway
              description: 15 replies from a began and then sent nothing until stall_timeout, in the last 15m.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadstreamsstalling

  - name: a single stall
    interval: 1m
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x20'}
      - {series: 'llmload_requests_total{target="a", outcome="success"}', values: '0+60x20'}
      - {series: 'llmload_requests_total{target="a", outcome="error"}', values: '0x10 1x9'}
      - {series: 'llmload_errors_total{target="a", class="stall"}', values: '0x10 1x9'}
    alert_rule_test:
      - {eval_time: 20m, alertname: LLMLoadStreamsStalling}
      - {eval_time: 20m, alertname: LLMLoadRequestsFailing}

  - name: one gap in 500 lasts seconds
    interval: 1m
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x25'}
      - {series: 'llmload_inter_token_latency_seconds_bucket{target="a", model="m", profile="p", le="0.025"}', values: '0+3992x25'}
      - {series: 'llmload_inter_token_latency_seconds_bucket{target="a", model="m", profile="p", le="2"}', values: '0+3992x25'}
      - {series: 'llmload_inter_token_latency_seconds_bucket{target="a", model="m", profile="p", le="4"}', values: '0+4000x25'}
      - {series: 'llmload_inter_token_latency_seconds_bucket{target="a", model="m", profile="p", le="+Inf"}', values: '0+4000x25'}
      - {series: 'llmload_inter_token_latency_seconds_count{target="a", model="m", profile="p"}', values: '0+4000x25'}
    alert_rule_test:
      - eval_time: 25m
        alertname: LLMLoadStreamsStuttering
        exp_alerts:
          - exp_labels: {severity: warning, target: a, model: m, profile: p}
            exp_annotations:
              summary: Replies from a pause halfway
              description: One gap in a thousand between outputs from a (profile p) was 3s or longer in the last 15m.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadstreamsstuttering

  - name: gaps that are no stutter
    interval: 1m
    input_series:
      # One in 4,000.
      - {series: 'llmload_target_replicas{target="a"}', values: '1x25'}
      - {series: 'llmload_inter_token_latency_seconds_bucket{target="a", model="m", profile="p", le="0.025"}', values: '0+3999x25'}
      - {series: 'llmload_inter_token_latency_seconds_bucket{target="a", model="m", profile="p", le="2"}', values: '0+3999x25'}
      - {series: 'llmload_inter_token_latency_seconds_bucket{target="a", model="m", profile="p", le="4"}', values: '0+4000x25'}
      - {series: 'llmload_inter_token_latency_seconds_bucket{target="a", model="m", profile="p", le="+Inf"}', values: '0+4000x25'}
      - {series: 'llmload_inter_token_latency_seconds_count{target="a", model="m", profile="p"}', values: '0+4000x25'}
      # llmload is late.
      - {series: 'llmload_target_replicas{target="b"}', values: '1x25'}
      - {series: 'llmload_inter_token_latency_seconds_bucket{target="b", model="m", profile="p", le="0.025"}', values: '0+3992x25'}
      - {series: 'llmload_inter_token_latency_seconds_bucket{target="b", model="m", profile="p", le="2"}', values: '0+3992x25'}
      - {series: 'llmload_inter_token_latency_seconds_bucket{target="b", model="m", profile="p", le="4"}', values: '0+4000x25'}
      - {series: 'llmload_inter_token_latency_seconds_bucket{target="b", model="m", profile="p", le="+Inf"}', values: '0+4000x25'}
      - {series: 'llmload_inter_token_latency_seconds_count{target="b", model="m", profile="p"}', values: '0+4000x25'}
      - {series: 'llmload_schedule_delay_seconds_bucket{target="b", le="0.01"}', values: '0+0x25'}
      - {series: 'llmload_schedule_delay_seconds_bucket{target="b", le="1"}', values: '0+60x25'}
      - {series: 'llmload_schedule_delay_seconds_bucket{target="b", le="+Inf"}', values: '0+60x25'}
    alert_rule_test:
      - {eval_time: 25m, alertname: LLMLoadStreamsStuttering}

  - name: half the answers are wrong
    interval: 1m
    input_series:
      - {series: 'llmload_checks_total{target="a", model="m", profile="p", check="exact_match", result="pass"}', values: '0+6x25'}
      - {series: 'llmload_checks_total{target="a", model="m", profile="p", check="exact_match", result="fail"}', values: '0+6x25'}
      - {series: 'llmload_checks_total{target="a", model="m", profile="p", check="exact_match", result="inconclusive"}', values: '0+0x25'}
    alert_rule_test:
      - eval_time: 25m
        alertname: LLMLoadChecksFailing
        exp_alerts:
          - exp_labels: {severity: warning, target: a, model: m, profile: p, check: exact_match}
            exp_annotations:
              summary: a is giving wrong answers
              description: 50% of the latest answers of m on a (profile p) failed check exact_match.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadchecksfailing
      - {eval_time: 25m, alertname: LLMLoadChecksInconclusive}

  - name: a check every two minutes fails until 100m
    interval: 2m
    input_series:
      - {series: 'llmload_checks_total{target="a", model="m", profile="p", check="exact_match", result="pass"}', values: '0x50 1+1x10'}
      - {series: 'llmload_checks_total{target="a", model="m", profile="p", check="exact_match", result="fail"}', values: '0+1x50 50x10'}
    alert_rule_test:
      - {eval_time: 15m, alertname: LLMLoadChecksFailing}
      - eval_time: 30m
        alertname: LLMLoadChecksFailing
        exp_alerts:
          - exp_labels: {severity: warning, target: a, model: m, profile: p, check: exact_match}
            exp_annotations:
              summary: a is giving wrong answers
              description: 100% of the latest answers of m on a (profile p) failed check exact_match.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadchecksfailing
      - {eval_time: 120m, alertname: LLMLoadChecksFailing}

  - name: most answers reach the cap, and few of the rest are wrong
    interval: 1m
    input_series:
      - {series: 'llmload_checks_total{target="a", model="m", profile="p", check="exact_match", result="pass"}', values: '0+14x25'}
      - {series: 'llmload_checks_total{target="a", model="m", profile="p", check="exact_match", result="fail"}', values: '0+1x25'}
      - {series: 'llmload_checks_total{target="a", model="m", profile="p", check="exact_match", result="inconclusive"}', values: '0+45x25'}
    alert_rule_test:
      - eval_time: 25m
        alertname: LLMLoadChecksInconclusive
        exp_alerts:
          - exp_labels: {severity: warning, target: a, model: m, profile: p, check: exact_match}
            exp_annotations:
              summary: a is giving answers that cannot be judged
              description: 75% of the answers of m on a (profile p) reached the token cap before they could be judged by check exact_match in the last 15m.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadchecksinconclusive
      - {eval_time: 25m, alertname: LLMLoadChecksFailing}
