rule_files: [../llmload.rules.yml]
evaluation_interval: 1m
group_eval_order: [llmload-outage, llmload-replicas, llmload-canary, llmload-slo, llmload-latency, llmload-work, llmload-cost, llmload-symptoms, llmload-server, llmload-quality, llmload-trends]
tests:

  - name: a fifth of the requests are slow
    interval: 1m
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x70'}
      - {series: 'llmload_slo_objective_ratio{target="a", profile="p", slo="fast"}', values: '0.99x70'}
      - {series: 'llmload_slo_requests_total{target="a", profile="p", slo="fast", result="met"}', values: '0+48x70'}
      - {series: 'llmload_slo_requests_total{target="a", profile="p", slo="fast", result="missed"}', values: '0+12x70'}
      - {series: 'llmload_requests_total{target="a", profile="p", outcome="error"}', values: '0x70'}
    alert_rule_test:
      - eval_time: 70m
        alertname: LLMLoadSLOFastBurn
        exp_alerts:
          - exp_labels: {severity: critical, target: a, profile: p, slo: fast}
            exp_annotations:
              summary: "a is missing SLO fast: requests are slow"
              description: >-
                20% of the requests to a (profile p) missed SLO fast in the last 1h or 6h, where the objective allows
                1%. Of several replicas, the worst is not counted. Of the misses in the last 30m, all were slow.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadslofastburn

  - name: some requests fail, and more are slow
    interval: 1m
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x10'}
      - {series: 'llmload_slo_objective_ratio{target="a", profile="p", slo="fast"}', values: '0.99x10'}
      - {series: 'llmload_slo_requests_total{target="a", profile="p", slo="fast", result="met"}', values: '0+48x10'}
      - {series: 'llmload_slo_requests_total{target="a", profile="p", slo="fast", result="missed"}', values: '0+12x10'}
      - {series: 'llmload_requests_total{target="a", profile="p", outcome="error"}', values: '0+3x10'}
    alert_rule_test:
      - eval_time: 10m
        alertname: LLMLoadSLOFastBurn
        exp_alerts:
          - exp_labels: {severity: critical, target: a, profile: p, slo: fast}
            exp_annotations:
              summary: "a is missing SLO fast: requests fail or are slow"
              description: >-
                20% of the requests to a (profile p) missed SLO fast in the last 1h or 6h, where the objective allows
                1%. Of several replicas, the worst is not counted. Of the misses in the last 30m, 25% failed and the
                rest were slow.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadslofastburn

  - name: a tenth are slow for an hour, and then none
    interval: 1m
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x90'}
      - {series: 'llmload_slo_objective_ratio{target="a", profile="p", slo="fast"}', values: '0.99x90'}
      - {series: 'llmload_slo_requests_total{target="a", profile="p", slo="fast", result="met"}', values: '0+54x60 3300+60x29'}
      - {series: 'llmload_slo_requests_total{target="a", profile="p", slo="fast", result="missed"}', values: '0+6x60 360x29'}
      - {series: 'llmload_requests_total{target="a", profile="p", outcome="error"}', values: '0x90'}
    alert_rule_test:
      - eval_time: 60m
        alertname: LLMLoadSLOFastBurn
        exp_alerts:
          - exp_labels: {severity: critical, target: a, profile: p, slo: fast}
            exp_annotations:
              summary: "a is missing SLO fast: requests are slow"
              description: >-
                10% of the requests to a (profile p) missed SLO fast in the last 1h or 6h, where the objective allows
                1%. Of several replicas, the worst is not counted. Of the misses in the last 30m, all were slow.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadslofastburn
      - {eval_time: 90m, alertname: LLMLoadSLOFastBurn}

  - name: a loose objective, at which 14.4 times the budget would be over 100%
    interval: 1m
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x10'}
      - {series: 'llmload_slo_objective_ratio{target="a", profile="p", slo="fast"}', values: '0.8x10'}
      - {series: 'llmload_slo_requests_total{target="a", profile="p", slo="fast", result="met"}', values: '0+18x10'}
      - {series: 'llmload_slo_requests_total{target="a", profile="p", slo="fast", result="missed"}', values: '0+42x10'}
      - {series: 'llmload_requests_total{target="a", profile="p", outcome="error"}', values: '0x10'}
    alert_rule_test:
      - eval_time: 10m
        alertname: LLMLoadSLOFastBurn
        exp_alerts:
          - exp_labels: {severity: critical, target: a, profile: p, slo: fast}
            exp_annotations:
              summary: "a is missing SLO fast: requests are slow"
              description: >-
                70% of the requests to a (profile p) missed SLO fast in the last 1h or 6h, where the objective allows
                20%. Of several replicas, the worst is not counted. Of the misses in the last 30m, all were slow.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadslofastburn

  - name: three in a hundred are slow
    interval: 1m
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x40'}
      - {series: 'llmload_slo_objective_ratio{target="a", profile="p", slo="fast"}', values: '0.99x40'}
      - {series: 'llmload_slo_requests_total{target="a", profile="p", slo="fast", result="met"}', values: '0+97x40'}
      - {series: 'llmload_slo_requests_total{target="a", profile="p", slo="fast", result="missed"}', values: '0+3x40'}
      - {series: 'llmload_requests_total{target="a", profile="p", outcome="error"}', values: '0x40'}
    alert_rule_test:
      - eval_time: 40m
        alertname: LLMLoadSLOSlowBurn
        exp_alerts:
          - exp_labels: {severity: warning, target: a, profile: p, slo: fast}
            exp_annotations:
              summary: "a is using up the error budget of SLO fast: requests are slow"
              description: >-
                3% of the requests to a (profile p) missed SLO fast in the last 3d, where the objective allows 1%. Of
                the misses in the last 6h, all were slow.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadsloslowburn
      - {eval_time: 40m, alertname: LLMLoadSLOFastBurn}

  - name: misses that wake nobody
    interval: 1m
    input_series:
      # One failure at 0.1 requests a second, just after the start, with a strict objective.
      - {series: 'llmload_target_replicas{target="a"}', values: '1x70'}
      - {series: 'llmload_slo_objective_ratio{target="a", profile="p", slo="fast"}', values: '0.999x70'}
      - {series: 'llmload_slo_requests_total{target="a", profile="p", slo="fast", result="met"}', values: '0+6x70'}
      - {series: 'llmload_slo_requests_total{target="a", profile="p", slo="fast", result="missed"}', values: '0 1x69'}
      - {series: 'llmload_requests_total{target="a", profile="p", outcome="error"}', values: '0 1x69'}
      # Within the budget.
      - {series: 'llmload_target_replicas{target="b"}', values: '1x70'}
      - {series: 'llmload_slo_objective_ratio{target="b", profile="p", slo="fast"}', values: '0.99x70'}
      - {series: 'llmload_slo_requests_total{target="b", profile="p", slo="fast", result="met"}', values: '0+199x70'}
      - {series: 'llmload_slo_requests_total{target="b", profile="p", slo="fast", result="missed"}', values: '0+1x70'}
      - {series: 'llmload_requests_total{target="b", profile="p", outcome="error"}', values: '0x70'}
      # Everything is slow, but llmload is late.
      - {series: 'llmload_target_replicas{target="c"}', values: '1x70'}
      - {series: 'llmload_slo_objective_ratio{target="c", profile="p", slo="fast"}', values: '0.99x70'}
      - {series: 'llmload_slo_requests_total{target="c", profile="p", slo="fast", result="met"}', values: '0x70'}
      - {series: 'llmload_slo_requests_total{target="c", profile="p", slo="fast", result="missed"}', values: '0+60x70'}
      - {series: 'llmload_requests_total{target="c", profile="p", outcome="error"}', values: '0x70'}
      - {series: 'llmload_schedule_delay_seconds_bucket{target="c", le="0.01"}', values: '0+0x70'}
      - {series: 'llmload_schedule_delay_seconds_bucket{target="c", le="1"}', values: '0+60x70'}
      - {series: 'llmload_schedule_delay_seconds_bucket{target="c", le="+Inf"}', values: '0+60x70'}
      # llmload was late for ten minutes, and the misses stay in the windows afterwards.
      - {series: 'llmload_target_replicas{target="d"}', values: '1x70'}
      - {series: 'llmload_slo_objective_ratio{target="d", profile="p", slo="fast"}', values: '0.99x70'}
      - {series: 'llmload_slo_requests_total{target="d", profile="p", slo="fast", result="met"}', values: '0+60x20 1200x9 1260+60x39'}
      - {series: 'llmload_slo_requests_total{target="d", profile="p", slo="fast", result="missed"}', values: '0x20 60+60x9 600x39'}
      - {series: 'llmload_requests_total{target="d", profile="p", outcome="error"}', values: '0x70'}
      - {series: 'llmload_schedule_delay_seconds_bucket{target="d", le="0.01"}', values: '0+60x20 1200x9 1260+60x39'}
      - {series: 'llmload_schedule_delay_seconds_bucket{target="d", le="1"}', values: '0+60x70'}
      - {series: 'llmload_schedule_delay_seconds_bucket{target="d", le="+Inf"}', values: '0+60x70'}
    alert_rule_test:
      - {eval_time: 4m, alertname: LLMLoadSLOFastBurn}
      - {eval_time: 25m, alertname: LLMLoadSLOFastBurn}
      - {eval_time: 33m, alertname: LLMLoadSLOFastBurn}
      - {eval_time: 40m, alertname: LLMLoadSLOFastBurn}
      - {eval_time: 70m, alertname: LLMLoadSLOFastBurn}
      - {eval_time: 70m, alertname: LLMLoadSLOSlowBurn}

  - name: failures count while llmload is late
    interval: 1m
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x10'}
      - {series: 'llmload_slo_objective_ratio{target="a", profile="p", slo="fast"}', values: '0.99x10'}
      - {series: 'llmload_slo_requests_total{target="a", profile="p", slo="fast", result="met"}', values: '0+30x10'}
      - {series: 'llmload_slo_requests_total{target="a", profile="p", slo="fast", result="missed"}', values: '0+30x10'}
      - {series: 'llmload_requests_total{target="a", profile="p", outcome="error"}', values: '0+30x10'}
      - {series: 'llmload_schedule_delay_seconds_bucket{target="a", le="0.01"}', values: '0+0x10'}
      - {series: 'llmload_schedule_delay_seconds_bucket{target="a", le="1"}', values: '0+60x10'}
      - {series: 'llmload_schedule_delay_seconds_bucket{target="a", le="+Inf"}', values: '0+60x10'}
    alert_rule_test:
      - eval_time: 10m
        alertname: LLMLoadSLOFastBurn
        exp_alerts:
          - exp_labels: {severity: critical, target: a, profile: p, slo: fast}
            exp_annotations:
              summary: "a is missing SLO fast: requests fail"
              description: >-
                50% of the requests to a (profile p) missed SLO fast in the last 1h or 6h, where the objective allows
                1%. Of several replicas, the worst is not counted. Of the misses in the last 30m, all failed.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadslofastburn

  - name: one replica of three misses everything
    interval: 1m
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '3x40'}
      - {series: 'llmload_slo_objective_ratio{target="a", profile="p", slo="fast"}', values: '0.99x40'}
      - {series: 'llmload_slo_requests_total{target="a", profile="p", replica="r1", slo="fast", result="met"}', values: '0x40'}
      - {series: 'llmload_slo_requests_total{target="a", profile="p", replica="r1", slo="fast", result="missed"}', values: '0+60x40'}
      - {series: 'llmload_requests_total{target="a", profile="p", replica="r1", outcome="error"}', values: '0+60x40'}
      - {series: 'llmload_slo_requests_total{target="a", profile="p", replica="r2", slo="fast", result="met"}', values: '0+60x40'}
      - {series: 'llmload_slo_requests_total{target="a", profile="p", replica="r2", slo="fast", result="missed"}', values: '0x40'}
      - {series: 'llmload_requests_total{target="a", profile="p", replica="r2", outcome="error"}', values: '0x40'}
      - {series: 'llmload_slo_requests_total{target="a", profile="p", replica="r3", slo="fast", result="met"}', values: '0+60x40'}
      - {series: 'llmload_slo_requests_total{target="a", profile="p", replica="r3", slo="fast", result="missed"}', values: '0x40'}
      - {series: 'llmload_requests_total{target="a", profile="p", replica="r3", outcome="error"}', values: '0x40'}
    alert_rule_test:
      - {eval_time: 40m, alertname: LLMLoadSLOFastBurn}
      - eval_time: 40m
        alertname: LLMLoadSLOSlowBurn
        exp_alerts:
          - exp_labels: {severity: warning, target: a, profile: p, slo: fast}
            exp_annotations:
              summary: "a is using up the error budget of SLO fast: requests fail"
              description: >-
                33.33% of the requests to a (profile p) missed SLO fast in the last 3d, where the objective allows 1%.
                Of the misses in the last 6h, all failed.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadsloslowburn

  - name: two replicas of three miss everything
    interval: 1m
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '3x10'}
      - {series: 'llmload_slo_objective_ratio{target="a", profile="p", slo="fast"}', values: '0.99x10'}
      - {series: 'llmload_slo_requests_total{target="a", profile="p", replica="r1", slo="fast", result="met"}', values: '0x10'}
      - {series: 'llmload_slo_requests_total{target="a", profile="p", replica="r1", slo="fast", result="missed"}', values: '0+60x10'}
      - {series: 'llmload_requests_total{target="a", profile="p", replica="r1", outcome="error"}', values: '0x10'}
      - {series: 'llmload_slo_requests_total{target="a", profile="p", replica="r2", slo="fast", result="met"}', values: '0x10'}
      - {series: 'llmload_slo_requests_total{target="a", profile="p", replica="r2", slo="fast", result="missed"}', values: '0+60x10'}
      - {series: 'llmload_requests_total{target="a", profile="p", replica="r2", outcome="error"}', values: '0x10'}
      - {series: 'llmload_slo_requests_total{target="a", profile="p", replica="r3", slo="fast", result="met"}', values: '0+60x10'}
      - {series: 'llmload_slo_requests_total{target="a", profile="p", replica="r3", slo="fast", result="missed"}', values: '0x10'}
      - {series: 'llmload_requests_total{target="a", profile="p", replica="r3", outcome="error"}', values: '0x10'}
    alert_rule_test:
      - eval_time: 10m
        alertname: LLMLoadSLOFastBurn
        exp_alerts:
          - exp_labels: {severity: critical, target: a, profile: p, slo: fast}
            exp_annotations:
              summary: "a is missing SLO fast: requests are slow"
              description: >-
                50% of the requests to a (profile p) missed SLO fast in the last 1h or 6h, where the objective allows
                1%. Of several replicas, the worst is not counted. Of the misses in the last 30m, all were slow.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadslofastburn

  - name: one model burns, though the whole target keeps its objective
    interval: 1m
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x40'}
      - {series: 'llmload_slo_objective_ratio{target="a", model="big", profile="p", slo="fast"}', values: '0.99x40'}
      - {series: 'llmload_slo_requests_total{target="a", model="big", profile="p", slo="fast", result="met"}', values: '0+9000x40'}
      - {series: 'llmload_slo_requests_total{target="a", model="big", profile="p", slo="fast", result="missed"}', values: '0+3x40'}
      - {series: 'llmload_requests_total{target="a", model="big", profile="p", outcome="error"}', values: '0+3x40'}
      - {series: 'llmload_slo_objective_ratio{target="a", model="small", profile="p", slo="fast"}', values: '0.99x40'}
      - {series: 'llmload_slo_requests_total{target="a", model="small", profile="p", slo="fast", result="met"}', values: '0+48x40'}
      - {series: 'llmload_slo_requests_total{target="a", model="small", profile="p", slo="fast", result="missed"}', values: '0+12x40'}
      - {series: 'llmload_requests_total{target="a", model="small", profile="p", outcome="error"}', values: '0+0x40'}
    alert_rule_test:
      - eval_time: 40m
        alertname: LLMLoadSLOFastBurn
        exp_alerts:
          - exp_labels: {severity: critical, target: a, model: small, profile: p, slo: fast}
            exp_annotations:
              summary: "small on a is missing SLO fast: requests are slow"
              description: >-
                20% of the requests to small on a (profile p) missed SLO fast in the last 1h or 6h, where the objective
                allows 1%. Of several replicas, the worst is not counted. Of the misses in the last 30m, all were slow.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadslofastburn
      - eval_time: 40m
        alertname: LLMLoadSLOSlowBurn
        exp_alerts:
          - exp_labels: {severity: warning, target: a, model: small, profile: p, slo: fast}
            exp_annotations:
              summary: "small on a is using up the error budget of SLO fast: requests are slow"
              description: >-
                20% of the requests to small on a (profile p) missed SLO fast in the last 3d, where the objective allows
                1%. Of the misses in the last 6h, all were slow.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadsloslowburn

  - name: all models burn, and are one alert
    interval: 1m
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x40'}
      - {series: 'llmload_slo_objective_ratio{target="a", model="m0", profile="p", slo="fast"}', values: '0.99x40'}
      - {series: 'llmload_slo_requests_total{target="a", model="m0", profile="p", slo="fast", result="met"}', values: '0+80x40'}
      - {series: 'llmload_slo_requests_total{target="a", model="m0", profile="p", slo="fast", result="missed"}', values: '0+20x40'}
      - {series: 'llmload_requests_total{target="a", model="m0", profile="p", outcome="error"}', values: '0+20x40'}
      - {series: 'llmload_slo_objective_ratio{target="a", model="m1", profile="p", slo="fast"}', values: '0.99x40'}
      - {series: 'llmload_slo_requests_total{target="a", model="m1", profile="p", slo="fast", result="met"}', values: '0+70x40'}
      - {series: 'llmload_slo_requests_total{target="a", model="m1", profile="p", slo="fast", result="missed"}', values: '0+30x40'}
      - {series: 'llmload_requests_total{target="a", model="m1", profile="p", outcome="error"}', values: '0+30x40'}
      - {series: 'llmload_slo_objective_ratio{target="a", model="m2", profile="p", slo="fast"}', values: '0.99x40'}
      - {series: 'llmload_slo_requests_total{target="a", model="m2", profile="p", slo="fast", result="met"}', values: '0+60x40'}
      - {series: 'llmload_slo_requests_total{target="a", model="m2", profile="p", slo="fast", result="missed"}', values: '0+40x40'}
      - {series: 'llmload_requests_total{target="a", model="m2", profile="p", outcome="error"}', values: '0+40x40'}
      - {series: 'llmload_slo_objective_ratio{target="a", model="m3", profile="p", slo="fast"}', values: '0.99x40'}
      - {series: 'llmload_slo_requests_total{target="a", model="m3", profile="p", slo="fast", result="met"}', values: '0+50x40'}
      - {series: 'llmload_slo_requests_total{target="a", model="m3", profile="p", slo="fast", result="missed"}', values: '0+50x40'}
      - {series: 'llmload_requests_total{target="a", model="m3", profile="p", outcome="error"}', values: '0+50x40'}
    alert_rule_test:
      - eval_time: 40m
        alertname: LLMLoadSLOFastBurn
        exp_alerts:
          - exp_labels: {severity: critical, target: a, profile: p, slo: fast}
            exp_annotations:
              summary: "a is missing SLO fast: requests fail"
              description: >-
                35% of the requests to a (profile p) missed SLO fast in the last 1h or 6h, where the objective allows
                1%. Of several replicas, the worst is not counted. It burns the budget of m1, m2, m3 and 1 more.
                Of the misses in the last 30m, all failed.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadslofastburn
      - eval_time: 40m
        alertname: LLMLoadSLOSlowBurn
        exp_alerts:
          - exp_labels: {severity: warning, target: a, profile: p, slo: fast}
            exp_annotations:
              summary: "a is using up the error budget of SLO fast: requests fail"
              description: >-
                35% of the requests to a (profile p) missed SLO fast in the last 3d, where the objective allows 1%.
                It burns the budget of m1, m2, m3 and 1 more.
                Of the misses in the last 6h, all failed.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadsloslowburn

  - name: a failed scrape does not end the page
    interval: 1m
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x8 stale 1'}
      - {series: 'llmload_slo_objective_ratio{target="a", profile="p", slo="fast"}', values: '0.99x8 stale 0.99'}
      - {series: 'llmload_slo_requests_total{target="a", profile="p", slo="fast", result="met"}', values: '0x8 stale 0'}
      - {series: 'llmload_slo_requests_total{target="a", profile="p", slo="fast", result="missed"}', values: '0+60x8 stale 600'}
      - {series: 'llmload_requests_total{target="a", profile="p", outcome="error"}', values: '0+60x8 stale 600'}
    alert_rule_test:
      - eval_time: 10m
        alertname: LLMLoadSLOFastBurn
        exp_alerts:
          - exp_labels: {severity: critical, target: a, profile: p, slo: fast}
            exp_annotations:
              summary: "a is missing SLO fast: requests fail"
              description: >-
                100% of the requests to a (profile p) missed SLO fast in the last 1h or 6h, where the objective allows
                1%. Of several replicas, the worst is not counted. Of the misses in the last 30m, all failed.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadslofastburn

  - name: half the models are down, and have their own pages
    interval: 1m
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x30'}
      - {series: 'llmload_slo_objective_ratio{target="a", model="m0", profile="p", slo="up"}', values: '0.99x30'}
      - {series: 'llmload_slo_requests_total{target="a", model="m0", profile="p", slo="up", result="met"}', values: '0+60x5 300x24'}
      - {series: 'llmload_slo_requests_total{target="a", model="m0", profile="p", slo="up", result="missed"}', values: '0x5 60+60x24'}
      - {series: 'llmload_requests_total{target="a", model="m0", profile="p", outcome="success"}', values: '0+60x5 300x24'}
      - {series: 'llmload_requests_total{target="a", model="m0", profile="p", outcome="error"}', values: '0x5 60+60x24'}
      - {series: 'llmload_errors_total{target="a", model="m0", profile="p", class="server_error"}', values: '0x5 60+60x24'}
      - {series: 'llmload_slo_objective_ratio{target="a", model="m1", profile="p", slo="up"}', values: '0.99x30'}
      - {series: 'llmload_slo_requests_total{target="a", model="m1", profile="p", slo="up", result="met"}', values: '0+60x5 300x24'}
      - {series: 'llmload_slo_requests_total{target="a", model="m1", profile="p", slo="up", result="missed"}', values: '0x5 60+60x24'}
      - {series: 'llmload_requests_total{target="a", model="m1", profile="p", outcome="success"}', values: '0+60x5 300x24'}
      - {series: 'llmload_requests_total{target="a", model="m1", profile="p", outcome="error"}', values: '0x5 60+60x24'}
      - {series: 'llmload_errors_total{target="a", model="m1", profile="p", class="server_error"}', values: '0x5 60+60x24'}
      - {series: 'llmload_slo_objective_ratio{target="a", model="m2", profile="p", slo="up"}', values: '0.99x30'}
      - {series: 'llmload_slo_requests_total{target="a", model="m2", profile="p", slo="up", result="met"}', values: '0+60x30'}
      - {series: 'llmload_slo_requests_total{target="a", model="m2", profile="p", slo="up", result="missed"}', values: '0x30'}
      - {series: 'llmload_requests_total{target="a", model="m2", profile="p", outcome="success"}', values: '0+60x30'}
      - {series: 'llmload_requests_total{target="a", model="m2", profile="p", outcome="error"}', values: '0x30'}
      - {series: 'llmload_slo_objective_ratio{target="a", model="m3", profile="p", slo="up"}', values: '0.99x30'}
      - {series: 'llmload_slo_requests_total{target="a", model="m3", profile="p", slo="up", result="met"}', values: '0+60x30'}
      - {series: 'llmload_slo_requests_total{target="a", model="m3", profile="p", slo="up", result="missed"}', values: '0x30'}
      - {series: 'llmload_requests_total{target="a", model="m3", profile="p", outcome="success"}', values: '0+60x30'}
      - {series: 'llmload_requests_total{target="a", model="m3", profile="p", outcome="error"}', values: '0x30'}
    alert_rule_test:
      - {eval_time: 30m, alertname: LLMLoadSLOFastBurn}
