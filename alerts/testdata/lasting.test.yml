rule_files: [../llmload.rules.yml]
evaluation_interval: 1m
group_eval_order: [llmload-outage, llmload-replicas, llmload-canary, llmload-slo, llmload-latency, llmload-work, llmload-symptoms, llmload-server, llmload-quality, llmload-trends]
tests:

  - name: llmload restarts at 20m and learns the changed model by 100m, and the first is back at 170m
    interval: 1m
    input_series:
      - series: 'llmload_profile_info{target="a", model="m", profile="p", hash="h1"}'
        values: '1x180'
      - series: 'llmload_checks_total{target="a", model="m", profile="p", check="fingerprint", result="fail"}'
        values: '0x10 6+6x8 0x149 6+6x10'
      - series: 'llmload_checks_total{target="a", model="m", profile="p", check="fingerprint", result="pass"}'
        values: '0+6x10 60x8 0x79 0+6x69 414x10'
      - series: 'llmload_fingerprint_limit{target="a", model="m", profile="p", hash="h1"}'
        values: '0.1x19 stale _x79 0.1x80'
      - series: 'llmload_fingerprint_reference{target="a", model="m", profile="p", hash="h1", prompt_index="1"}'
        values: '1x19 stale _x79 2x80'
      - series: 'llmload_fingerprint_reference{target="a", model="m", profile="p", hash="h1", prompt_index="2"}'
        values: '1x19 stale _x79 2x80'
      - series: 'llmload_fingerprint_reference{target="a", model="m", profile="p", hash="h1", prompt_index="3"}'
        values: '1x19 stale _x79 2x80'
      - series: 'llmload_fingerprint_reference{target="a", model="m", profile="p", hash="h1", prompt_index="4"}'
        values: '1x19 stale _x79 2x80'
      - series: 'llmload_fingerprint_latest{target="a", model="m", profile="p", hash="h1", prompt_index="1"}'
        values: '1x10 2x8 stale _x79 2x69 1.02x10'
      - series: 'llmload_fingerprint_latest{target="a", model="m", profile="p", hash="h1", prompt_index="2"}'
        values: '1x10 2x8 stale _x79 2x69 1.02x10'
      - series: 'llmload_fingerprint_latest{target="a", model="m", profile="p", hash="h1", prompt_index="3"}'
        values: '1x10 2x8 stale _x79 2x69 1.02x10'
      - series: 'llmload_fingerprint_latest{target="a", model="m", profile="p", hash="h1", prompt_index="4"}'
        values: '1x10 2x8 stale _x79 2x69 1.02x10'
    alert_rule_test:
      - {eval_time: 10m, alertname: LLMLoadModelChanged}
      - eval_time: 18m
        alertname: LLMLoadModelChanged
        exp_alerts:
          - exp_labels: {severity: warning, target: a, model: m, profile: p}
            exp_annotations:
              summary: a serves a changed model
              description: >-
                100% of the latest fingerprints of m on a (profile p) differ from the reference by more than noise.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadmodelchanged
      - eval_time: 95m
        alertname: LLMLoadModelChanged
        exp_alerts:
          - exp_labels: {severity: warning, target: a, model: m, profile: p}
            exp_annotations:
              summary: a serves a changed model
              description: >-
                100% of the latest fingerprints of m on a (profile p) differ from the reference by more than noise.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadmodelchanged
      - eval_time: 169m
        alertname: LLMLoadModelChanged
        exp_alerts:
          - exp_labels: {severity: warning, target: a, model: m, profile: p}
            exp_annotations:
              summary: a serves a changed model
              description: >-
                100% of the latest fingerprints of m on a (profile p) differ from the reference by more than noise.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadmodelchanged
      - {eval_time: 172m, alertname: LLMLoadModelChanged}
      - {eval_time: 180m, alertname: LLMLoadModelChanged}

  - name: llmload restarts and learns the same model
    interval: 1m
    input_series:
      - series: 'llmload_profile_info{target="a", model="m", profile="p", hash="h1"}'
        values: '1x180'
      - series: 'llmload_checks_total{target="a", model="m", profile="p", check="fingerprint", result="fail"}'
        values: '0x180'
      - series: 'llmload_checks_total{target="a", model="m", profile="p", check="fingerprint", result="pass"}'
        values: '0+6x19 0x79 0+6x80'
      - series: 'llmload_fingerprint_limit{target="a", model="m", profile="p", hash="h1"}'
        values: '0.1x19 stale _x79 0.1x80'
      - series: 'llmload_fingerprint_reference{target="a", model="m", profile="p", hash="h1", prompt_index="1"}'
        values: '1x19 stale _x79 1.03x80'
      - series: 'llmload_fingerprint_reference{target="a", model="m", profile="p", hash="h1", prompt_index="2"}'
        values: '1x19 stale _x79 1.03x80'
      - series: 'llmload_fingerprint_reference{target="a", model="m", profile="p", hash="h1", prompt_index="3"}'
        values: '1x19 stale _x79 1.03x80'
      - series: 'llmload_fingerprint_reference{target="a", model="m", profile="p", hash="h1", prompt_index="4"}'
        values: '1x19 stale _x79 1.03x80'
      - series: 'llmload_fingerprint_latest{target="a", model="m", profile="p", hash="h1", prompt_index="1"}'
        values: '1x19 stale _x79 0.98x80'
      - series: 'llmload_fingerprint_latest{target="a", model="m", profile="p", hash="h1", prompt_index="2"}'
        values: '1x19 stale _x79 0.98x80'
      - series: 'llmload_fingerprint_latest{target="a", model="m", profile="p", hash="h1", prompt_index="3"}'
        values: '1x19 stale _x79 0.98x80'
      - series: 'llmload_fingerprint_latest{target="a", model="m", profile="p", hash="h1", prompt_index="4"}'
        values: '1x19 stale _x79 0.98x80'
    alert_rule_test:
      - {eval_time: 95m, alertname: LLMLoadModelChanged}
      - {eval_time: 120m, alertname: LLMLoadModelChanged}

  - name: a new baseline accepts the changed model
    interval: 1m
    input_series:
      - series: 'llmload_profile_info{target="a", model="m", profile="p", hash="h1"}'
        values: '1x19 stale'
      - series: 'llmload_profile_info{target="a", model="m", profile="p", hash="h2"}'
        values: '_x20 1x20'
      - series: 'llmload_checks_total{target="a", model="m", profile="p", check="fingerprint", result="fail"}'
        values: '0x10 6+6x8 54x20'
      - series: 'llmload_checks_total{target="a", model="m", profile="p", check="fingerprint", result="pass"}'
        values: '0+6x10 60x16 66+6x12'
    alert_rule_test:
      - eval_time: 18m
        alertname: LLMLoadModelChanged
        exp_alerts:
          - exp_labels: {severity: warning, target: a, model: m, profile: p}
            exp_annotations:
              summary: a serves a changed model
              description: >-
                100% of the latest fingerprints of m on a (profile p) differ from the reference by more than noise.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadmodelchanged
      - {eval_time: 22m, alertname: LLMLoadModelChanged}
      - {eval_time: 40m, alertname: LLMLoadModelChanged}

  - name: a rise on all replicas lasts until it is mended
    interval: 5m
    input_series:
      - series: 'llmload_profile_info{target="a", model="m", profile="p", hash="h1"}'
        values: '1x1200'
      - series: 'llmload_checks_total{target="a", model="m", profile="p", check="script", result="fail"}'
        values: '0+30x120 3675+75x959 75630+30x119'
      - series: 'llmload_checks_total{target="a", model="m", profile="p", check="script", result="pass"}'
        values: '0+270x120 32625+225x959 248670+270x119'
    alert_rule_test:
      - {eval_time: 10h, alertname: LLMLoadChecksRegressed}
      - eval_time: 20h
        alertname: LLMLoadChecksRegressed
        exp_alerts:
          - exp_labels: {severity: warning, target: a, model: m, profile: p, check: script}
            exp_annotations:
              summary: a gives more wrong answers
              description: >-
                25% of the answers of m on a (profile p) fail check script, which is more than before.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadchecksregressed
      - eval_time: 89h
        alertname: LLMLoadChecksRegressed
        exp_alerts:
          - exp_labels: {severity: warning, target: a, model: m, profile: p, check: script}
            exp_annotations:
              summary: a gives more wrong answers
              description: >-
                25% of the answers of m on a (profile p) fail check script, which is more than before.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadchecksregressed
      - {eval_time: 99h, alertname: LLMLoadChecksRegressed}

  - name: a new baseline accepts a rise
    interval: 5m
    input_series:
      - series: 'llmload_profile_info{target="a", model="m", profile="p", hash="h1"}'
        values: '1x239 stale'
      - series: 'llmload_profile_info{target="a", model="m", profile="p", hash="h2"}'
        values: '_x240 1x120'
      - series: 'llmload_checks_total{target="a", model="m", profile="p", check="script", result="fail"}'
        values: '0+30x120 3675+75x239'
      - series: 'llmload_checks_total{target="a", model="m", profile="p", check="script", result="pass"}'
        values: '0+270x120 32625+225x239'
    alert_rule_test:
      - eval_time: 19h
        alertname: LLMLoadChecksRegressed
        exp_alerts:
          - exp_labels: {severity: warning, target: a, model: m, profile: p, check: script}
            exp_annotations:
              summary: a gives more wrong answers
              description: >-
                25% of the answers of m on a (profile p) fail check script, which is more than before.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadchecksregressed
      - {eval_time: 21h, alertname: LLMLoadChecksRegressed}
      - {eval_time: 30h, alertname: LLMLoadChecksRegressed}

  - name: the alert says what changed on its replica
    interval: 1m
    input_series:
      - series: 'llmload_profile_info{target="a", model="m", profile="p", hash="h1"}'
        values: '1x150'
      - series: 'llmload_checks_total{target="a", model="m", profile="p", replica="r0", check="fingerprint", result="fail"}'
        values: '0x140 6+6x9'
      - series: 'llmload_checks_total{target="a", model="m", profile="p", replica="r0", check="fingerprint", result="pass"}'
        values: '0+6x140 840x9'
      - series: 'llmload_server_start_time_seconds{target="a", replica="r0"}'
        values: '5x139 8400x10'
      - series: 'llmload_served_info{target="a", replica="r0", system_fingerprint="b1"}'
        values: '1x150'
      - series: 'llmload_served_info{target="a", replica="r0", system_fingerprint="b2"}'
        values: '_x140 1x10'
      - series: 'llmload_replica_info{target="a", replica="r0", image="v1", zone_name="z"}'
        values: '1x139 stale'
      - series: 'llmload_replica_info{target="a", replica="r0", image="v2", zone_name="z"}'
        values: '_x140 1x10'
    alert_rule_test:
      - eval_time: 146m
        alertname: LLMLoadModelChanged
        exp_alerts:
          - exp_labels: {severity: warning, target: a, model: m, profile: p, replica: r0}
            exp_annotations:
              summary: r0 of a serves a changed model
              description: >-
                100% of the latest fingerprints of m on r0 of a (profile p) differ from the reference by more than
                noise. r0 restarted at 1970-01-01 02:20:00 +0000 UTC. Its system_fingerprint changed from b1 to b2 at
                1970-01-01 02:20:00 +0000 UTC. Its image changed from v1 to v2.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadmodelchanged

  - name: the alert is silent on what changed elsewhere
    interval: 1m
    input_series:
      - series: 'llmload_profile_info{target="a", model="m", profile="p", hash="h1"}'
        values: '1x150'
      - series: 'llmload_checks_total{target="a", model="m", profile="p", replica="r0", check="fingerprint", result="fail"}'
        values: '0x140 6+6x9'
      - series: 'llmload_checks_total{target="a", model="m", profile="p", replica="r0", check="fingerprint", result="pass"}'
        values: '0+6x140 840x9'
      - series: 'llmload_server_start_time_seconds{target="a", replica="r1"}'
        values: '5x139 8400x10'
      - series: 'llmload_served_info{target="a", replica="r1", system_fingerprint="b1"}'
        values: '1x150'
      - series: 'llmload_served_info{target="a", replica="r1", system_fingerprint="b2"}'
        values: '_x140 1x10'
      - series: 'llmload_replica_info{target="a", replica="r1", image="v1", zone_name="z"}'
        values: '1x139 stale'
      - series: 'llmload_replica_info{target="a", replica="r1", image="v2", zone_name="z"}'
        values: '_x140 1x10'
      - series: 'llmload_server_start_time_seconds{target="a", replica="r0"}'
        values: '5x150'
      - series: 'llmload_served_info{target="a", replica="r0", system_fingerprint="b1"}'
        values: '1x150'
      - series: 'llmload_replica_info{target="a", replica="r0", image="v1"}'
        values: '1x150'
    alert_rule_test:
      - eval_time: 146m
        alertname: LLMLoadModelChanged
        exp_alerts:
          - exp_labels: {severity: warning, target: a, model: m, profile: p, replica: r0}
            exp_annotations:
              summary: r0 of a serves a changed model
              description: >-
                100% of the latest fingerprints of m on r0 of a (profile p) differ from the reference by more than
                noise.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadmodelchanged

  - name: a new replica is set against the one that it replaced
    interval: 1m
    input_series:
      - series: 'llmload_profile_info{target="a", model="m", profile="p", hash="h1"}'
        values: '1x150'
      - series: 'llmload_checks_total{target="a", model="m", profile="p", replica="r0", check="fingerprint", result="fail"}'
        values: '0x140 6+6x9'
      - series: 'llmload_checks_total{target="a", model="m", profile="p", replica="r0", check="fingerprint", result="pass"}'
        values: '0+6x140 840x9'
      - series: 'llmload_server_start_time_seconds{target="a", replica="old", engine_version="0.15.1"}'
        values: '5x129 stale'
      - series: 'llmload_replica_info{target="a", replica="old", image="v1"}'
        values: '1x129 stale'
      - series: 'llmload_server_start_time_seconds{target="a", replica="r0", engine_version="0.16.0"}'
        values: '_x140 8400x10'
      - series: 'llmload_replica_info{target="a", replica="r0", image="v2"}'
        values: '_x140 1x10'
    alert_rule_test:
      - eval_time: 146m
        alertname: LLMLoadModelChanged
        exp_alerts:
          - exp_labels: {severity: warning, target: a, model: m, profile: p, replica: r0}
            exp_annotations:
              summary: r0 of a serves a changed model
              description: >-
                100% of the latest fingerprints of m on r0 of a (profile p) differ from the reference by more than
                noise. r0 restarted at 1970-01-01 02:20:00 +0000 UTC. Its version changed from 0.15.1 to 0.16.0.
                Its image changed from v1 to v2.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadmodelchanged
