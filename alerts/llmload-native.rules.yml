# Written by `llmload rules`. To change it, run that with other flags.
groups:
  - name: llmload-outage
    interval: 15s
    rules:
      - record: llmload:successes:increase90s
        expr: sum by (target, replica) (llmload_requests_total{outcome="success"} - last_over_time(llmload_requests_total{outcome="success"}[5m] offset 90s) >= 0 or llmload_requests_total{outcome="success"})
      - record: llmload:failures:increase3m
        expr: sum by (target, replica, class) (llmload_errors_total{class!="auth"} - last_over_time(llmload_errors_total{class!="auth"}[5m] offset 3m) >= 0 or llmload_errors_total{class!="auth"}) > 0
      - record: llmload:requests_hanging:sum
        expr: |-
          sum by (target, profile) (llmload_requests_in_flight and min_over_time(llmload_requests_in_flight[1m]) > 0)
          and on (target) sum by (target) (llmload:successes:increase90s) == 0
          and (histogram_sum(sum by (target, profile) (increase(llmload_request_duration_seconds[30m]))) / (histogram_count(sum by (target, profile) (increase(llmload_request_duration_seconds[30m]))) > 0)) < 20
          unless histogram_count(sum by (target, profile) (increase(llmload_inter_token_latency_seconds[1m]))) > 0
      - record: llmload:target_down:bool
        expr: |-
          group by (target) (
            (
              sum by (target) (llmload:failures:increase3m) >= 2
              and sum by (target) (llmload_errors_total{class!="auth"} - last_over_time(llmload_errors_total{class!="auth"}[5m] offset 90s) >= 0 or llmload_errors_total{class!="auth"}) > 0
              unless histogram_count(sum by (target) (increase(llmload_schedule_delay_seconds[90s]))) > 4 * sum by (target) (llmload:failures:increase3m)
            )
            or sum by (target) (llmload:requests_hanging:sum) >= 2
            or (sum by (target) (llmload:requests_hanging:sum) and sum by (target) (llmload:failures:increase3m))
            or (
              sum by (target) (llmload_errors_total{class!="auth"} - last_over_time(llmload_errors_total{class!="auth"}[5m] offset 30m) >= 0 or llmload_errors_total{class!="auth"}) >= 2
              and sum by (target) (llmload:failures:increase3m)
              and sum by (target) (llmload_requests_total{outcome="success"} - last_over_time(llmload_requests_total{outcome="success"}[5m] offset 30m) >= 0 or llmload_requests_total{outcome="success"}) == 0
              and on (target) llmload_target_replicas offset 10m
            )
          )
          and sum by (target) (llmload:successes:increase90s) == 0
          and on (target) last_over_time(llmload_target_replicas[5m] offset 90s)
          or (
            llmload:target_down:bool
            and on (target) last_over_time(llmload_target_replicas[2m])
            unless sum by (target) (llmload:successes:increase90s) > 0
            unless sum by (target) (llmload_errors_total{class="auth"} - last_over_time(llmload_errors_total{class="auth"}[5m] offset 90s) >= 0 or llmload_errors_total{class="auth"}) > 0
          )
      - alert: LLMLoadTargetDown
        expr: llmload:target_down:bool
        for: 15s
        labels:
          severity: critical
        annotations:
          description: No request to {{ $labels.target }} has succeeded for 90s or more.{{ with printf "topk(1, sum by (class) (llmload:failures:increase3m{target=%q}))" $labels.target | query }} The commonest failure is {{ . | first | label "class" }}, with {{ . | first | value }} in 3m.{{ end }}{{ with printf "sum(llmload:requests_hanging:sum{target=%q})" $labels.target | query }} {{ . | first | value }} are waiting with no output.{{ end }}
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadtargetdown
          summary: '{{ $labels.target }} is not answering'
      - alert: LLMLoadNoReplicas
        expr: max by (target) (llmload_target_replicas) == 0
        for: 90s
        labels:
          severity: critical
        annotations:
          description: Discovery has found {{ $value }} replicas of {{ $labels.target }} for 90s or more.
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadnoreplicas
          summary: '{{ $labels.target }} has no replicas'
      - alert: LLMLoadReplicaDown
        expr: |-
          sum by (target, replica) (llmload:failures:increase3m{replica!=""}) >= 2
          and on (target, replica) llmload:successes:increase90s == 0
          unless on (target) llmload:target_down:bool
        for: 3m
        labels:
          severity: warning
        annotations:
          description: No request to {{ $labels.replica }} of {{ $labels.target }} has succeeded for over 3m, and {{ $value | printf "%.0f" }} failed in the last 3m.{{ with printf "topk(1, sum by (class) (llmload:failures:increase3m{target=%q,replica=%q}))" $labels.target $labels.replica | query }} The commonest failure is {{ . | first | label "class" }}, with {{ . | first | value }} in 3m.{{ end }}
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadreplicadown
          summary: Replica {{ $labels.replica }} of {{ $labels.target }} is not answering
  - name: llmload-canary
    interval: 30s
    rules:
      - record: llmload:late:bool
        expr: |-
          group by (target) (
            histogram_quantile(0.9, sum by (target, job, instance) (increase(llmload_schedule_delay_seconds[2m]))) > 0.02
            or sum by (target, job, instance) (increase(llmload_requests_skipped_total{reason="late"}[2m]))
              > 0.1 * sum by (target, job, instance) (increase(llmload_requests_total[2m]))
            or (llmload_target_replicas and on (job, instance) rate(llmload_frozen_seconds_total[2m]) > 0.1)
          )
          or 0 * group by (target) (llmload_target_replicas)
      - alert: LLMLoadLate
        expr: |-
          sum_over_time(llmload:late:bool[30m]) * 30 >= 300
          and max_over_time(llmload:late:bool[10m]) == 1
        labels:
          severity: warning
        annotations:
          description: llmload was late for {{ $value | humanizeDuration }} of the last 30m. While it is, {{ $labels.target }} is not blamed for latency.
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadlate
          summary: llmload is running late for {{ $labels.target }}
      - alert: LLMLoadAbsent
        expr: absent(llmload_target_replicas)
        for: 5m
        labels:
          severity: warning
        annotations:
          description: Prometheus has had no series from llmload for 5m, so no other alert of it can fire.
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadabsent
          summary: llmload is not reporting
      - alert: LLMLoadProcessDown
        expr: up == 0 and on (job, instance) last_over_time(llmload_target_replicas[1d])
        for: 5m
        labels:
          severity: warning
        annotations:
          description: Scrapes of llmload{{ with $labels.instance }} at {{ . }}{{ end }} have failed for 5m, so the targets and replicas that only it probes are not watched.
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadprocessdown
          summary: llmload{{ with $labels.instance }} at {{ . }}{{ end }} cannot be scraped
      - alert: LLMLoadReplicasUnprobed
        expr: |-
          max by (target) (llmload_target_replicas) - (
            count by (target) (group by (target, replica) (llmload_requests_in_flight))
            or 0 * max by (target) (llmload_target_replicas)
          ) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          description: For 10m, no llmload process has probed {{ $value | printf "%.0f" }} of the replicas of {{ $labels.target }}.
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadreplicasunprobed
          summary: Some replicas of {{ $labels.target }} are not probed
      - alert: LLMLoadDiscoveryFailing
        expr: sum by (target) (increase(llmload_discovery_errors_total[6m])) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          description: 'Discovery for {{ $labels.target }} keeps failing: {{ $value | printf "%.0f" }} times in the last 6m. New replicas are not probed, and departed ones look down.'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloaddiscoveryfailing
          summary: The list of replicas of {{ $labels.target }} may be out of date
      - alert: LLMLoadSendingNothing
        expr: |-
          (
            (sum by (target, profile) (increase(llmload_requests_total[5m])) == 0 and sum by (target, profile) (avg_over_time(llmload_configured_requests_per_second[5m])) * 300 >= 10 and on (target, profile) llmload_configured_requests_per_second offset 5m)
            or (sum by (target, profile) (increase(llmload_requests_total[1h])) == 0 and sum by (target, profile) (avg_over_time(llmload_configured_requests_per_second[1h])) * 3600 >= 10 and on (target, profile) llmload_configured_requests_per_second offset 1h)
            or (sum by (target, profile) (increase(llmload_requests_total[5m])) == 0 unless on (target, profile) llmload_configured_requests_per_second)
          )
          and sum by (target, profile) (llmload_requests_in_flight) == 0
          unless on (target) (llmload_target_replicas and on (job, instance) llmload_paused == 1)
        for: 5m
        labels:
          severity: warning
        annotations:
          description: No request to {{ $labels.target }} (profile {{ $labels.profile }}) has been sent or has ended for 10m or more, though some were due.
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadsendingnothing
          summary: llmload is sending nothing to {{ $labels.target }}
      - alert: LLMLoadSkipping
        expr: |-
          sum by (target, profile, reason) (increase(llmload_requests_skipped_total{reason=~"max_in_flight|budget"}[5m]))
          / on (target, profile) group_left () (
            sum by (target, profile) (increase(llmload_requests_skipped_total[5m]))
            + sum by (target, profile) (increase(llmload_requests_total[5m]))
          ) > 0.1
          unless on (target) llmload:target_down:bool
        for: 10m
        labels:
          severity: warning
        annotations:
          description: '{{ $value | humanizePercentage }} of the planned requests to {{ $labels.target }} (profile {{ $labels.profile }}) are skipped for {{ $labels.reason }}. It has been over 10% for 10m.'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadskipping
          summary: llmload is skipping requests to {{ $labels.target }}
      - alert: LLMLoadBackedOff
        expr: |-
          sum by (target, profile, reason) (increase(llmload_requests_skipped_total{reason="backoff"}[5m]))
          / on (target, profile) group_left () (
            sum by (target, profile) (increase(llmload_requests_skipped_total[5m]))
            + sum by (target, profile) (increase(llmload_requests_total[5m]))
          ) > 0.5
          unless on (target) llmload:target_down:bool
        for: 30m
        labels:
          severity: warning
        annotations:
          description: '{{ $value | humanizePercentage }} of the planned requests to {{ $labels.target }} (profile {{ $labels.profile }}) are skipped for {{ $labels.reason }}. It has been over 50% for 30m.'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadbackedoff
          summary: llmload has long been backing off from {{ $labels.target }}
      - alert: LLMLoadPaused
        expr: llmload_paused == 1 and on (job, instance) llmload_target_replicas
        for: 1h
        labels:
          severity: warning
        annotations:
          description: llmload{{ with $labels.instance }} at {{ . }}{{ end }} has been paused for 1h, and sees no outage until it is resumed.
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadpaused
          summary: llmload{{ with $labels.instance }} at {{ . }}{{ end }} is paused
      - alert: LLMLoadKeyRefused
        expr: |-
          (sum by (target) (increase(llmload_errors_total{class="auth"}[10m])) >= 2)
          / sum by (target) (increase(llmload_requests_total{outcome!="incomplete"}[10m])) > 0.25
        for: 2m
        labels:
          severity: warning
        annotations:
          description: '{{ $value | humanizePercentage }} of the requests to {{ $labels.target }} got a 401 or 403 in the last 10m. They say nothing of the server''s health.'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadkeyrefused
          summary: '{{ $labels.target }} refuses llmload''s key'
      - alert: LLMLoadRequestsIncomplete
        expr: |-
          (sum by (target) (increase(llmload_requests_total{outcome="incomplete"}[10m])) >= 2)
          / sum by (target) (increase(llmload_requests_total[10m])) > 0.1
        for: 10m
        labels:
          severity: warning
        annotations:
          description: '{{ $value | humanizePercentage }} of the requests to {{ $labels.target }} ended through llmload''s own trouble in the last 10m.'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadrequestsincomplete
          summary: llmload cannot complete its requests to {{ $labels.target }}
      - alert: LLMLoadReloadFailed
        expr: llmload_config_last_reload_successful == 0 and on (job, instance) llmload_target_replicas
        for: 5m
        labels:
          severity: warning
        annotations:
          description: For 5m, llmload{{ with $labels.instance }} at {{ . }}{{ end }} has run on an older config than the one in its file.
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadreloadfailed
          summary: llmload{{ with $labels.instance }} at {{ . }}{{ end }} could not load its config
      - alert: LLMLoadHistogramsMissing
        expr: |-
          sum by (target) (increase(llmload_requests_total{outcome="success"}[10m])) > 0
          unless group by (target) (histogram_count(llmload_request_duration_seconds))
        for: 10m
        labels:
          severity: warning
        annotations:
          description: '{{ $value | printf "%.0f" }} requests to {{ $labels.target }} succeeded in the last 10m, but the native histograms that these rules read are absent, so no latency alert can fire. Try llmload rules --histograms=classic.'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadhistogramsmissing
          summary: Prometheus has no native histograms for {{ $labels.target }}
  - name: llmload-slo
    interval: 30s
    rules:
      - record: llmload:slo_budget:ratio
        expr: 1 - min by (target, profile, slo) (llmload_slo_objective_ratio)
      - record: llmload:slo_judged:increase
        expr: sum by (target, profile, slo, replica) (increase(llmload_slo_requests_total[5m]))
        labels:
          window: 5m
      - record: llmload:slo_failures:increase
        expr: |-
          sum by (target, profile, replica) (
            increase(llmload_requests_total{outcome="error"}[5m]) or -increase(llmload_errors_total{class="auth"}[5m])
          )
        labels:
          window: 5m
      - record: llmload:slo_missed:increase
        expr: |-
          clamp_min(
            sum by (target, profile, slo, replica) (increase(llmload_slo_requests_total{result="missed"}[5m]))
            - sum without (window) (llmload:slo_judged:increase{window="5m"}) * on (target) group_left () (llmload:late:bool == 1 or avg_over_time(llmload:late:bool[5m]))
            - on (target, profile, replica) group_left () sum without (window) (llmload:slo_failures:increase{window="5m"}),
            0
          )
          + on (target, profile, replica) group_left () sum without (window) (llmload:slo_failures:increase{window="5m"})
        labels:
          window: 5m
      - record: llmload:slo_judged:increase
        expr: sum by (target, profile, slo, replica) (increase(llmload_slo_requests_total[30m]))
        labels:
          window: 30m
      - record: llmload:slo_failures:increase
        expr: |-
          sum by (target, profile, replica) (
            increase(llmload_requests_total{outcome="error"}[30m]) or -increase(llmload_errors_total{class="auth"}[30m])
          )
        labels:
          window: 30m
      - record: llmload:slo_missed:increase
        expr: |-
          clamp_min(
            sum by (target, profile, slo, replica) (increase(llmload_slo_requests_total{result="missed"}[30m]))
            - sum without (window) (llmload:slo_judged:increase{window="30m"}) * on (target) group_left () (llmload:late:bool == 1 or avg_over_time(llmload:late:bool[30m]))
            - on (target, profile, replica) group_left () sum without (window) (llmload:slo_failures:increase{window="30m"}),
            0
          )
          + on (target, profile, replica) group_left () sum without (window) (llmload:slo_failures:increase{window="30m"})
        labels:
          window: 30m
      - record: llmload:slo_judged:increase
        expr: sum by (target, profile, slo, replica) (increase(llmload_slo_requests_total[1h]))
        labels:
          window: 1h
      - record: llmload:slo_failures:increase
        expr: |-
          sum by (target, profile, replica) (
            increase(llmload_requests_total{outcome="error"}[1h]) or -increase(llmload_errors_total{class="auth"}[1h])
          )
        labels:
          window: 1h
      - record: llmload:slo_missed:increase
        expr: |-
          clamp_min(
            sum by (target, profile, slo, replica) (increase(llmload_slo_requests_total{result="missed"}[1h]))
            - sum without (window) (llmload:slo_judged:increase{window="1h"}) * on (target) group_left () (llmload:late:bool == 1 or avg_over_time(llmload:late:bool[1h]))
            - on (target, profile, replica) group_left () sum without (window) (llmload:slo_failures:increase{window="1h"}),
            0
          )
          + on (target, profile, replica) group_left () sum without (window) (llmload:slo_failures:increase{window="1h"})
        labels:
          window: 1h
      - record: llmload:slo_judged:increase
        expr: sum by (target, profile, slo, replica) (increase(llmload_slo_requests_total[6h]))
        labels:
          window: 6h
      - record: llmload:slo_failures:increase
        expr: |-
          sum by (target, profile, replica) (
            increase(llmload_requests_total{outcome="error"}[6h]) or -increase(llmload_errors_total{class="auth"}[6h])
          )
        labels:
          window: 6h
      - record: llmload:slo_missed:increase
        expr: |-
          clamp_min(
            sum by (target, profile, slo, replica) (increase(llmload_slo_requests_total{result="missed"}[6h]))
            - sum without (window) (llmload:slo_judged:increase{window="6h"}) * on (target) group_left () (llmload:late:bool == 1 or avg_over_time(llmload:late:bool[6h]))
            - on (target, profile, replica) group_left () sum without (window) (llmload:slo_failures:increase{window="6h"}),
            0
          )
          + on (target, profile, replica) group_left () sum without (window) (llmload:slo_failures:increase{window="6h"})
        labels:
          window: 6h
      - record: llmload:slo_missed_without_worst_replica:ratio
        expr: |-
          sum by (target, profile, slo, window) (
            llmload:slo_missed:increase unless (
              topk by (target, profile, slo, window) (1, llmload:slo_missed:increase) and on (target) llmload_target_replicas > 1
            )
          ) / sum by (target, profile, slo, window) (
            llmload:slo_judged:increase > 0 and (llmload:slo_missed:increase unless (
              topk by (target, profile, slo, window) (1, llmload:slo_missed:increase) and on (target) llmload_target_replicas > 1
            ))
          )
      - alert: LLMLoadSLOFastBurn
        expr: |-
          (
            llmload:slo_missed_without_worst_replica:ratio{window="1h"} > on (target, profile, slo) (14.4 * llmload:slo_budget:ratio < (1 + llmload:slo_budget:ratio) / 2 or (1 + llmload:slo_budget:ratio) / 2)
            and llmload:slo_missed_without_worst_replica:ratio{window="5m"} > on (target, profile, slo) (14.4 * llmload:slo_budget:ratio < (1 + llmload:slo_budget:ratio) / 2 or (1 + llmload:slo_budget:ratio) / 2)
            and sum by (target, profile, slo) (llmload:slo_missed:increase{window="1h"}) >= 10
          ) or (
            llmload:slo_missed_without_worst_replica:ratio{window="6h"} > on (target, profile, slo) (6 * llmload:slo_budget:ratio < (1 + llmload:slo_budget:ratio) / 2 or (1 + llmload:slo_budget:ratio) / 2)
            and llmload:slo_missed_without_worst_replica:ratio{window="30m"} > on (target, profile, slo) (6 * llmload:slo_budget:ratio < (1 + llmload:slo_budget:ratio) / 2 or (1 + llmload:slo_budget:ratio) / 2)
            and sum by (target, profile, slo) (llmload:slo_missed:increase{window="6h"}) >= 10
          )
        for: 2m
        labels:
          severity: critical
        annotations:
          description: '{{ $value | humanizePercentage }} of the requests to {{ $labels.target }} (profile {{ $labels.profile }}) missed SLO {{ $labels.slo }} in the last 1h or 6h{{ with printf "llmload:slo_budget:ratio{target=%q,profile=%q,slo=%q}" $labels.target $labels.profile $labels.slo | query }}, where the objective allows {{ . | first | value | humanizePercentage }}{{ end }}. Of several replicas, the worst is not counted.'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadslofastburn
          summary: '{{ $labels.target }} is missing SLO {{ $labels.slo }}'
  - name: llmload-latency
    interval: 1m
    rules:
      - record: llmload:steady_profile:info
        expr: |-
          group by (target, model, profile, hash) (llmload_profile_info)
          and on (target, model, profile) count by (target, model, profile) (
            group by (target, model, profile, hash) (last_over_time(llmload_profile_info[8m]))
          ) == 1
          unless on (target) max_over_time(llmload:late:bool[8m]) == 1
      - record: llmload:latency_samples:recent
        expr: |-
          (histogram_count(sum by (target, model, profile) (increase(llmload_time_to_first_token_seconds[8m]))) >= 20)
          * on (target, model, profile) group_left (hash) llmload:steady_profile:info
        labels:
          metric: ttft
      - record: llmload:latency_seconds:recent
        expr: |-
          histogram_quantile(0.25, sum by (target, model, profile) (increase(llmload_time_to_first_token_seconds[8m])))
          * on (target, model, profile) group_left (hash, metric) llmload:latency_samples:recent{metric="ttft"} ^ 0
        labels:
          metric: ttft
          statistic: p25
      - record: llmload:latency_seconds:recent
        expr: |-
          histogram_quantile(0.5, sum by (target, model, profile) (increase(llmload_time_to_first_token_seconds[8m])))
          * on (target, model, profile) group_left (hash, metric) llmload:latency_samples:recent{metric="ttft"} ^ 0
        labels:
          metric: ttft
          statistic: p50
      - record: llmload:latency_seconds:recent
        expr: |-
          histogram_quantile(0.75, sum by (target, model, profile) (increase(llmload_time_to_first_token_seconds[8m])))
          * on (target, model, profile) group_left (hash, metric) llmload:latency_samples:recent{metric="ttft"} ^ 0
        labels:
          metric: ttft
          statistic: p75
      - record: llmload:latency_seconds:recent
        expr: |-
          (histogram_sum(sum by (target, model, profile) (increase(llmload_time_to_first_token_seconds[8m]))) / (histogram_count(sum by (target, model, profile) (increase(llmload_time_to_first_token_seconds[8m]))) > 0))
          * on (target, model, profile) group_left (hash, metric) llmload:latency_samples:recent{metric="ttft"} ^ 0
        labels:
          metric: ttft
          statistic: mean
      - record: llmload:latency_samples:recent
        expr: |-
          (histogram_count(sum by (target, model, profile) (increase(llmload_time_per_output_token_seconds[8m]))) >= 20)
          * on (target, model, profile) group_left (hash) llmload:steady_profile:info
        labels:
          metric: tpot
      - record: llmload:latency_seconds:recent
        expr: |-
          histogram_quantile(0.25, sum by (target, model, profile) (increase(llmload_time_per_output_token_seconds[8m])))
          * on (target, model, profile) group_left (hash, metric) llmload:latency_samples:recent{metric="tpot"} ^ 0
        labels:
          metric: tpot
          statistic: p25
      - record: llmload:latency_seconds:recent
        expr: |-
          histogram_quantile(0.5, sum by (target, model, profile) (increase(llmload_time_per_output_token_seconds[8m])))
          * on (target, model, profile) group_left (hash, metric) llmload:latency_samples:recent{metric="tpot"} ^ 0
        labels:
          metric: tpot
          statistic: p50
      - record: llmload:latency_seconds:recent
        expr: |-
          histogram_quantile(0.75, sum by (target, model, profile) (increase(llmload_time_per_output_token_seconds[8m])))
          * on (target, model, profile) group_left (hash, metric) llmload:latency_samples:recent{metric="tpot"} ^ 0
        labels:
          metric: tpot
          statistic: p75
      - record: llmload:latency_seconds:recent
        expr: |-
          (histogram_sum(sum by (target, model, profile) (increase(llmload_time_per_output_token_seconds[8m]))) / (histogram_count(sum by (target, model, profile) (increase(llmload_time_per_output_token_seconds[8m]))) > 0))
          * on (target, model, profile) group_left (hash, metric) llmload:latency_samples:recent{metric="tpot"} ^ 0
        labels:
          metric: tpot
          statistic: mean
      - record: llmload:latency_seconds:before
        expr: |-
          quantile_over_time(0.5, llmload:latency_seconds:recent[30m] offset 8m)
          and count_over_time(llmload:latency_seconds:recent[30m] offset 8m) >= 15
      - record: llmload:latency_step:ratio
        expr: |-
          quantile without (statistic) (0.5, llmload:latency_seconds:recent{statistic!="mean"} / llmload:latency_seconds:before) > exp(sqrt(
            0.113329 ^ 2
            + (4.4 * ln(max without (statistic) (llmload:latency_seconds:before{statistic="p75"}) / max without (statistic) (llmload:latency_seconds:before{statistic="p25"}))) ^ 2
            * (0.75 / llmload:latency_samples:recent + 0.25 / avg_over_time(llmload:latency_samples:recent[30m] offset 8m))
          ))
          and max without (statistic) (llmload:latency_seconds:recent{statistic="mean"}) / max without (statistic) (llmload:latency_seconds:before{statistic="mean"}) > 1.08
          unless on (target) sum by (target) (avg by (target, model, profile) (avg_over_time(llmload_configured_requests_per_second[8m])))
            > 1.5 * sum by (target) (avg by (target, model, profile) (avg_over_time(llmload_configured_requests_per_second[40m] offset 20m)))
      - record: llmload:latency_seconds:before_step
        expr: |-
          (
            llmload:latency_seconds:before_step
            and ignoring (statistic) last_over_time(llmload:latency_step:ratio[2h])
            unless ignoring (statistic) quantile without (statistic) (0.5, llmload:latency_seconds:recent{statistic!="mean"} / llmload:latency_seconds:before_step) < 1.08
          )
          or (llmload:latency_seconds:before and ignoring (statistic) llmload:latency_step:ratio)
      - alert: LLMLoadLatencyRegression
        expr: max without (hash) (quantile without (statistic) (0.5, llmload:latency_seconds:recent{statistic!="mean"} / llmload:latency_seconds:before_step)) - 1
        labels:
          severity: warning
        annotations:
          description: '{{ $labels.metric | toUpper }} of {{ $labels.model }} on {{ $labels.target }} (profile {{ $labels.profile }}) is up {{ $value | humanizePercentage }}.{{ with printf "llmload:latency_seconds:before_step{statistic=''p50'',target=%q,model=%q,profile=%q,metric=%q}" $labels.target $labels.model $labels.profile $labels.metric | query }} The median was {{ . | first | value | humanizeDuration }}.{{ end }}{{ with printf "llmload:latency_seconds:recent{statistic=''p50'',target=%q,model=%q,profile=%q,metric=%q}" $labels.target $labels.model $labels.profile $labels.metric | query }} It is now {{ . | first | value | humanizeDuration }}.{{ end }}'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadlatencyregression
          summary: '{{ $labels.metric | toUpper }} of {{ $labels.target }} has stepped up'
  - name: llmload-symptoms
    interval: 1m
    rules:
      - record: llmload:replica_latency_seconds:median10m
        expr: |-
          histogram_quantile(0.5, sum by (target, model, profile, replica) (increase(llmload_time_to_first_token_seconds{replica!=""}[10m])))
          and histogram_count(sum by (target, model, profile, replica) (increase(llmload_time_to_first_token_seconds{replica!=""}[10m]))) >= 30
        labels:
          metric: ttft
      - record: llmload:replica_latency_seconds:median10m
        expr: |-
          histogram_quantile(0.5, sum by (target, model, profile, replica) (increase(llmload_time_per_output_token_seconds{replica!=""}[10m])))
          and histogram_count(sum by (target, model, profile, replica) (increase(llmload_time_per_output_token_seconds{replica!=""}[10m]))) >= 30
        labels:
          metric: tpot
      - alert: LLMLoadReplicaSlow
        expr: |-
          llmload:replica_latency_seconds:median10m / exp(
            (sum by (target, model, profile, metric) (ln(llmload:replica_latency_seconds:median10m)) - on (target, model, profile, metric) group_right () ln(llmload:replica_latency_seconds:median10m))
            / on (target, model, profile, metric) group_left () (count by (target, model, profile, metric) (llmload:replica_latency_seconds:median10m) - 1 > 0)
          ) - 1 > 0.5
          unless on (target) max_over_time(llmload:late:bool[10m]) == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          description: The median {{ $labels.metric | toUpper }} of {{ $labels.replica }} of {{ $labels.target }} (profile {{ $labels.profile }}) was {{ $value | humanizePercentage }} above that of the other replicas in the last 10m.
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadreplicaslow
          summary: Replica {{ $labels.replica }} of {{ $labels.target }} is slower than its peers
      - alert: LLMLoadReplicaFailing
        expr: |-
          (sum by (target, replica) (increase(llmload_errors_total{class!="auth", replica!=""}[10m])) >= 5)
          / sum by (target, replica) (increase(llmload_requests_total{outcome!="incomplete"}[10m])) > 0.05
          > 3 * (sum by (target) (increase(llmload_errors_total{class!="auth"}[10m])) - on (target) group_right () sum by (target, replica) (increase(llmload_errors_total{class!="auth"}[10m])))
            / (sum by (target) (increase(llmload_requests_total{outcome!="incomplete"}[10m])) - on (target) group_right () sum by (target, replica) (increase(llmload_requests_total{outcome!="incomplete"}[10m])))
          and on (target, replica) llmload:successes:increase90s > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          description: '{{ $value | humanizePercentage }} of the requests to {{ $labels.replica }} of {{ $labels.target }} failed in the last 10m, over three times the share on the other replicas.{{ with printf "topk(1, sum by (class) (llmload:failures:increase3m{target=%q,replica=%q}))" $labels.target $labels.replica | query }} The commonest failure is {{ . | first | label "class" }}, with {{ . | first | value }} in 3m.{{ end }}'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadreplicafailing
          summary: Replica {{ $labels.replica }} of {{ $labels.target }} fails more than its peers
      - alert: LLMLoadRequestsFailing
        expr: |-
          (sum by (target, model, profile) (increase(llmload_errors_total{class!="auth"}[10m])) >= 5)
          / sum by (target, model, profile) (increase(llmload_requests_total{outcome!="incomplete"}[10m])) > 0.05
          and on (target) llmload:failures:increase3m
          unless on (target) llmload:target_down:bool
        for: 5m
        labels:
          severity: warning
        annotations:
          description: '{{ $value | humanizePercentage }} of the requests {{ with $labels.model }}for {{ . }} {{ end }}to {{ $labels.target }} (profile {{ $labels.profile }}) failed in the last 10m.{{ with printf "topk(1, sum by (class) (llmload:failures:increase3m{target=%q}))" $labels.target | query }} The commonest failure is {{ . | first | label "class" }}, with {{ . | first | value }} in 3m.{{ end }}'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadrequestsfailing
          summary: Requests to {{ $labels.target }} are failing
      - alert: LLMLoadStreamsStalling
        expr: |-
          sum by (target, replica) (increase(llmload_errors_total{class="stall"}[15m])) >= 3
          unless on (target) llmload:target_down:bool
        for: 1m
        labels:
          severity: warning
        annotations:
          description: '{{ $value | printf "%.0f" }} replies from {{ with $labels.replica }}{{ . }} of {{ end }}{{ $labels.target }} began and then sent nothing until stall_timeout, in the last 15m.'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadstreamsstalling
          summary: Replies from {{ with $labels.replica }}{{ . }} of {{ end }}{{ $labels.target }} stop halfway
      - alert: LLMLoadStreamsStuttering
        expr: |-
          histogram_quantile(0.999, sum by (target, model, profile) (increase(llmload_inter_token_latency_seconds[15m]))) > 1
          and histogram_count(sum by (target, model, profile) (increase(llmload_inter_token_latency_seconds[15m]))) >= 3000
          unless on (target) max_over_time(llmload:late:bool[15m]) == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          description: One gap in a thousand between outputs from {{ $labels.target }} (profile {{ $labels.profile }}) was {{ $value | humanizeDuration }} or longer in the last 15m.
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadstreamsstuttering
          summary: Replies from {{ $labels.target }} pause halfway
      - alert: LLMLoadChecksFailing
        expr: |-
          (sum by (target, model, profile, replica, check) (increase(llmload_checks_total{result="fail"}[15m])) >= 10)
          / sum by (target, model, profile, replica, check) (increase(llmload_checks_total{result!="inconclusive"}[15m])) > 0.2
        for: 5m
        labels:
          severity: warning
        annotations:
          description: '{{ $value | humanizePercentage }} of the answers of {{ $labels.model }} on {{ with $labels.replica }}{{ . }} of {{ end }}{{ $labels.target }} (profile {{ $labels.profile }}) failed check {{ $labels.check }} in the last 15m.'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadchecksfailing
          summary: '{{ with $labels.replica }}{{ . }} of {{ end }}{{ $labels.target }} is giving wrong answers'
      - alert: LLMLoadChecksInconclusive
        expr: |-
          (sum by (target, model, profile, replica, check) (increase(llmload_checks_total{result="inconclusive"}[15m])) >= 10)
          / sum by (target, model, profile, replica, check) (increase(llmload_checks_total[15m])) > 0.5
        for: 5m
        labels:
          severity: warning
        annotations:
          description: '{{ $value | humanizePercentage }} of the answers of {{ $labels.model }} on {{ with $labels.replica }}{{ . }} of {{ end }}{{ $labels.target }} (profile {{ $labels.profile }}) reached the token cap before they could be judged by check {{ $labels.check }} in the last 15m.'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadchecksinconclusive
          summary: '{{ with $labels.replica }}{{ . }} of {{ end }}{{ $labels.target }} is giving answers that cannot be judged'
  - name: llmload-server
    interval: 1m
    rules:
      - alert: LLMLoadQueueFull
        expr: max by (target, replica, model, engine) (quantile_over_time(0.5, llmload_server_requests_waiting[5m])) > 8
        for: 5m
        labels:
          severity: warning
        annotations:
          description: '{{ $value | printf "%.0f" }} requests or more were waiting on {{ with $labels.replica }}{{ . }} of {{ end }}{{ $labels.target }} for half of the last 5m.'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadqueuefull
          summary: Requests are queueing on {{ with $labels.replica }}{{ . }} of {{ end }}{{ $labels.target }}
      - alert: LLMLoadKVCacheFull
        expr: max by (target, replica, model, engine) (quantile_over_time(0.5, llmload_server_kv_cache_usage_ratio[5m])) > 0.95
        for: 5m
        labels:
          severity: warning
        annotations:
          description: The KV cache of {{ with $labels.replica }}{{ . }} of {{ end }}{{ $labels.target }} was {{ $value | humanizePercentage }} full or more for half of the last 5m.
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadkvcachefull
          summary: The KV cache of {{ with $labels.replica }}{{ . }} of {{ end }}{{ $labels.target }} is full
      - alert: LLMLoadPrefixCacheFlattering
        expr: |-
          (
            sum by (target, profile) (increase(llmload_cached_prompt_tokens_total[15m]))
            / (sum by (target, profile) (increase(llmload_prompt_tokens_total[15m])) > 0)
            or on (target) (
              sum by (target) (max by (target, replica, model, engine) (increase(llmload_server_prefix_cache_hits_total[15m])))
              - clamp_min(sum by (target) (max by (target, replica, model, engine) (increase(llmload_server_prefix_cache_queries_total[15m]))) - sum by (target) (increase(llmload_prompt_tokens_total[15m])), 0)
            ) / (sum by (target) (increase(llmload_prompt_tokens_total[15m])) > 0)
          ) > 0.5
        for: 15m
        labels:
          severity: info
        annotations:
          description: '{{ $value | humanizePercentage }} of the prompt tokens sent to {{ $labels.target }}{{ with $labels.profile }} (profile {{ . }}){{ end }} came from its prefix cache in the last 15m, so TTFT leaves out most of the prefill.'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadprefixcacheflattering
          summary: The prefix cache of {{ $labels.target }} is flattering the canary
      - alert: LLMLoadServerMetricsDown
        expr: |-
          max by (target, replica) (llmload_server_up) == 0
          unless on (target, replica) (llmload:failures:increase3m and on (target, replica) llmload:successes:increase90s == 0)
        for: 15m
        labels:
          severity: warning
        annotations:
          description: Scrapes of {{ with $labels.replica }}{{ . }} of {{ end }}{{ $labels.target }} have failed for 15m although its requests do not, so its queue and cache are not watched.
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadservermetricsdown
          summary: The metrics of {{ with $labels.replica }}{{ . }} of {{ end }}{{ $labels.target }} cannot be read
      - alert: LLMLoadServerMetricsMixed
        expr: max by (target, replica) (llmload_server_mixed_replicas) == 1
        for: 15m
        labels:
          severity: info
        annotations:
          description: For 15m, scrapes of {{ with $labels.replica }}{{ . }} of {{ end }}{{ $labels.target }} have landed on different replicas, so its figures are withheld.
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadservermetricsmixed
          summary: The metrics of {{ with $labels.replica }}{{ . }} of {{ end }}{{ $labels.target }} come from several replicas
  - name: llmload-trends
    interval: 2m
    rules:
      - record: llmload:slo_judged:increase
        expr: sum by (target, profile, slo, replica) (increase(llmload_slo_requests_total[3d]))
        labels:
          window: 3d
      - record: llmload:slo_failures:increase
        expr: |-
          sum by (target, profile, replica) (
            increase(llmload_requests_total{outcome="error"}[3d]) or -increase(llmload_errors_total{class="auth"}[3d])
          )
        labels:
          window: 3d
      - record: llmload:slo_missed:increase
        expr: |-
          clamp_min(
            sum by (target, profile, slo, replica) (increase(llmload_slo_requests_total{result="missed"}[3d]))
            - sum without (window) (llmload:slo_judged:increase{window="3d"}) * on (target) group_left () (llmload:late:bool == 1 or avg_over_time(llmload:late:bool[3d]))
            - on (target, profile, replica) group_left () sum without (window) (llmload:slo_failures:increase{window="3d"}),
            0
          )
          + on (target, profile, replica) group_left () sum without (window) (llmload:slo_failures:increase{window="3d"})
        labels:
          window: 3d
      - record: llmload:slo_missed:ratio
        expr: sum without (replica) (llmload:slo_missed:increase) / (sum without (replica) (llmload:slo_judged:increase) > 0)
      - alert: LLMLoadSLOSlowBurn
        expr: |-
          (
            llmload:slo_missed:ratio{window="3d"} > on (target, profile, slo) (1 * llmload:slo_budget:ratio < (1 + llmload:slo_budget:ratio) / 2 or (1 + llmload:slo_budget:ratio) / 2)
            and llmload:slo_missed:ratio{window="6h"} > on (target, profile, slo) (1 * llmload:slo_budget:ratio < (1 + llmload:slo_budget:ratio) / 2 or (1 + llmload:slo_budget:ratio) / 2)
            and sum by (target, profile, slo) (llmload:slo_missed:increase{window="3d"}) >= 10
          )
        for: 30m
        labels:
          severity: warning
        annotations:
          description: '{{ $value | humanizePercentage }} of the requests to {{ $labels.target }} (profile {{ $labels.profile }}) missed SLO {{ $labels.slo }} in the last 3d{{ with printf "llmload:slo_budget:ratio{target=%q,profile=%q,slo=%q}" $labels.target $labels.profile $labels.slo | query }}, where the objective allows {{ . | first | value | humanizePercentage }}{{ end }}.'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadsloslowburn
          summary: '{{ $labels.target }} is using up the error budget of SLO {{ $labels.slo }}'
      - alert: LLMLoadLatencyCreep
        expr: |-
          max without (hash) (
            quantile without (statistic) (0.5, quantile_over_time(0.5, llmload:latency_seconds:recent{statistic!="mean"}[1d]) / quantile_over_time(0.5, llmload:latency_seconds:recent{statistic!="mean"}[1d] offset 1w)) > 1.15
            and ignoring (statistic) quantile_over_time(0.5, llmload:latency_seconds:recent{statistic="mean"}[1d]) / quantile_over_time(0.5, llmload:latency_seconds:recent{statistic="mean"}[1d] offset 1w) > 1.1
            and ignoring (statistic) count_over_time(llmload:latency_seconds:recent{statistic="mean"}[1d]) >= 1080
            and ignoring (statistic) count_over_time(llmload:latency_seconds:recent{statistic="mean"}[1d] offset 1w) >= 1080
          ) - 1
        for: 1h
        labels:
          severity: warning
        annotations:
          description: '{{ $labels.metric | toUpper }} of {{ $labels.model }} on {{ $labels.target }} (profile {{ $labels.profile }}) was {{ $value | humanizePercentage }} higher in the last 1d than on the same day last week.{{ with printf "llmload:latency_seconds:recent{statistic=''p50'',target=%q,model=%q,profile=%q,metric=%q}" $labels.target $labels.model $labels.profile $labels.metric | query }} The median is now {{ . | first | value | humanizeDuration }}.{{ end }}'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadlatencycreep
          summary: '{{ $labels.metric | toUpper }} of {{ $labels.target }} is higher than last week'
