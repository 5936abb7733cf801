rule_files: [../llmload.rules.yml]
evaluation_interval: 30s
group_eval_order: [llmload-outage, llmload-replicas, llmload-canary, llmload-slo, llmload-latency, llmload-work, llmload-cost, llmload-symptoms, llmload-server, llmload-quality, llmload-trends]
tests:

  - name: a healthy canary
    interval: 30s
    input_series:
      - {series: 'llmload_target_replicas{target="a", job="llmload", instance="one"}', values: '1x130'}
      - {series: 'up{job="llmload", instance="one"}', values: '1x130'}
      - {series: 'llmload_requests_total{target="a", profile="p", job="llmload", instance="one", outcome="success"}', values: '0+30x130'}
      - {series: 'llmload_requests_in_flight{target="a", profile="p", job="llmload", instance="one"}', values: '0x130'}
      - {series: 'llmload_configured_requests_per_second{target="a", profile="p", job="llmload", instance="one"}', values: '1x130'}
      # It skips a few, is paused for five minutes, and has a bad config for two.
      - {series: 'llmload_requests_skipped_total{target="a", profile="p", job="llmload", instance="one", reason="max_in_flight"}', values: '0+1x130'}
      - {series: 'llmload_requests_skipped_total{target="a", profile="p", job="llmload", instance="one", reason="backoff"}', values: '0+1x130'}
      - {series: 'llmload_paused{job="llmload", instance="one"}', values: '0x120 1x9'}
      - {series: 'llmload_config_last_reload_successful{job="llmload", instance="one"}', values: '1x126 0x3'}
      # One request meets a 401, and one is cut short.
      - {series: 'llmload_requests_total{target="a", profile="p", job="llmload", instance="one", outcome="error"}', values: '0x120 1x9'}
      - {series: 'llmload_errors_total{target="a", profile="p", job="llmload", instance="one", class="auth"}', values: '0x120 1x9'}
      - {series: 'llmload_requests_total{target="a", profile="p", job="llmload", instance="one", outcome="incomplete"}', values: '0x105 1x24'}
      - {series: 'llmload_schedule_delay_seconds_bucket{target="a", profile="p", job="llmload", instance="one", le="0.001"}', values: '0+29x130'}
      - {series: 'llmload_schedule_delay_seconds_bucket{target="a", profile="p", job="llmload", instance="one", le="1"}', values: '0+30x130'}
      - {series: 'llmload_schedule_delay_seconds_bucket{target="a", profile="p", job="llmload", instance="one", le="+Inf"}', values: '0+30x130'}
      - {series: 'llmload_request_duration_seconds_bucket{target="a", profile="p", job="llmload", instance="one", le="1"}', values: '0+30x130'}
      - {series: 'llmload_request_duration_seconds_bucket{target="a", profile="p", job="llmload", instance="one", le="+Inf"}', values: '0+30x130'}
      - {series: 'llmload_frozen_seconds_total{job="llmload", instance="one"}', values: '0x100 20x29'}
      # Discovery fails for three minutes.
      - {series: 'llmload_discovery_errors_total{target="a", job="llmload", instance="one"}', values: '0x112 6+6x5 36x11'}
      # Another job is down.
      - {series: 'up{job="node", instance="one"}', values: '0x130'}
    alert_rule_test:
      - {eval_time: 65m, alertname: LLMLoadAbsent}
      - {eval_time: 65m, alertname: LLMLoadProcessDown}
      - {eval_time: 65m, alertname: LLMLoadReplicasUnprobed}
      - {eval_time: 65m, alertname: LLMLoadDiscoveryFailing}
      - {eval_time: 65m, alertname: LLMLoadSendingNothing}
      - {eval_time: 65m, alertname: LLMLoadSkipping}
      - {eval_time: 65m, alertname: LLMLoadBackedOff}
      - {eval_time: 65m, alertname: LLMLoadPaused}
      - {eval_time: 65m, alertname: LLMLoadKeyRefused}
      - {eval_time: 65m, alertname: LLMLoadRequestsIncomplete}
      - {eval_time: 65m, alertname: LLMLoadReloadFailed}
      - {eval_time: 65m, alertname: LLMLoadHistogramsMissing}
      - {eval_time: 55m, alertname: LLMLoadLate}

  - name: llmload is gone
    interval: 30s
    input_series:
      - {series: 'llmload_target_replicas{target="a", job="llmload", instance="one"}', values: '1x4 stale'}
      - {series: 'up{job="llmload", instance="one"}', values: '1x4 0x19'}
    alert_rule_test:
      - eval_time: 11m
        alertname: LLMLoadAbsent
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: llmload is not reporting
              description: Prometheus has had no series from llmload for 7m, so no other alert of it can fire.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadabsent
      - eval_time: 10m
        alertname: LLMLoadProcessDown
        exp_alerts:
          - exp_labels: {severity: critical, job: llmload, instance: one}
            exp_annotations:
              summary: llmload at one cannot be scraped
              description: Scrapes of llmload at one have failed, or given the same old figures, for 5m, so the targets and replicas that only it probes are not watched.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadprocessdown

  - name: one pusher dies at 10m, and another is replaced
    interval: 30s
    input_series:
      - {series: 'llmload_pushing{job="llmload", instance="one", site="sfo", pushed_as="job=llmload,site=sfo"}', values: '1x20'}
      - {series: 'llmload_target_pushed{target="a", job="llmload", instance="one", site="sfo", pushed_as="job=llmload,site=sfo"}', values: '1x20'}
      - {series: 'llmload_pushing{job="llmload", instance="old", site="fra", pushed_as="job=llmload,site=fra"}', values: '1x20 stale'}
      - {series: 'llmload_target_pushed{target="a", job="llmload", instance="old", site="fra", pushed_as="job=llmload,site=fra"}', values: '1x20 stale'}
      - {series: 'llmload_pushing{job="llmload", instance="new", site="fra", pushed_as="job=llmload,site=fra"}', values: '_x22 1x60'}
      - {series: 'llmload_target_pushed{target="a", job="llmload", instance="new", site="fra", pushed_as="job=llmload,site=fra"}', values: '_x22 1x60'}
    alert_rule_test:
      - {eval_time: 16m, alertname: LLMLoadProcessDown}
      - eval_time: 18m
        alertname: LLMLoadProcessDown
        exp_alerts:
          - exp_labels: {severity: critical, job: llmload, instance: one, site: sfo, pushed_as: 'job=llmload,site=sfo'}
            exp_annotations:
              summary: llmload at one (job=llmload,site=sfo) has stopped pushing
              description: Nothing has come from llmload at one (job=llmload,site=sfo) since about 1970-01-01 00:10:00 +0000 UTC, so the targets and replicas that only it probes are not watched. If it is gone for good, run llmload retire with its push flags.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadprocessdown

  - name: a shard is missing
    interval: 30s
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '3x24'}
      - {series: 'llmload_requests_in_flight{target="a", replica="r1"}', values: '1x24'}
    alert_rule_test:
      - eval_time: 12m
        alertname: LLMLoadReplicasUnprobed
        exp_alerts:
          - exp_labels: {severity: warning, target: a}
            exp_annotations:
              summary: Some replicas of a are not probed
              description: For 10m, no llmload process has probed 2 of the replicas of a.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadreplicasunprobed

  - name: three signs of lateness
    interval: 30s
    input_series:
      # Sends are delayed.
      - {series: 'llmload_target_replicas{target="a"}', values: '1x80'}
      - {series: 'llmload_schedule_delay_seconds_bucket{target="a", le="0.01"}', values: '0+0x80'}
      - {series: 'llmload_schedule_delay_seconds_bucket{target="a", le="1"}', values: '0+60x80'}
      - {series: 'llmload_schedule_delay_seconds_bucket{target="a", le="+Inf"}', values: '0+60x80'}
      # Sends are dropped as late.
      - {series: 'llmload_target_replicas{target="b"}', values: '1x80'}
      - {series: 'llmload_requests_skipped_total{target="b", profile="p", reason="late"}', values: '0+10x80'}
      - {series: 'llmload_requests_total{target="b", profile="p", outcome="success"}', values: '0+20x80'}
      # The process freezes.
      - {series: 'llmload_target_replicas{target="c", job="llmload", instance="one"}', values: '1x80'}
      - {series: 'llmload_frozen_seconds_total{job="llmload", instance="one"}', values: '0+20x80'}
    alert_rule_test:
      - eval_time: 20m
        alertname: LLMLoadLate
        exp_alerts:
          - exp_labels: {severity: warning, target: a}
            exp_annotations:
              summary: llmload is running late for a
              description: llmload was late for 20m 0s of the last 30m. While it is, a is not blamed for latency.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadlate
          - exp_labels: {severity: warning, target: b}
            exp_annotations:
              summary: llmload is running late for b
              description: llmload was late for 20m 0s of the last 30m. While it is, b is not blamed for latency.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadlate
          - exp_labels: {severity: warning, target: c}
            exp_annotations:
              summary: llmload is running late for c
              description: llmload was late for 20m 0s of the last 30m. While it is, c is not blamed for latency. See http://one/?target=c
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadlate

  - name: requests are due and none goes
    interval: 30s
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x40'}
      - {series: 'llmload_requests_total{target="a", profile="p", outcome="success"}', values: '7x40'}
      - {series: 'llmload_requests_in_flight{target="a", profile="p"}', values: '0x40'}
      - {series: 'llmload_configured_requests_per_second{target="a", profile="p"}', values: '1x40'}
      # A load with no rate.
      - {series: 'llmload_target_replicas{target="b"}', values: '1x40'}
      - {series: 'llmload_requests_total{target="b", profile="p", outcome="success"}', values: '7x40'}
      - {series: 'llmload_requests_in_flight{target="b", profile="p"}', values: '0x40'}
    alert_rule_test:
      - eval_time: 20m
        alertname: LLMLoadSendingNothing
        exp_alerts:
          - exp_labels: {severity: warning, target: a, profile: p}
            exp_annotations:
              summary: llmload is sending nothing to a
              description: No request to a (profile p) has been sent or has ended for 10m or more, though some were due.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadsendingnothing
          - exp_labels: {severity: warning, target: b, profile: p}
            exp_annotations:
              summary: llmload is sending nothing to b
              description: No request to b (profile p) has been sent or has ended for 10m or more, though some were due.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadsendingnothing

  - name: silence that is as it should be
    interval: 30s
    input_series:
      # A stage with no rate.
      - {series: 'llmload_target_replicas{target="a"}', values: '1x40'}
      - {series: 'llmload_requests_total{target="a", profile="p", outcome="success"}', values: '7x40'}
      - {series: 'llmload_requests_in_flight{target="a", profile="p"}', values: '0x40'}
      - {series: 'llmload_configured_requests_per_second{target="a", profile="p"}', values: '0x40'}
      # A very low rate.
      - {series: 'llmload_target_replicas{target="b"}', values: '1x40'}
      - {series: 'llmload_requests_total{target="b", profile="p", outcome="success"}', values: '7x40'}
      - {series: 'llmload_requests_in_flight{target="b", profile="p"}', values: '0x40'}
      - {series: 'llmload_configured_requests_per_second{target="b", profile="p"}', values: '0.001x40'}
      # A long reply.
      - {series: 'llmload_target_replicas{target="c"}', values: '1x40'}
      - {series: 'llmload_requests_total{target="c", profile="p", outcome="success"}', values: '7x40'}
      - {series: 'llmload_requests_in_flight{target="c", profile="p"}', values: '1x40'}
      # A pause.
      - {series: 'llmload_target_replicas{target="d", job="llmload", instance="one"}', values: '1x40'}
      - {series: 'llmload_requests_total{target="d", profile="p", job="llmload", instance="one", outcome="success"}', values: '7x40'}
      - {series: 'llmload_requests_in_flight{target="d", profile="p", job="llmload", instance="one"}', values: '0x40'}
      - {series: 'llmload_configured_requests_per_second{target="d", profile="p", job="llmload", instance="one"}', values: '1x40'}
      - {series: 'llmload_paused{job="llmload", instance="one"}', values: '1x40'}
    alert_rule_test:
      - {eval_time: 20m, alertname: LLMLoadSendingNothing}

  - name: the budget is too small
    interval: 30s
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x30'}
      - {series: 'llmload_requests_skipped_total{target="a", profile="p", reason="budget"}', values: '0+15x30'}
      - {series: 'llmload_requests_total{target="a", profile="p", outcome="success"}', values: '0+15x30'}
    alert_rule_test:
      - eval_time: 15m
        alertname: LLMLoadSkipping
        exp_alerts:
          - exp_labels: {severity: warning, target: a, profile: p, reason: budget}
            exp_annotations:
              summary: llmload is skipping requests to a
              description: 50% of the planned requests to a (profile p) are skipped for budget. It has been over 10% for 10m.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadskipping
      - {eval_time: 15m, alertname: LLMLoadBackedOff}

  - name: backoff lets only the heartbeat through
    interval: 30s
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x70'}
      - {series: 'llmload_requests_skipped_total{target="a", profile="p", reason="backoff"}', values: '0+29x70'}
      - {series: 'llmload_requests_total{target="a", profile="p", outcome="success"}', values: '0+1x70'}
    alert_rule_test:
      - {eval_time: 20m, alertname: LLMLoadBackedOff}
      - eval_time: 35m
        alertname: LLMLoadBackedOff
        exp_alerts:
          - exp_labels: {severity: warning, target: a, profile: p, reason: backoff}
            exp_annotations:
              summary: llmload has long been backing off from a
              description: 96.67% of the planned requests to a (profile p) are skipped for backoff. It has been over 50% for 30m.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadbackedoff
      - {eval_time: 35m, alertname: LLMLoadSkipping}
      - {eval_time: 35m, alertname: LLMLoadTargetDown}

  - name: a forgotten pause and a bad config
    interval: 30s
    input_series:
      - {series: 'llmload_target_replicas{target="a", job="llmload", instance="one"}', values: '1x125'}
      - {series: 'llmload_paused{job="llmload", instance="one"}', values: '1x125'}
      - {series: 'llmload_config_last_reload_successful{job="llmload", instance="one"}', values: '0x125'}
    alert_rule_test:
      - eval_time: 62m
        alertname: LLMLoadPaused
        exp_alerts:
          - exp_labels: {severity: warning, job: llmload, instance: one}
            exp_annotations:
              summary: llmload at one is paused
              description: llmload at one has been paused for 1h, and sees no outage until it is resumed.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadpaused
      - eval_time: 10m
        alertname: LLMLoadReloadFailed
        exp_alerts:
          - exp_labels: {severity: warning, job: llmload, instance: one}
            exp_annotations:
              summary: llmload at one could not load its config
              description: For 5m, llmload at one has run on an older config than the one in its file.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadreloadfailed

  - name: discovery keeps failing
    interval: 30s
    input_series:
      - {series: 'llmload_discovery_errors_total{target="a"}', values: '0+6x40 240x20'}
    alert_rule_test:
      - eval_time: 12m
        alertname: LLMLoadDiscoveryFailing
        exp_alerts:
          - exp_labels: {severity: warning, target: a}
            exp_annotations:
              summary: The list of replicas or models of a may be out of date
              description: 'Discovery for a keeps failing: 72 times in the last 6m. New ones are not probed, and departed ones look down.'
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloaddiscoveryfailing
      - {eval_time: 28m, alertname: LLMLoadDiscoveryFailing}

  - name: the key is refused
    interval: 30s
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x20'}
      - {series: 'llmload_requests_total{target="a", outcome="success"}', values: '0x20'}
      - {series: 'llmload_requests_total{target="a", outcome="error"}', values: '0+30x20'}
      - {series: 'llmload_errors_total{target="a", class="auth"}', values: '0+30x20'}
    alert_rule_test:
      - eval_time: 10m
        alertname: LLMLoadKeyRefused
        exp_alerts:
          - exp_labels: {severity: warning, target: a}
            exp_annotations:
              summary: a refuses llmload's key
              description: 100% of the latest requests to a were refused for its key or its account. They say nothing of the server's health.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadkeyrefused
      - {eval_time: 10m, alertname: LLMLoadTargetDown}
      - {eval_time: 10m, alertname: LLMLoadRequestsFailing}

  - name: a fingerprint that can no longer be taken, and one that never could
    interval: 1m
    input_series:
      - {series: 'llmload_watched{target="a", profile="p", what="fingerprint"}', values: '1x5 stale'}
      - {series: 'llmload_blind{target="a", profile="p", what="fingerprint", reason="refused"}', values: '_x6 1x30'}
      - {series: 'llmload_watched{target="b", profile="p", what="decode"}', values: '1x36'}
      - {series: 'llmload_blind{target="b", profile="p", what="fingerprint", reason="refused"}', values: '1x36'}
      # Its profile has stopped, and is refused again each five minutes.
      - {series: 'llmload_configured_requests_per_second{target="b", profile="p"}', values: '1x36'}
      - {series: 'llmload_requests_in_flight{target="b", profile="p"}', values: '0x36'}
      - {series: 'llmload_requests_skipped_total{target="b", profile="p", reason="blind"}', values: '0+60x36'}
      - {series: 'llmload_requests_total{target="b", profile="p", outcome="incomplete"}', values: '0+0.5x20 10x15'}
    alert_rule_test:
      - {eval_time: 15m, alertname: LLMLoadWentBlind}
      - eval_time: 17m
        alertname: LLMLoadWentBlind
        exp_alerts:
          - exp_labels: {severity: warning, target: a, what: fingerprint, reason: refused}
            exp_annotations:
              summary: llmload can no longer watch fingerprint on a
              description: For 10m, llmload has been unable to watch fingerprint on a, which it could in the last day. The reason is refused.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadwentblind
      - {eval_time: 22m, alertname: LLMLoadRequestsIncomplete}
      - {eval_time: 35m, alertname: LLMLoadSendingNothing}

  - name: a few refusals at the start
    interval: 1m
    input_series:
      - {series: 'llmload_requests_total{target="a", outcome="success"}', values: '0+3x20'}
      - {series: 'llmload_requests_total{target="a", outcome="incomplete"}', values: '0 3 5 6x17'}
    alert_rule_test:
      - {eval_time: 11m, alertname: LLMLoadRequestsIncomplete}
      - {eval_time: 17m, alertname: LLMLoadRequestsIncomplete}

  - name: the key file cannot be read
    interval: 30s
    input_series:
      - {series: 'llmload_target_replicas{target="a"}', values: '1x40'}
      - {series: 'llmload_requests_total{target="a", outcome="success"}', values: '0x40'}
      - {series: 'llmload_requests_total{target="a", outcome="incomplete"}', values: '0+30x40'}
    alert_rule_test:
      - eval_time: 20m
        alertname: LLMLoadRequestsIncomplete
        exp_alerts:
          - exp_labels: {severity: warning, target: a}
            exp_annotations:
              summary: llmload cannot complete its requests to a
              description: 100% of the requests to a ended through llmload's own trouble in the last 10m.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadrequestsincomplete
      - {eval_time: 15m, alertname: LLMLoadTargetDown}

  - name: requests succeed, with no histogram
    interval: 30s
    input_series:
      - {series: 'llmload_requests_total{target="a", outcome="success"}', values: '0+30x30'}
    alert_rule_test:
      - eval_time: 15m
        alertname: LLMLoadHistogramsMissing
        exp_alerts:
          - exp_labels: {severity: warning, target: a}
            exp_annotations:
              summary: Prometheus has no classic histograms for a
              description: 600 requests to a succeeded in the last 10m, but the classic histograms that these rules read are absent, so no latency alert can fire. Try llmload rules --histograms=native.
              runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadhistogramsmissing
