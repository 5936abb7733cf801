# Gateways: named backends, spares, the hop and sessions. ALERTS is given as input, since not every runner writes it.
rule_files: [../llmload.rules.yml]
evaluation_interval: 30s
group_eval_order: [llmload-outage, llmload-replicas, llmload-canary, llmload-slo, llmload-latency, llmload-work, llmload-cost, llmload-symptoms, llmload-server, llmload-quality, llmload-trends]
tests:

  - name: a healthy gateway, with a late backend, a stray failure and a stray fallback
    interval: 30s
    input_series:
      - {series: 'llmload_target_replicas{target="g"}', values: '1x40'}
      - {series: 'llmload_requests_in_flight{target="g"}', values: '0x40'}
      - {series: 'llmload_requests_total{target="g", model="m", outcome="success"}', values: '0x40'}
      - {series: 'llmload_requests_total{target="g", model="m", outcome="error"}', values: '0x10 1x29'}
      - {series: 'llmload_errors_total{target="g", model="m", class="connect"}', values: '0x10 1x29'}
      - {series: 'llmload_requests_total{target="g", replica="a", model="m", outcome="success"}', values: '1+10x40'}
      - {series: 'llmload_requests_total{target="g", replica="b", model="m", outcome="success"}', values: '1+10x40'}
      - {series: 'llmload_requests_total{target="g", replica="c", model="m", outcome="success"}', values: '_x10 1+10x30'}
      - {series: 'llmload_requests_total{target="g", replica="spare", model="m", outcome="success"}', values: '_x20 1x20'}
      - {series: 'llmload_remarks_total{target="g", replica="spare", model="m", reason="fallback"}', values: '_x20 1x20'}
    alert_rule_test:
      - {eval_time: 12m, alertname: LLMLoadTargetDown}
      - {eval_time: 12m, alertname: LLMLoadReplicaDown}
      - {eval_time: 12m, alertname: LLMLoadReplicaFailing}
      - {eval_time: 12m, alertname: LLMLoadRequestsFailing}
      - {eval_time: 12m, alertname: LLMLoadModelChanged}
      - {eval_time: 20m, alertname: LLMLoadReplicasUnprobed}
      - {eval_time: 20m, alertname: LLMLoadSendingNothing}
      - {eval_time: 20m, alertname: LLMLoadModelChanged}

  - name: one slow backend of three is named, and pages nobody
    interval: 30s
    input_series:
      - {series: 'llmload_target_replicas{target="g"}', values: '1x60'}
      - {series: 'llmload_requests_in_flight{target="g"}', values: '0x60'}
      - {series: 'llmload_slo_objective_ratio{target="g", profile="p", slo="s"}', values: '0.99x60'}
      - {series: 'llmload_requests_total{target="g", profile="p", outcome="success"}', values: '0x60'}
      - {series: 'llmload_requests_total{target="g", profile="p", outcome="error"}', values: '0x60'}
      - {series: 'llmload_slo_requests_total{target="g", profile="p", slo="s", result="met"}', values: '0x60'}
      - {series: 'llmload_slo_requests_total{target="g", profile="p", slo="s", result="missed"}', values: '0x60'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="g", profile="p", replica="a", le="0.1"}', values: '0+10x60'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="g", profile="p", replica="a", le="0.2"}', values: '0+10x60'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="g", profile="p", replica="a", le="0.4"}', values: '0+10x60'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="g", profile="p", replica="a", le="+Inf"}', values: '0+10x60'}
      - {series: 'llmload_time_to_first_token_seconds_count{target="g", profile="p", replica="a"}', values: '0+10x60'}
      - {series: 'llmload_requests_total{target="g", replica="a", profile="p", outcome="success"}', values: '0+10x60'}
      - {series: 'llmload_requests_total{target="g", replica="a", profile="p", outcome="error"}', values: '0x60'}
      - {series: 'llmload_slo_requests_total{target="g", profile="p", replica="a", slo="s", result="met"}', values: '0+10x60'}
      - {series: 'llmload_slo_requests_total{target="g", profile="p", replica="a", slo="s", result="missed"}', values: '0x60'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="g", profile="p", replica="b", le="0.1"}', values: '0+10x60'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="g", profile="p", replica="b", le="0.2"}', values: '0+10x60'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="g", profile="p", replica="b", le="0.4"}', values: '0+10x60'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="g", profile="p", replica="b", le="+Inf"}', values: '0+10x60'}
      - {series: 'llmload_time_to_first_token_seconds_count{target="g", profile="p", replica="b"}', values: '0+10x60'}
      - {series: 'llmload_requests_total{target="g", replica="b", profile="p", outcome="success"}', values: '0+10x60'}
      - {series: 'llmload_requests_total{target="g", replica="b", profile="p", outcome="error"}', values: '0x60'}
      - {series: 'llmload_slo_requests_total{target="g", profile="p", replica="b", slo="s", result="met"}', values: '0+10x60'}
      - {series: 'llmload_slo_requests_total{target="g", profile="p", replica="b", slo="s", result="missed"}', values: '0x60'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="g", profile="p", replica="c", le="0.1"}', values: '0+0x60'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="g", profile="p", replica="c", le="0.2"}', values: '0+0x60'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="g", profile="p", replica="c", le="0.4"}', values: '0+10x60'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="g", profile="p", replica="c", le="+Inf"}', values: '0+10x60'}
      - {series: 'llmload_time_to_first_token_seconds_count{target="g", profile="p", replica="c"}', values: '0+10x60'}
      - {series: 'llmload_requests_total{target="g", replica="c", profile="p", outcome="success"}', values: '0+10x60'}
      - {series: 'llmload_requests_total{target="g", replica="c", profile="p", outcome="error"}', values: '0x60'}
      - {series: 'llmload_slo_requests_total{target="g", profile="p", replica="c", slo="s", result="met"}', values: '0x60'}
      - {series: 'llmload_slo_requests_total{target="g", profile="p", replica="c", slo="s", result="missed"}', values: '0+10x60'}
    alert_rule_test:
      - {eval_time: 25m, alertname: LLMLoadSLOFastBurn}
      - eval_time: 25m
        alertname: LLMLoadReplicaSlow
        exp_alerts:
          - exp_labels: {severity: warning, target: g, profile: p, replica: c}
            exp_annotations:
              summary: Replica c of g is slower than its peers
              description: "The median TTFT of c of g (profile p) was 500% above that of the other replicas in the last 10m."
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadreplicaslow

  - name: one failing backend of three is named, though the gateway fails some requests itself
    interval: 30s
    input_series:
      - {series: 'llmload_target_replicas{target="g"}', values: '1x40'}
      - {series: 'llmload_requests_in_flight{target="g"}', values: '0x40'}
      - {series: 'llmload_requests_total{target="g", outcome="success"}', values: '0x40'}
      - {series: 'llmload_requests_total{target="g", outcome="error"}', values: '0+3x40'}
      - {series: 'llmload_errors_total{target="g", class="connect"}', values: '0+3x40'}
      - {series: 'llmload_requests_total{target="g", replica="a", outcome="success"}', values: '0+10x40'}
      - {series: 'llmload_requests_total{target="g", replica="b", outcome="success"}', values: '0+10x40'}
      - {series: 'llmload_requests_total{target="g", replica="c", outcome="success"}', values: '0+8x40'}
      - {series: 'llmload_requests_total{target="g", replica="c", outcome="error"}', values: '0+2x40'}
      - {series: 'llmload_errors_total{target="g", replica="c", class="connect"}', values: '0+2x40'}
      - {series: 'llmload_requests_total{target="g", replica="a", outcome="error"}', values: '0x40'}
      - {series: 'llmload_errors_total{target="g", replica="a", class="connect"}', values: '0x40'}
    alert_rule_test:
      - {eval_time: 20m, alertname: LLMLoadReplicaDown}
      - eval_time: 20m
        alertname: LLMLoadReplicaFailing
        exp_alerts:
          - exp_labels: {severity: warning, target: g, replica: c}
            exp_annotations:
              summary: Replica c of g fails more than its peers
              description: "20% of the requests to c of g failed in the last 10m, over three times the share on the other replicas. The commonest failure is connect, with 12 in 3m."
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadreplicafailing

  - name: a gateway that is down is one target down
    interval: 30s
    input_series:
      - {series: 'llmload_target_replicas{target="g"}', values: '1x30'}
      - {series: 'llmload_requests_in_flight{target="g"}', values: '0x30'}
      - {series: 'llmload_requests_total{target="g", outcome="success"}', values: '0x30'}
      - {series: 'llmload_requests_total{target="g", outcome="error"}', values: '0x10 10+10x19'}
      - {series: 'llmload_errors_total{target="g", class="connect"}', values: '0x10 10+10x19'}
      - {series: 'llmload_requests_total{target="g", replica="a", outcome="success"}', values: '0+5x10 50x19'}
      - {series: 'llmload_requests_total{target="g", replica="b", outcome="success"}', values: '0+5x10 50x19'}
    alert_rule_test:
      - {eval_time: 12m, alertname: LLMLoadReplicaDown}
      - eval_time: 12m
        alertname: LLMLoadTargetDown
        exp_alerts:
          - exp_labels: {severity: critical, target: g}
            exp_annotations:
              summary: g is not answering
              description: "No request to g has succeeded for 90s or more. The commonest failure is connect, with 60 in 3m."
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadtargetdown

  - name: the gateway is down, and its backends are well
    interval: 30s
    input_series:
      - {series: 'llmload_target_replicas{target="g"}', values: '1x30'}
      - {series: 'llmload_requests_in_flight{target="g"}', values: '0x30'}
      - {series: 'llmload_target_replicas{target="pods"}', values: '1x30'}
      - {series: 'llmload_requests_in_flight{target="pods"}', values: '0x30'}
      - {series: 'llmload_backends_info{target="g", backends="pods"}', values: '1x30'}
      - {series: 'llmload_requests_total{target="g", outcome="success"}', values: '0x30'}
      - {series: 'llmload_requests_total{target="g", outcome="error"}', values: '0x10 10+10x19'}
      - {series: 'llmload_errors_total{target="g", class="connect"}', values: '0x10 10+10x19'}
      - {series: 'llmload_requests_total{target="g", replica="a", outcome="success"}', values: '0+5x10 50x19'}
      - {series: 'llmload_requests_total{target="g", replica="b", outcome="success"}', values: '0+5x10 50x19'}
      - {series: 'llmload_requests_total{target="pods", outcome="success"}', values: '0+10x30'}
    alert_rule_test:
      - eval_time: 7m30s
        alertname: LLMLoadTargetDown
        exp_alerts:
          - exp_labels: {severity: critical, target: g, backends: pods, via: gateway, hop: gateway}
            exp_annotations:
              summary: g is not answering
              description: "No request to g has succeeded for 90s or more. The commonest failure is connect, with 50 in 3m. The fault is in the gateway: its backends, pods, do not show it when probed directly."
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadtargetdown

  - name: the backends are down, and their last success came after that of the gateway
    interval: 30s
    input_series:
      - {series: 'llmload_target_replicas{target="g"}', values: '1x30'}
      - {series: 'llmload_requests_in_flight{target="g"}', values: '0x30'}
      - {series: 'llmload_target_replicas{target="pods"}', values: '1x30'}
      - {series: 'llmload_requests_in_flight{target="pods"}', values: '0x30'}
      - {series: 'llmload_backends_info{target="g", backends="pods"}', values: '1x30'}
      - {series: 'llmload_requests_total{target="g", outcome="success"}', values: '0x30'}
      - {series: 'llmload_requests_total{target="g", outcome="error"}', values: '0x10 10+10x19'}
      - {series: 'llmload_errors_total{target="g", class="connect"}', values: '0x10 10+10x19'}
      - {series: 'llmload_requests_total{target="g", replica="a", outcome="success"}', values: '0+5x10 50x19'}
      - {series: 'llmload_requests_total{target="g", replica="b", outcome="success"}', values: '0+5x10 50x19'}
      - {series: 'llmload_requests_total{target="pods", outcome="success"}', values: '0+10x11 110x18'}
      - {series: 'llmload_requests_total{target="pods", outcome="error"}', values: '0x11 10+10x18'}
      - {series: 'llmload_errors_total{target="pods", class="connect"}', values: '0x11 10+10x18'}
    alert_rule_test:
      - eval_time: 7m
        alertname: LLMLoadTargetDown
        exp_alerts:
          - exp_labels: {severity: critical, target: g, backends: pods, via: gateway, hop: backends}
            exp_annotations:
              summary: g is not answering
              description: "No request to g has succeeded for 90s or more. The commonest failure is connect, with 40 in 3m. The fault is in the backends: pods shows it too when probed directly."
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadtargetdown
      - eval_time: 12m
        alertname: LLMLoadTargetDown
        exp_alerts:
          - exp_labels: {severity: critical, target: g, backends: pods, via: gateway, hop: backends}
            exp_annotations:
              summary: g is not answering
              description: "No request to g has succeeded for 90s or more. The commonest failure is connect, with 60 in 3m. The fault is in the backends: pods shows it too when probed directly."
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadtargetdown
          - exp_labels: {severity: critical, target: pods, backends: pods, hop: backends}
            exp_annotations:
              summary: pods is not answering
              description: "No request to pods has succeeded for 90s or more. The commonest failure is connect, with 60 in 3m. The fault is in the backends: this target probes them without their gateway."
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadtargetdown

  - name: the hop stands when the backends recover before their gateway
    interval: 30s
    input_series:
      - {series: 'llmload_target_replicas{target="g"}', values: '1x30'}
      - {series: 'llmload_requests_in_flight{target="g"}', values: '0x30'}
      - {series: 'llmload_target_replicas{target="pods"}', values: '1x30'}
      - {series: 'llmload_requests_in_flight{target="pods"}', values: '0x30'}
      - {series: 'llmload_backends_info{target="g", backends="pods"}', values: '1x30'}
      - {series: 'llmload_requests_total{target="g", outcome="success"}', values: '0x30'}
      - {series: 'llmload_requests_total{target="g", outcome="error"}', values: '0x10 10+10x19'}
      - {series: 'llmload_errors_total{target="g", class="connect"}', values: '0x10 10+10x19'}
      - {series: 'llmload_requests_total{target="g", replica="a", outcome="success"}', values: '0+5x10 50x19'}
      - {series: 'llmload_requests_total{target="g", replica="b", outcome="success"}', values: '0+5x10 50x19'}
      - {series: 'llmload_requests_total{target="pods", outcome="success"}', values: '0+10x10 100x7 110+10x11'}
      - {series: 'llmload_requests_total{target="pods", outcome="error"}', values: '0x10 10+10x7 80x11'}
      - {series: 'llmload_errors_total{target="pods", class="connect"}', values: '0x10 10+10x7 80x11'}
      - {series: 'ALERTS{alertname="LLMLoadTargetDown", alertstate="firing", target="g"}', values: '_x14 1x16'}
    alert_rule_test:
      - eval_time: 14m
        alertname: LLMLoadTargetDown
        exp_alerts:
          - exp_labels: {severity: critical, target: g, backends: pods, via: gateway, hop: backends}
            exp_annotations:
              summary: g is not answering
              description: "No request to g has succeeded for 90s or more. The commonest failure is connect, with 60 in 3m. The fault is in the backends: pods shows it too when probed directly."
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadtargetdown

  - name: paused backends are not called well
    interval: 30s
    input_series:
      - {series: 'llmload_target_replicas{target="g"}', values: '1x30'}
      - {series: 'llmload_requests_in_flight{target="g"}', values: '0x30'}
      - {series: 'llmload_target_replicas{target="pods"}', values: '1x30'}
      - {series: 'llmload_requests_in_flight{target="pods"}', values: '0x30'}
      - {series: 'llmload_backends_info{target="g", backends="pods"}', values: '1x30'}
      - {series: 'llmload_requests_total{target="g", outcome="success"}', values: '0x30'}
      - {series: 'llmload_requests_total{target="g", outcome="error"}', values: '0x10 10+10x19'}
      - {series: 'llmload_errors_total{target="g", class="connect"}', values: '0x10 10+10x19'}
      - {series: 'llmload_requests_total{target="g", replica="a", outcome="success"}', values: '0+5x10 50x19'}
      - {series: 'llmload_requests_total{target="g", replica="b", outcome="success"}', values: '0+5x10 50x19'}
      - {series: 'llmload_requests_total{target="pods", outcome="success"}', values: '0+10x30'}
      - {series: 'llmload_target_paused{target="pods"}', values: '1x30'}
    alert_rule_test:
      - eval_time: 12m
        alertname: LLMLoadTargetDown
        exp_alerts:
          - exp_labels: {severity: critical, target: g, backends: pods, via: gateway}
            exp_annotations:
              summary: g is not answering
              description: "No request to g has succeeded for 90s or more. The commonest failure is connect, with 60 in 3m. Which hop is at fault is not known, since too little is known of pods."
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadtargetdown

  - name: backends that are probed only in part are not called well
    interval: 30s
    input_series:
      - {series: 'llmload_target_replicas{target="g"}', values: '1x30'}
      - {series: 'llmload_requests_in_flight{target="g"}', values: '0x30'}
      - {series: 'llmload_backends_info{target="g", backends="pods"}', values: '1x30'}
      - {series: 'llmload_target_replicas{target="pods"}', values: '3x30'}
      - {series: 'llmload_requests_in_flight{target="pods", replica="a"}', values: '0x30'}
      - {series: 'llmload_requests_total{target="g", outcome="success"}', values: '0x30'}
      - {series: 'llmload_requests_total{target="g", outcome="error"}', values: '0x10 10+10x19'}
      - {series: 'llmload_errors_total{target="g", class="connect"}', values: '0x10 10+10x19'}
      - {series: 'llmload_requests_total{target="g", replica="a", outcome="success"}', values: '0+5x10 50x19'}
      - {series: 'llmload_requests_total{target="g", replica="b", outcome="success"}', values: '0+5x10 50x19'}
      - {series: 'llmload_requests_total{target="pods", replica="a", outcome="success"}', values: '0+10x30'}
    alert_rule_test:
      - eval_time: 12m
        alertname: LLMLoadTargetDown
        exp_alerts:
          - exp_labels: {severity: critical, target: g, backends: pods, via: gateway}
            exp_annotations:
              summary: g is not answering
              description: "No request to g has succeeded for 90s or more. The commonest failure is connect, with 60 in 3m. Which hop is at fault is not known, since too little is known of pods."
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadtargetdown

  - name: backends with no series are not called well
    interval: 30s
    input_series:
      - {series: 'llmload_target_replicas{target="g"}', values: '1x30'}
      - {series: 'llmload_requests_in_flight{target="g"}', values: '0x30'}
      - {series: 'llmload_backends_info{target="g", backends="pods"}', values: '1x30'}
      - {series: 'llmload_requests_total{target="g", outcome="success"}', values: '0x30'}
      - {series: 'llmload_requests_total{target="g", outcome="error"}', values: '0x10 10+10x19'}
      - {series: 'llmload_errors_total{target="g", class="connect"}', values: '0x10 10+10x19'}
      - {series: 'llmload_requests_total{target="g", replica="a", outcome="success"}', values: '0+5x10 50x19'}
      - {series: 'llmload_requests_total{target="g", replica="b", outcome="success"}', values: '0+5x10 50x19'}
    alert_rule_test:
      - eval_time: 12m
        alertname: LLMLoadTargetDown
        exp_alerts:
          - exp_labels: {severity: critical, target: g, backends: pods, via: gateway}
            exp_annotations:
              summary: g is not answering
              description: "No request to g has succeeded for 90s or more. The commonest failure is connect, with 60 in 3m. Which hop is at fault is not known, since too little is known of pods."
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadtargetdown

  - name: a slow backend does not excuse a gateway that fails
    interval: 30s
    input_series:
      - {series: 'llmload_target_replicas{target="g"}', values: '1x40'}
      - {series: 'llmload_requests_in_flight{target="g"}', values: '0x40'}
      - {series: 'llmload_target_replicas{target="pods"}', values: '1x40'}
      - {series: 'llmload_requests_in_flight{target="pods"}', values: '0x40'}
      - {series: 'llmload_backends_info{target="g", backends="pods"}', values: '1x40'}
      - {series: 'llmload_requests_total{target="g", profile="p", outcome="success"}', values: '0+8x40'}
      - {series: 'llmload_requests_total{target="g", profile="p", outcome="error"}', values: '0+2x40'}
      - {series: 'llmload_errors_total{target="g", profile="p", class="connect"}', values: '0+2x40'}
      - {series: 'llmload_requests_total{target="pods", outcome="success"}', values: '0+10x40'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="pods", profile="p", replica="a", le="0.1"}', values: '0+10x40'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="pods", profile="p", replica="a", le="0.2"}', values: '0+10x40'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="pods", profile="p", replica="a", le="0.4"}', values: '0+10x40'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="pods", profile="p", replica="a", le="+Inf"}', values: '0+10x40'}
      - {series: 'llmload_time_to_first_token_seconds_count{target="pods", profile="p", replica="a"}', values: '0+10x40'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="pods", profile="p", replica="b", le="0.1"}', values: '0+0x40'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="pods", profile="p", replica="b", le="0.2"}', values: '0+0x40'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="pods", profile="p", replica="b", le="0.4"}', values: '0+10x40'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="pods", profile="p", replica="b", le="+Inf"}', values: '0+10x40'}
      - {series: 'llmload_time_to_first_token_seconds_count{target="pods", profile="p", replica="b"}', values: '0+10x40'}
    alert_rule_test:
      - eval_time: 20m
        alertname: LLMLoadRequestsFailing
        exp_alerts:
          - exp_labels: {severity: warning, target: g, profile: p, backends: pods, via: gateway, hop: gateway}
            exp_annotations:
              summary: Requests to g are failing
              description: "20% of the requests to g (profile p) failed in the last 10m. The commonest failure is connect, with 12 in 3m. The fault is in the gateway: its backends, pods, do not show it when probed directly."
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadrequestsfailing

  - name: both targets see one slow backend
    interval: 30s
    input_series:
      - {series: 'llmload_target_replicas{target="g"}', values: '1x40'}
      - {series: 'llmload_requests_in_flight{target="g"}', values: '0x40'}
      - {series: 'llmload_target_replicas{target="pods"}', values: '1x40'}
      - {series: 'llmload_requests_in_flight{target="pods"}', values: '0x40'}
      - {series: 'llmload_backends_info{target="g", backends="pods"}', values: '1x40'}
      - {series: 'llmload_requests_total{target="pods", outcome="success"}', values: '0+10x40'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="g", profile="p", replica="a", le="0.1"}', values: '0+10x40'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="g", profile="p", replica="a", le="0.2"}', values: '0+10x40'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="g", profile="p", replica="a", le="0.4"}', values: '0+10x40'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="g", profile="p", replica="a", le="+Inf"}', values: '0+10x40'}
      - {series: 'llmload_time_to_first_token_seconds_count{target="g", profile="p", replica="a"}', values: '0+10x40'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="g", profile="p", replica="b", le="0.1"}', values: '0+0x40'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="g", profile="p", replica="b", le="0.2"}', values: '0+0x40'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="g", profile="p", replica="b", le="0.4"}', values: '0+10x40'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="g", profile="p", replica="b", le="+Inf"}', values: '0+10x40'}
      - {series: 'llmload_time_to_first_token_seconds_count{target="g", profile="p", replica="b"}', values: '0+10x40'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="pods", profile="p", replica="a", le="0.1"}', values: '0+10x40'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="pods", profile="p", replica="a", le="0.2"}', values: '0+10x40'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="pods", profile="p", replica="a", le="0.4"}', values: '0+10x40'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="pods", profile="p", replica="a", le="+Inf"}', values: '0+10x40'}
      - {series: 'llmload_time_to_first_token_seconds_count{target="pods", profile="p", replica="a"}', values: '0+10x40'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="pods", profile="p", replica="b", le="0.1"}', values: '0+0x40'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="pods", profile="p", replica="b", le="0.2"}', values: '0+0x40'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="pods", profile="p", replica="b", le="0.4"}', values: '0+10x40'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="pods", profile="p", replica="b", le="+Inf"}', values: '0+10x40'}
      - {series: 'llmload_time_to_first_token_seconds_count{target="pods", profile="p", replica="b"}', values: '0+10x40'}
    alert_rule_test:
      - eval_time: 20m
        alertname: LLMLoadReplicaSlow
        exp_alerts:
          - exp_labels: {severity: warning, target: g, profile: p, replica: b, backends: pods, via: gateway, hop: backends}
            exp_annotations:
              summary: Replica b of g is slower than its peers
              description: "The median TTFT of b of g (profile p) was 500% above that of the other replicas in the last 10m. The fault is in the backends: pods shows it too when probed directly."
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadreplicaslow
          - exp_labels: {severity: warning, target: pods, profile: p, replica: b, backends: pods, hop: backends}
            exp_annotations:
              summary: Replica b of pods is slower than its peers
              description: "The median TTFT of b of pods (profile p) was 500% above that of the other replicas in the last 10m. The fault is in the backends: this target probes them without their gateway."
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadreplicaslow

  - name: the gateway misses an SLO that its backends meet
    interval: 30s
    input_series:
      - {series: 'llmload_target_replicas{target="g"}', values: '1x60'}
      - {series: 'llmload_requests_in_flight{target="g"}', values: '0x60'}
      - {series: 'llmload_target_replicas{target="pods"}', values: '1x60'}
      - {series: 'llmload_requests_in_flight{target="pods"}', values: '0x60'}
      - {series: 'llmload_backends_info{target="g", backends="pods"}', values: '1x60'}
      - {series: 'llmload_requests_total{target="pods", profile="p", outcome="success"}', values: '0+10x60'}
      - {series: 'llmload_requests_total{target="pods", profile="p", outcome="error"}', values: '0x60'}
      - {series: 'llmload_slo_objective_ratio{target="g", profile="p", slo="s"}', values: '0.99x60'}
      - {series: 'llmload_slo_objective_ratio{target="pods", profile="p", slo="s"}', values: '0.99x60'}
      - {series: 'llmload_slo_requests_total{target="pods", profile="p", slo="s", result="met"}', values: '0+10x60'}
      - {series: 'llmload_slo_requests_total{target="pods", profile="p", slo="s", result="missed"}', values: '0x60'}
      - {series: 'llmload_requests_total{target="g", profile="p", outcome="success"}', values: '0x60'}
      - {series: 'llmload_requests_total{target="g", profile="p", outcome="error"}', values: '0x60'}
      - {series: 'llmload_slo_requests_total{target="g", profile="p", slo="s", result="met"}', values: '0x60'}
      - {series: 'llmload_slo_requests_total{target="g", profile="p", slo="s", result="missed"}', values: '0+10x60'}
    alert_rule_test:
      - eval_time: 20m
        alertname: LLMLoadSLOFastBurn
        exp_alerts:
          - exp_labels: {severity: critical, target: g, profile: p, slo: s, backends: pods, via: gateway, hop: gateway}
            exp_annotations:
              summary: "g is missing SLO s: requests are slow"
              description: >-
                100% of the requests to g (profile p) missed SLO s in the last 1h or 6h, where the objective allows 1%.
                Of several replicas, the worst is not counted. Of the misses in the last 30m, all were slow. The fault
                is in the gateway: its backends, pods, do not show it when probed directly.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadslofastburn

  - name: a lasting fallback is one alert, though its counter is born with it and its fingerprints fail
    interval: 30s
    input_series:
      - {series: 'llmload_target_replicas{target="g"}', values: '1x40'}
      - {series: 'llmload_requests_in_flight{target="g"}', values: '0x40'}
      - {series: 'llmload_requests_total{target="g", model="m", outcome="success"}', values: '0x40'}
      - {series: 'llmload_requests_total{target="g", replica="a", model="m", outcome="success"}', values: '0+10x10 100x29'}
      - {series: 'llmload_requests_total{target="g", replica="spare", model="m", outcome="success"}', values: '_x11 10+10x29'}
      - {series: 'llmload_remarks_total{target="g", replica="spare", model="m", reason="fallback"}', values: '_x11 10+10x29'}
      - {series: 'llmload_checks_total{target="g", replica="spare", model="m", check="fingerprint", result="fail"}', values: '_x11 10+10x29'}
    alert_rule_test:
      - {eval_time: 6m, alertname: LLMLoadModelChanged}
      - eval_time: 8m
        alertname: LLMLoadModelChanged
        exp_alerts:
          - exp_labels: {severity: warning, target: g, model: m, reason: fallback}
            exp_annotations:
              summary: A spare is answering for m on g
              description: "100% of the latest replies for m on g came from another model: a spare is answering in its place."
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadmodelchanged
      - eval_time: 20m
        alertname: LLMLoadModelChanged
        exp_alerts:
          - exp_labels: {severity: warning, target: g, model: m, reason: fallback}
            exp_annotations:
              summary: A spare is answering for m on g
              description: "100% of the latest replies for m on g came from another model: a spare is answering in its place."
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadmodelchanged

  - name: a lost prefix cache is one alert, from a few turns over three backends
    interval: 1m
    input_series:
      - {series: 'llmload_target_replicas{target="g"}', values: '1x110'}
      - {series: 'llmload_checks_total{target="g", model="m", profile="s", replica="a", check="prefix_cache", result="pass"}', values: '0x110'}
      - {series: 'llmload_checks_total{target="g", model="m", profile="s", replica="a", check="prefix_cache", result="fail"}', values: '0x19 1x19 2x70'}
      - {series: 'llmload_checks_total{target="g", model="m", profile="s", replica="a", check="prefix_cache", result="inconclusive"}', values: '0+1x110'}
      - {series: 'llmload_checks_total{target="g", model="m", profile="s", replica="b", check="prefix_cache", result="pass"}', values: '0x110'}
      - {series: 'llmload_checks_total{target="g", model="m", profile="s", replica="b", check="prefix_cache", result="fail"}', values: '0x19 1x19 2x70'}
      - {series: 'llmload_checks_total{target="g", model="m", profile="s", replica="b", check="prefix_cache", result="inconclusive"}', values: '0+1x110'}
      - {series: 'llmload_checks_total{target="g", model="m", profile="s", replica="c", check="prefix_cache", result="pass"}', values: '0x110'}
      - {series: 'llmload_checks_total{target="g", model="m", profile="s", replica="c", check="prefix_cache", result="fail"}', values: '0x19 1x19 2x70'}
      - {series: 'llmload_checks_total{target="g", model="m", profile="s", replica="c", check="prefix_cache", result="inconclusive"}', values: '0+1x110'}
    alert_rule_test:
      - {eval_time: 35m, alertname: LLMLoadChecksFailing}
      - {eval_time: 50m, alertname: LLMLoadChecksInconclusive}
      - eval_time: 50m
        alertname: LLMLoadChecksFailing
        exp_alerts:
          - exp_labels: {severity: warning, target: g, model: m, check: prefix_cache}
            exp_annotations:
              summary: The prefix cache of g is lost
              description: "100% of the latest warm turns of m on g failed check prefix_cache: the prefix cache is lost, and long prompts are read afresh."
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadchecksfailing

  - name: sessions neither flatter the canary nor slow a replica
    interval: 1m
    input_series:
      - {series: 'llmload_target_replicas{target="g"}', values: '1x40'}
      - {series: 'llmload_checks_total{target="g", profile="s", check="prefix_cache", result="pass"}', values: '0+1x40'}
      - {series: 'llmload_prompt_tokens_total{target="g", profile="s"}', values: '0+9000x40'}
      - {series: 'llmload_cached_prompt_tokens_total{target="g", profile="s"}', values: '0+8000x40'}
      - {series: 'llmload_prompt_tokens_total{target="g", profile="p"}', values: '0+1000x40'}
      - {series: 'llmload_server_prefix_cache_queries_total{target="g"}', values: '0+10000x40'}
      - {series: 'llmload_server_prefix_cache_hits_total{target="g"}', values: '0+8000x40'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="g", profile="s", replica="a", le="0.1"}', values: '0+10x40'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="g", profile="s", replica="a", le="0.2"}', values: '0+10x40'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="g", profile="s", replica="a", le="0.4"}', values: '0+10x40'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="g", profile="s", replica="a", le="+Inf"}', values: '0+10x40'}
      - {series: 'llmload_time_to_first_token_seconds_count{target="g", profile="s", replica="a"}', values: '0+10x40'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="g", profile="s", replica="b", le="0.1"}', values: '0+0x40'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="g", profile="s", replica="b", le="0.2"}', values: '0+0x40'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="g", profile="s", replica="b", le="0.4"}', values: '0+10x40'}
      - {series: 'llmload_time_to_first_token_seconds_bucket{target="g", profile="s", replica="b", le="+Inf"}', values: '0+10x40'}
      - {series: 'llmload_time_to_first_token_seconds_count{target="g", profile="s", replica="b"}', values: '0+10x40'}
    alert_rule_test:
      - {eval_time: 40m, alertname: LLMLoadPrefixCacheFlattering}
      - {eval_time: 40m, alertname: LLMLoadReplicaSlow}
