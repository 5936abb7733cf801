# Written by `llmload rules`. To change it, run that with other flags.
groups:
  - name: llmload-outage
    interval: 15s
    rules:
      - record: llmload:flow_successes:increase90s
        expr: |-
          sum by (target, model, profile, replica) (
            llmload_requests_total{outcome="success"}
              - last_over_time(llmload_requests_total{outcome="success"}[5m] offset 90s) >= 0
            or llmload_requests_total{outcome="success"}
          )
      - record: llmload:successes:increase90s
        expr: sum by (target, replica) (llmload:flow_successes:increase90s)
      - record: llmload:flow_failures:increase3m
        expr: |-
          sum by (target, model, profile, replica, class) (
            (llmload_errors_total unless llmload_errors_total offset 3m)
              and ignoring (class, outcome) llmload_requests_total{outcome="error"} offset 3m
            or llmload_errors_total - last_over_time(llmload_errors_total[5m] offset 3m) >= 0
            or llmload_errors_total
          ) > 0
      - record: llmload:failures:increase3m
        expr: sum by (target, replica, class) (llmload:flow_failures:increase3m{class!="auth"})
      - record: llmload:requests_hanging:sum
        expr: |-
          sum by (target, model, profile, replica) (
            llmload_requests_in_flight and min_over_time(llmload_requests_in_flight[1m]) > 0
            unless on (target, replica) increase(llmload_requests_skipped_total{reason="asleep"}[90s]) > 0
          )
          and on (target, model) sum by (target, model) (llmload:flow_successes:increase90s) == 0
          and on (target, model, profile) (
            sum by (target, model, profile) (increase(llmload_request_duration_seconds_sum[30m]))
            / (sum by (target, model, profile) (increase(llmload_request_duration_seconds_count[30m])) > 0)
          ) < 20
          unless on (target, model, profile) (
            sum by (target, model, profile) (increase(llmload_inter_token_latency_seconds_count[1m])) > 0
          )
          unless on (target) (
            llmload_target_replicas and on (job, instance) (
              changes(llmload_clock_timestamp_seconds[1m]) == 0
              and count_over_time(llmload_clock_timestamp_seconds[1m]) > 1
            )
          )
      - record: llmload:last_success:timestamp
        expr: |-
          (
            0 * (llmload:flow_successes:increase90s > 0) + time() - 90
            or llmload:last_success:timestamp and last_over_time(llmload:flow_successes:increase90s[2m])
            or 0 * llmload:flow_successes:increase90s
          )
          unless (
            llmload:flow_successes:increase90s and on (target) llmload_profile_info
            unless on (target, model) last_over_time(llmload_profile_info[1m])
          )
      - record: llmload:failing_since:timestamp
        expr: |-
          (
            llmload:failing_since:timestamp
            or time() * group by (target, model, profile, replica, class) (
              (
                (llmload_errors_total unless llmload_errors_total offset 90s)
                  and ignoring (class, outcome) llmload_requests_total{outcome="error"} offset 90s
                or llmload_errors_total - last_over_time(llmload_errors_total[5m] offset 90s) >= 0
                or llmload_errors_total
              ) > 0
              or llmload:requests_hanging:sum
            )
          )
          and on (target, model, profile, replica) llmload:last_success:timestamp
          unless on (target, model, profile, replica) llmload:flow_successes:increase90s > 0
          unless on (target, model, profile) (
            llmload:flow_successes:increase90s > 0 unless on (target) llmload_target_replicas > 1
          )
          unless on (target) llmload_target_paused == 1
      - record: llmload:unanswered:sum
        expr: |-
          sum by (target, model, replica, class) (
            (
              llmload:flow_failures:increase3m and on (target, model, profile, replica) (
                llmload:flow_failures:increase3m offset 1m
                or llmload:requests_hanging:sum
                or llmload:failing_since:timestamp < time() - 60
              )
              or label_replace(
                0 * (llmload:failing_since:timestamp{class=~".+"} < time() - 210) + 1,
                "window", "earlier", "", ""
              )
              or llmload:requests_hanging:sum
            )
            and on (target, model, profile, replica) (
              llmload:failing_since:timestamp
                > on (target, model) group_left () max by (target, model) (llmload:last_success:timestamp)
              or llmload:failing_since:timestamp and llmload:flow_failures:increase3m >= 10
            )
          )
          unless on (target, model) llmload:flow_successes:increase90s > 0
      - record: llmload:target_down:bool
        expr: |-
          group by (target) (
            sum by (target) (llmload:unanswered:sum{class!="auth"}) >= 2
            and on (target) (
              llmload:requests_hanging:sum
              or sum by (target) (llmload:failures:increase3m) unless (
                sum by (target) (increase(llmload_schedule_delay_seconds_count[90s]))
                  - sum by (target) (increase(llmload_requests_total{outcome="incomplete"}[90s]))
                or sum by (target) (increase(llmload_schedule_delay_seconds_count[90s]))
              ) > 4 * sum by (target) (llmload:failures:increase3m)
            )
            and on (target) (
              count by (target) (group by (target, model) (
                llmload:failing_since:timestamp{class!="auth"}
                  > on (target) group_left () max by (target) (llmload:last_success:timestamp)
                and on (target, model) llmload:unanswered:sum
              )) >= 2
              or count by (target) (group by (target, model) (llmload:unanswered:sum))
                == count by (target) (group by (target, model) (llmload:last_success:timestamp))
              or llmload:unanswered:sum{class=~"dns|connect|tls"} and on (target, class) llmload:failures:increase3m
            )
            unless (
              count by (target) (group by (target, replica) (llmload:unanswered:sum)) == 1
              and on (target) llmload_target_replicas > 1
              and on (target) (llmload:last_success:timestamp unless on (target, replica) llmload:failing_since:timestamp)
              unless on (target) llmload:failures:increase3m >= 10
            )
          )
          and sum by (target) (llmload:successes:increase90s) == 0
          and on (target) last_over_time(llmload_target_replicas[5m] offset 90s)
          or (
            llmload:target_down:bool
            and on (target) last_over_time(llmload_target_replicas[1h])
            unless sum by (target) (llmload:successes:increase90s) > 0
            unless on (target) (
              llmload:failing_since:timestamp{class="auth"} > time() - 90
              or llmload:flow_failures:increase3m{class="auth"}
                and on (target, model, profile, replica) llmload:failing_since:timestamp{class!="auth"}
                unless on (target) llmload:failures:increase3m
            )
            unless on (target) llmload_target_paused == 1
            unless on (target) (llmload_target_replicas == 0 and on (target) llmload_target_scales_to_zero)
          )
      - record: llmload:key_refused:bool
        expr: |-
          (
            group by (target) (
              sum by (target) (llmload:unanswered:sum{class="auth"}) >= 2
              and on (target) llmload:flow_failures:increase3m{class="auth"}
              and (
                count by (target) (group by (target, model) (
                  llmload:failing_since:timestamp{class="auth"}
                    > on (target) group_left () max by (target) (llmload:last_success:timestamp)
                )) >= 2
                or count by (target) (group by (target, model) (llmload:unanswered:sum))
                  == count by (target) (group by (target, model) (llmload:last_success:timestamp))
              )
            )
            or llmload:key_refused:bool and on (target) last_over_time(llmload_target_replicas[1h])
          )
          unless sum by (target) (llmload:successes:increase90s) > 0
          unless llmload:target_down:bool
          unless on (target) llmload_target_paused == 1
          unless on (target) (llmload_target_replicas == 0 and on (target) llmload_target_scales_to_zero)
      - record: llmload:model_failing:bool
        expr: |-
          (
            group by (target, model) (
              sum by (target, model) (llmload:unanswered:sum{model!=""}) >= 2
              and on (target, model) (
                llmload:requests_hanging:sum
                or sum by (target, model) (llmload:flow_failures:increase3m) unless (
                  sum by (target, model) (increase(llmload_schedule_delay_seconds_count[90s]))
                    - sum by (target, model) (increase(llmload_requests_total{outcome="incomplete"}[90s]))
                  or sum by (target, model) (increase(llmload_schedule_delay_seconds_count[90s]))
                ) > 4 * sum by (target, model) (llmload:flow_failures:increase3m)
              )
              unless (
                count by (target, model) (group by (target, model, replica) (llmload:unanswered:sum)) == 1
                and on (target) llmload_target_replicas > 1
                and on (target, model) (
                  llmload:last_success:timestamp unless on (target, model, replica) llmload:failing_since:timestamp
                )
                unless on (target, model) llmload:flow_failures:increase3m >= 10
              )
            )
            and on (target, model) last_over_time(llmload:last_success:timestamp[5m] offset 90s)
            and on (target) count by (target) (group by (target, model) (llmload:last_success:timestamp)) > 1
            unless on (target) last_over_time(llmload:target_down:bool[3m30s])
            unless on (target) last_over_time(llmload:key_refused:bool[3m30s])
            or llmload:model_failing:bool and on (target, model) llmload:last_success:timestamp
            or (
              llmload:model_failing:bool and on (target) last_over_time(llmload_target_replicas[1h]) > 0
              unless on (target) llmload:last_success:timestamp
            )
          )
          unless on (target, model) llmload:flow_successes:increase90s > 0
          unless (
            llmload:model_failing:bool and on (target) (llmload:target_down:bool or llmload:key_refused:bool)
            unless min by (target, model) (llmload:failing_since:timestamp)
              < on (target) group_left () max by (target) (llmload:last_success:timestamp)
          )
          unless on (target) llmload_target_paused == 1
      - record: llmload:model_down:bool
        expr: |-
          llmload:model_failing:bool and (
            llmload:model_failing:bool and on (target) (
              llmload_requests_total{outcome="success"}
                - last_over_time(llmload_requests_total{outcome="success"}[5m] offset 30s) > 0
            )
            or min by (target, model) (llmload:failing_since:timestamp)
              < on (target) group_left () max by (target) (llmload:last_success:timestamp)
            or min by (target, model) (llmload:failing_since:timestamp{class!="auth"}) < time() - 180
              unless on (target) llmload:failing_since:timestamp > time() - 90
            or llmload:model_down:bool
          )
      - record: llmload:pair:info
        expr: topk by (target) (1, group by (target, backends) (last_over_time(llmload_backends_info[5m])))
        labels:
          via: gateway
      - record: llmload:fully_probed:bool
        expr: |-
          group by (target) (increase(llmload_requests_total{outcome="success"}[10m]) > 0)
          and max by (target) (llmload_target_replicas)
            <= count by (target) (group by (target, replica) (llmload_requests_in_flight))
          unless on (target) llmload_target_paused == 1
          unless on (target) (llmload_target_replicas and on (job, instance) llmload_paused == 1)
      - record: llmload:symptom:bool
        expr: |-
          group by (target) (
            (llmload:failures:increase3m or min_over_time(llmload_requests_in_flight[45s]) > 0)
            unless on (target) (
              llmload_requests_total{outcome="success"}
                - last_over_time(llmload_requests_total{outcome="success"}[5m] offset 1m) > 0
            )
            or llmload_target_replicas == 0
          )
          or 0 * group by (target) (llmload:successes:increase90s > 0)
        labels:
          symptom: down
      - record: llmload:hop:info
        expr: |-
          topk by (target) (1,
            llmload:hop:info{symptom="down"}
              and on (target) ALERTS{alertname=~"LLMLoad(TargetDown|NoReplicas)", model="", alertstate="firing"}
            or on (target) label_replace(llmload:pair:info, "hop", "backends", "", "")
              and on (backends) label_replace(
                llmload:symptom:bool{symptom="down"} == 1, "backends", "$1", "target", "(.+)"
              )
            or on (target) llmload:hop:info{symptom="down"}
              and on (target) ALERTS{alertname=~"LLMLoad(TargetDown|NoReplicas)", model="", alertstate="pending"}
            or on (target) label_replace(llmload:pair:info, "hop", "gateway", "", "")
              and on (backends) label_replace(
                llmload:symptom:bool{symptom="down"} == 0 and on (target) llmload:fully_probed:bool,
                "backends", "$1", "target", "(.+)"
              )
            or on (target) llmload:pair:info
            or on (target) label_replace(
              label_replace(group by (backends) (llmload:pair:info), "target", "$1", "backends", "(.+)"),
              "hop", "backends", "", ""
            )
            or on (target) group by (target) (last_over_time(llmload_target_replicas[1h]))
          )
        labels:
          symptom: down
      - record: llmload:symptom:bool
        expr: |-
          group by (target) (
            (
                sum by (target, model, replica) (
                  (
                    increase(llmload_errors_total{class!="auth"}[10m]) >= llmload_errors_total{class!="auth"}
                    or (llmload_errors_total{class!="auth"} unless llmload_errors_total{class!="auth"} offset 10m)
                    and ignoring (class, outcome) llmload_requests_total{outcome="error"} offset 10m
                    or llmload_errors_total{class!="auth"}
                    and ignoring (class, outcome) min_over_time(llmload_requests_total{outcome="error"}[10m]) == 0
                    or increase(llmload_errors_total{class!="auth"}[10m])
                  )
                ) >= 2
              )
              / sum by (target, model, replica) (increase(llmload_requests_total{outcome!="incomplete"}[10m])) > 0.025
            or sum by (target) (
                (
                  increase(llmload_errors_total{class="stall"}[15m]) >= llmload_errors_total{class="stall"}
                  or (llmload_errors_total{class="stall"} unless llmload_errors_total{class="stall"} offset 15m)
                  and ignoring (class, outcome) llmload_requests_total{outcome="error"} offset 15m
                  or llmload_errors_total{class="stall"}
                  and ignoring (class, outcome) min_over_time(llmload_requests_total{outcome="error"}[15m]) == 0
                  or increase(llmload_errors_total{class="stall"}[15m])
                )
              ) >= 2
            or llmload:symptom:bool{symptom="down"} == 1
            or llmload:model_failing:bool
          )
          or 0 * group by (target) (llmload:fully_probed:bool)
        labels:
          symptom: failing
      - record: llmload:hop:info
        expr: |-
          topk by (target) (1,
            llmload:hop:info{symptom="failing"}
              and on (target) ALERTS{alertname=~"LLMLoad(TargetDown|RequestsFailing|ReplicaDown|ReplicaFailing|StreamsStalling|ModelChanged)", alertstate="firing"}
            or on (target) label_replace(llmload:pair:info, "hop", "backends", "", "")
              and on (backends) label_replace(
                llmload:symptom:bool{symptom="failing"} == 1, "backends", "$1", "target", "(.+)"
              )
            or on (target) llmload:hop:info{symptom="failing"}
              and on (target) ALERTS{alertname=~"LLMLoad(TargetDown|RequestsFailing|ReplicaDown|ReplicaFailing|StreamsStalling|ModelChanged)", alertstate="pending"}
            or on (target) label_replace(llmload:pair:info, "hop", "gateway", "", "")
              and on (backends) label_replace(
                llmload:symptom:bool{symptom="failing"} == 0 and on (target) llmload:fully_probed:bool,
                "backends", "$1", "target", "(.+)"
              )
            or on (target) llmload:pair:info
            or on (target) label_replace(
              label_replace(group by (backends) (llmload:pair:info), "target", "$1", "backends", "(.+)"),
              "hop", "backends", "", ""
            )
            or on (target) group by (target) (last_over_time(llmload_target_replicas[1h]))
          )
        labels:
          symptom: failing
      - alert: LLMLoadTargetDown
        expr: |-
          (
            llmload:target_down:bool
            * on (target) group_left (backends, via, hop) topk by (target) (1, llmload:hop:info{symptom="down"})
            or llmload:model_down:bool
            * on (target) group_left (backends, via, hop) topk by (target) (1, llmload:hop:info{symptom="failing"})
          )
          and on (target) last_over_time(llmload_target_replicas[2m])
          unless on (target) llmload_target_paused == 1
        for: 15s
        labels:
          severity: critical
        annotations:
          description: 'No request {{ with $labels.model }}for {{ . }} {{ end }}to {{ $labels.target }} has succeeded for 90s or more.{{ $of := printf "target=%q" $labels.target }} {{- with $labels.model }}{{ $of = printf "%s,model=%q" $of . }}{{ end }} {{- with printf "topk(1, sum by (class) (llmload:flow_failures:increase3m{%s}))" $of | query }} The commonest failure is {{ . | first | label "class" }}, with {{ . | first | value }} in 3m.{{ else }} {{- with printf "topk(1, llmload:failing_since:timestamp{%s,class!=''''})" $of | query }} The latest requests failed with {{ . | first | label "class" }}.{{ end }}{{ end }}{{ with printf "sum(llmload:requests_hanging:sum{%s})" $of | query }} {{ . | first | value }} are waiting with no output.{{ end }}{{ with printf "max(max_over_time(llmload_server_requests_waiting{target=%q}[5m])) > 8" $labels.target | query }} It is probably overloaded: up to {{ . | first | value }} requests were in its queue.{{ end }}{{ if eq $labels.hop "gateway" }} The fault is in the gateway: its backends, {{ $labels.backends }}, do not show it when probed directly.{{ else if and $labels.hop $labels.via }} The fault is in the backends: {{ $labels.backends }} shows it too when probed directly.{{ else if $labels.hop }} The fault is in the backends: this target probes them without their gateway.{{ else if $labels.via }} Which hop is at fault is not known, since too little is known of {{ $labels.backends }}.{{ end }}{{ with printf "llmload:fallback:ratio > 0.25 and on (target) llmload:pair:info{backends=%q}" $labels.target | query }} A spare is answering on {{ . | first | label "target" }}.{{ end }}{{ with or (printf "llmload_requests_in_flight{target=%q,replica=%q,instance!=\"\"}" $labels.target $labels.replica | query) (printf "llmload_target_replicas{target=%q,instance!=\"\"}" $labels.target | query) }} See http://{{ . | first | label "instance" }}/?target={{ $labels.target | urlquery }}{{ end }}'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadtargetdown
          summary: '{{ with $labels.model }}Model {{ . }} of {{ end }}{{ $labels.target }} is not answering'
  - name: llmload-replicas
    interval: 15s
    rules:
      - alert: LLMLoadNoReplicas
        expr: |-
          (
            max by (target) (llmload_target_replicas) == 0
            unless on (target) llmload_target_scales_to_zero
          )
          * on (target) group_left (backends, via, hop) topk by (target) (1, llmload:hop:info{symptom="down"})
          unless on (target) llmload_target_paused == 1
        for: 90s
        labels:
          severity: critical
        annotations:
          description: 'Discovery has found {{ $value }} replicas of {{ $labels.target }} for 90s or more.{{ if eq $labels.hop "gateway" }} The fault is in the gateway: its backends, {{ $labels.backends }}, do not show it when probed directly.{{ else if and $labels.hop $labels.via }} The fault is in the backends: {{ $labels.backends }} shows it too when probed directly.{{ else if $labels.hop }} The fault is in the backends: this target probes them without their gateway.{{ else if $labels.via }} Which hop is at fault is not known, since too little is known of {{ $labels.backends }}.{{ end }}{{ with or (printf "llmload_requests_in_flight{target=%q,replica=%q,instance!=\"\"}" $labels.target $labels.replica | query) (printf "llmload_target_replicas{target=%q,instance!=\"\"}" $labels.target | query) }} See http://{{ . | first | label "instance" }}/?target={{ $labels.target | urlquery }}{{ end }}'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadnoreplicas
          summary: '{{ $labels.target }} has no replicas'
      - record: llmload:replica_down:bool
        expr: |-
          (
            group by (target, replica) (
              sum by (target, replica) (
                llmload:flow_failures:increase3m{class!="auth", replica!=""}
                unless on (target, model) last_over_time(llmload:model_failing:bool[3m])
              ) >= 2
              or llmload:failing_since:timestamp{class!="auth"} < time() - 210
                and on (target, replica) llmload:failures:increase3m
                and on (target) llmload_target_replicas > 1
                unless on (target, model) llmload:model_failing:bool
            )
            unless on (target, replica) (
              llmload:last_success:timestamp and on (target) llmload_target_replicas > 1
              unless on (target, model, replica) llmload:failing_since:timestamp
            )
            unless on (target) last_over_time(llmload:target_down:bool[3m30s])
            or llmload:replica_down:bool
              and on (target, replica) llmload:failing_since:timestamp
              and on (target) last_over_time(llmload_target_replicas[2m]) > 1
          )
          unless llmload:successes:increase90s > 0
          unless on (target) llmload:target_down:bool
      - alert: LLMLoadReplicaDown
        expr: |-
          llmload:replica_down:bool
          * on (target) group_left (backends, via, hop) topk by (target) (1, llmload:hop:info{symptom="failing"})
          unless on (target) llmload_target_paused == 1
        for: 3m
        labels:
          severity: warning
        annotations:
          description: 'No request to {{ $labels.replica }} of {{ $labels.target }} has succeeded for over 3m.{{ with printf "topk(1, sum by (class) (llmload:failures:increase3m{target=%q,replica=%q}))" $labels.target $labels.replica | query }} The commonest failure is {{ . | first | label "class" }}, with {{ . | first | value }} in 3m.{{ end }}{{ if eq $labels.hop "gateway" }} The fault is in the gateway: its backends, {{ $labels.backends }}, do not show it when probed directly.{{ else if and $labels.hop $labels.via }} The fault is in the backends: {{ $labels.backends }} shows it too when probed directly.{{ else if $labels.hop }} The fault is in the backends: this target probes them without their gateway.{{ else if $labels.via }} Which hop is at fault is not known, since too little is known of {{ $labels.backends }}.{{ end }}{{ with or (printf "llmload_requests_in_flight{target=%q,replica=%q,instance!=\"\"}" $labels.target $labels.replica | query) (printf "llmload_target_replicas{target=%q,instance!=\"\"}" $labels.target | query) }} See http://{{ . | first | label "instance" }}/?target={{ $labels.target | urlquery }}{{ end }}'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadreplicadown
          summary: Replica {{ $labels.replica }} of {{ $labels.target }} is not answering
  - name: llmload-canary
    interval: 30s
    rules:
      - record: llmload:late:bool
        expr: |-
          group by (target) (
            histogram_quantile(0.9,
              sum by (target, job, instance, le) (increase(llmload_schedule_delay_seconds_bucket[2m]))
            ) > 0.02
            or sum by (target, job, instance) (increase(llmload_requests_skipped_total{reason="late"}[2m]))
              > 0.1 * sum by (target, job, instance) (increase(llmload_requests_total[2m]))
            or (llmload_target_replicas and on (job, instance) rate(llmload_frozen_seconds_total[2m]) > 0.1)
          )
          or 0 * group by (target) (llmload_target_replicas)
      - alert: LLMLoadLate
        expr: |-
          sum_over_time(llmload:late:bool[30m]) * 30 >= 300
          and max_over_time(llmload:late:bool[10m]) == 1
          unless on (target) llmload_target_paused == 1
        labels:
          severity: warning
        annotations:
          description: llmload was late for {{ $value | humanizeDuration }} of the last 30m. While it is, {{ $labels.target }} is not blamed for latency.{{ with or (printf "llmload_requests_in_flight{target=%q,replica=%q,instance!=\"\"}" $labels.target $labels.replica | query) (printf "llmload_target_replicas{target=%q,instance!=\"\"}" $labels.target | query) }} See http://{{ . | first | label "instance" }}/?target={{ $labels.target | urlquery }}{{ end }}
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadlate
          summary: llmload is running late for {{ $labels.target }}
      - alert: LLMLoadAbsent
        expr: absent(llmload_target_replicas)
        for: 7m
        labels:
          severity: critical
        annotations:
          description: Prometheus has had no series from llmload for 7m, so no other alert of it can fire.
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadabsent
          summary: llmload is not reporting
      - record: llmload:last_push:timestamp
        expr: |-
          timestamp(llmload_target_pushed) > time() - 120
          or on (pushed_as, instance) 0 * (
            last_over_time(llmload:last_push:timestamp[1d]) > 0
            and on (pushed_as, instance) (
              (
                last_over_time(llmload:last_push:timestamp[1d])
                and on (pushed_as, target) (
                  timestamp(llmload_target_pushed) > time() - 120
                  unless on (pushed_as, instance) last_over_time(llmload_pushing[1h] offset 10m)
                )
              )
              or (
                last_over_time(llmload:last_push:timestamp[1d])
                and on (pushed_as) min_over_time(llmload_pushing{instance=""}[5m]) == 0
              )
              or min_over_time(llmload_pushing[5m]) == 0
            )
          )
          or on (pushed_as, instance) last_over_time(llmload:last_push:timestamp[1d]) > time() - 604800
      - alert: LLMLoadProcessDown
        expr: |-
          (
            up == 0
            or (
              changes(llmload_clock_timestamp_seconds[2m]) == 0
              and count_over_time(llmload_clock_timestamp_seconds[2m]) > 1
            )
          )
          and on (job, instance) last_over_time(llmload_target_replicas[1d])
          or (
            max without (target) (llmload:last_push:timestamp > 0)
            unless on (pushed_as, instance) timestamp(llmload_pushing) > time() - 120
          )
        for: 5m
        labels:
          severity: critical
        annotations:
          description: '{{ with $labels.pushed_as }}Nothing has come from llmload{{ with $labels.instance }} at {{ . }}{{ end }} ({{ . }}) since about {{ $value | humanizeTimestamp }}, {{- else }}Scrapes of llmload{{ with $labels.instance }} at {{ . }}{{ end }} have failed, or given the same old figures, for 5m, {{- end }} so the targets and replicas that only it probes are not watched. {{- if $labels.pushed_as }} If it is gone for good, run llmload retire with its push flags.{{ end }}'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadprocessdown
          summary: llmload{{ with $labels.instance }} at {{ . }}{{ end }} {{ with $labels.pushed_as }}({{ . }}) has stopped pushing{{ else }}cannot be scraped{{ end }}
      - alert: LLMLoadReplicasUnprobed
        expr: |-
          max by (target) (llmload_target_replicas) - (
            count by (target) (group by (target, replica) (llmload_requests_in_flight))
            or 0 * max by (target) (llmload_target_replicas)
          ) > 0
          unless on (target) llmload_target_paused == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          description: For 10m, no llmload process has probed {{ $value | printf "%.0f" }} of the replicas of {{ $labels.target }}.{{ with or (printf "llmload_requests_in_flight{target=%q,replica=%q,instance!=\"\"}" $labels.target $labels.replica | query) (printf "llmload_target_replicas{target=%q,instance!=\"\"}" $labels.target | query) }} See http://{{ . | first | label "instance" }}/?target={{ $labels.target | urlquery }}{{ end }}
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadreplicasunprobed
          summary: Some replicas of {{ $labels.target }} are not probed
      - alert: LLMLoadDiscoveryFailing
        expr: |-
          sum by (target) (increase(llmload_discovery_errors_total[6m])) > 0
          unless on (target) llmload_target_paused == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          description: 'Discovery for {{ $labels.target }} keeps failing: {{ $value | printf "%.0f" }} times in the last 6m. New ones are not probed, and departed ones look down.{{ with or (printf "llmload_requests_in_flight{target=%q,replica=%q,instance!=\"\"}" $labels.target $labels.replica | query) (printf "llmload_target_replicas{target=%q,instance!=\"\"}" $labels.target | query) }} See http://{{ . | first | label "instance" }}/?target={{ $labels.target | urlquery }}{{ end }}'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloaddiscoveryfailing
          summary: The list of replicas or models of {{ $labels.target }} may be out of date
      - alert: LLMLoadSendingNothing
        expr: |-
          (
            (
              sum by (target, profile) (increase(llmload_requests_total[5m])) == 0
              and sum by (target, profile) (avg_over_time(llmload_configured_requests_per_second[5m]))
                * 300 >= 10
              and on (target, profile) llmload_configured_requests_per_second offset 5m
            )
            or (
              sum by (target, profile) (increase(llmload_requests_total[1h])) == 0
              and sum by (target, profile) (avg_over_time(llmload_configured_requests_per_second[1h]))
                * 3600 >= 10
              and on (target, profile) llmload_configured_requests_per_second offset 1h
            )
            or (
              sum by (target, profile) (increase(llmload_requests_total[5m])) == 0
              unless on (target, profile) llmload_configured_requests_per_second
            )
          )
          and sum by (target, profile) (llmload_requests_in_flight) == 0
          unless sum by (target, profile) (increase(llmload_requests_skipped_total{reason="blind"}[1h])) > 0
          unless on (target) (
            increase(llmload_requests_skipped_total{reason="asleep"}[1h]) > 0 and on (target) llmload_target_scales_to_zero
          )
          unless on (target) (llmload_target_replicas and on (job, instance) llmload_paused == 1)
          unless on (target) llmload_target_paused == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          description: No request to {{ $labels.target }} (profile {{ $labels.profile }}) has been sent or has ended for 10m or more, though some were due.{{ with or (printf "llmload_requests_in_flight{target=%q,replica=%q,instance!=\"\"}" $labels.target $labels.replica | query) (printf "llmload_target_replicas{target=%q,instance!=\"\"}" $labels.target | query) }} See http://{{ . | first | label "instance" }}/?target={{ $labels.target | urlquery }}{{ end }}
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadsendingnothing
          summary: llmload is sending nothing to {{ $labels.target }}
      - alert: LLMLoadWentBlind
        expr: |-
          (
            group by (target, what, reason) (
              llmload_blind{reason!="mixed_metrics"}
              and on (target, model, profile, what) last_over_time(llmload_watched[1d])
              unless on (target, model) llmload:model_failing:bool
            )
            or group by (target, model, what, reason) (
              llmload_blind{what="model", reason="gone"} unless on (target, model) llmload_profile_info
            )
          )
          unless on (target) (
            llmload:failures:increase3m and on (target, replica) llmload:successes:increase90s == 0
            unless on (target, replica) sum by (target) (llmload:successes:increase90s) > 0
          )
          unless on (target) llmload_target_paused == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          description: For 10m, {{ if $labels.model }}{{ $labels.target }} has not listed {{ $labels.model }}, which llmload was probing. Unless it was retired on purpose, its users are failing.{{ else }}llmload has been unable to watch {{ $labels.what }} on {{ $labels.target }}, which it could in the last day. The reason is {{ $labels.reason }}.{{ end }}{{ with or (printf "llmload_requests_in_flight{target=%q,replica=%q,instance!=\"\"}" $labels.target $labels.replica | query) (printf "llmload_target_replicas{target=%q,instance!=\"\"}" $labels.target | query) }} See http://{{ . | first | label "instance" }}/?target={{ $labels.target | urlquery }}{{ end }}
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadwentblind
          summary: '{{ if $labels.model }}{{ $labels.target }} no longer lists model {{ $labels.model }}{{ else }}llmload can no longer watch {{ $labels.what }} on {{ $labels.target }}{{ end }}'
      - alert: LLMLoadSkipping
        expr: |-
          sum by (target, profile, reason) (
            increase(llmload_requests_skipped_total{reason=~"max_in_flight|budget|unready"}[5m])
            unless (llmload_requests_skipped_total{reason="max_in_flight"} and on (target) llmload:model_failing:bool)
          )
          / on (target, profile) group_left () (
            sum by (target, profile) (increase(llmload_requests_skipped_total[5m]))
            + sum by (target, profile) (increase(llmload_requests_total[5m]))
          ) > 0.1
          unless on (target) llmload:target_down:bool
          unless on (target) llmload_target_paused == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          description: '{{ $value | humanizePercentage }} of the planned requests to {{ $labels.target }} (profile {{ $labels.profile }}) are skipped for {{ $labels.reason }}. It has been over 10% for 10m.{{ with or (printf "llmload_requests_in_flight{target=%q,replica=%q,instance!=\"\"}" $labels.target $labels.replica | query) (printf "llmload_target_replicas{target=%q,instance!=\"\"}" $labels.target | query) }} See http://{{ . | first | label "instance" }}/?target={{ $labels.target | urlquery }}{{ end }}'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadskipping
          summary: llmload is skipping requests to {{ $labels.target }}
      - alert: LLMLoadBackedOff
        expr: |-
          sum by (target, profile, reason) (
            increase(llmload_requests_skipped_total{reason="backoff"}[5m])
            unless on (target, model) llmload:model_failing:bool
          )
          / on (target, profile) group_left () (
            sum by (target, profile) (increase(llmload_requests_skipped_total[5m]))
            + sum by (target, profile) (increase(llmload_requests_total[5m]))
          ) > 0.5
          unless on (target) llmload:target_down:bool
          unless on (target) llmload_target_paused == 1
        for: 30m
        labels:
          severity: warning
        annotations:
          description: '{{ $value | humanizePercentage }} of the planned requests to {{ $labels.target }} (profile {{ $labels.profile }}) are skipped for {{ $labels.reason }}. It has been over 50% for 30m.{{ with or (printf "llmload_requests_in_flight{target=%q,replica=%q,instance!=\"\"}" $labels.target $labels.replica | query) (printf "llmload_target_replicas{target=%q,instance!=\"\"}" $labels.target | query) }} See http://{{ . | first | label "instance" }}/?target={{ $labels.target | urlquery }}{{ end }}'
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
          (
            llmload:key_refused:bool
            or (
                sum by (target) (
                  (
                    increase(llmload_errors_total{class="auth"}[10m]) >= llmload_errors_total{class="auth"}
                    or (llmload_errors_total{class="auth"} unless llmload_errors_total{class="auth"} offset 10m)
                    and ignoring (class, outcome) llmload_requests_total{outcome="error"} offset 10m
                    or llmload_errors_total{class="auth"}
                    and ignoring (class, outcome) min_over_time(llmload_requests_total{outcome="error"}[10m]) == 0
                    or increase(llmload_errors_total{class="auth"}[10m])
                  )
                  unless on (target, model) (llmload:unanswered:sum{class="auth"} or last_over_time(llmload:model_failing:bool[10m]))
                ) >= 2
              )
              / sum by (target) (increase(llmload_requests_total{outcome!="incomplete"}[10m])) > 0.25
          )
          and on (target) last_over_time(llmload_target_replicas[2m])
          unless on (target) llmload_target_paused == 1
        for: 2m
        labels:
          severity: warning
        annotations:
          description: '{{ $value | humanizePercentage }} of the latest requests to {{ $labels.target }} were refused for its key or its account. They say nothing of the server''s health.{{ with or (printf "llmload_requests_in_flight{target=%q,replica=%q,instance!=\"\"}" $labels.target $labels.replica | query) (printf "llmload_target_replicas{target=%q,instance!=\"\"}" $labels.target | query) }} See http://{{ . | first | label "instance" }}/?target={{ $labels.target | urlquery }}{{ end }}'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadkeyrefused
          summary: '{{ $labels.target }} refuses llmload''s key'
      - alert: LLMLoadRequestsIncomplete
        expr: |-
          (
            sum by (target) (
              sum by (target, profile) (increase(llmload_requests_total{outcome="incomplete"}[10m]))
              unless sum by (target, profile) (increase(llmload_requests_skipped_total{reason="blind"}[1h])) > 0
            ) >= 2
          )
          / sum by (target) (increase(llmload_requests_total[10m])) > 0.1
          unless on (target) (
            llmload_target_scales_to_zero and on (target) (
              min_over_time(llmload_target_replicas[25m]) == 0
              or increase(llmload_requests_skipped_total{reason="asleep"}[10m]) > 0
            )
          )
          unless on (target) llmload_target_paused == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          description: '{{ $value | humanizePercentage }} of the requests to {{ $labels.target }} ended through llmload''s own trouble in the last 10m.{{ with or (printf "llmload_requests_in_flight{target=%q,replica=%q,instance!=\"\"}" $labels.target $labels.replica | query) (printf "llmload_target_replicas{target=%q,instance!=\"\"}" $labels.target | query) }} See http://{{ . | first | label "instance" }}/?target={{ $labels.target | urlquery }}{{ end }}'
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
          unless count by (target) (group by (target, le) (llmload_request_duration_seconds_bucket)) > 1
          unless on (target) llmload_target_paused == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          description: '{{ $value | printf "%.0f" }} requests to {{ $labels.target }} succeeded in the last 10m, but the classic histograms that these rules read are absent, so no latency alert can fire. Try llmload rules --histograms=native.{{ with or (printf "llmload_requests_in_flight{target=%q,replica=%q,instance!=\"\"}" $labels.target $labels.replica | query) (printf "llmload_target_replicas{target=%q,instance!=\"\"}" $labels.target | query) }} See http://{{ . | first | label "instance" }}/?target={{ $labels.target | urlquery }}{{ end }}'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadhistogramsmissing
          summary: Prometheus has no classic histograms for {{ $labels.target }}
  - name: llmload-slo
    interval: 30s
    rules:
      - record: llmload:slo_budget:ratio
        expr: 1 - min by (target, profile, slo) (last_over_time(llmload_slo_objective_ratio[5m]))
      - record: llmload:slo_judged:increase
        expr: |-
          sum by (target, model, profile, slo, replica) (increase(llmload_slo_requests_total[5m]))
          and on (target, model, profile, slo) last_over_time(llmload_slo_objective_ratio[5m])
        labels:
          window: 5m
      - record: llmload:slo_failures:increase
        expr: |-
          sum by (target, model, profile, replica) (
            increase(llmload_requests_total{outcome="error"}[5m])
            or -(increase(llmload_errors_total{class="auth"}[5m]) >= llmload_errors_total{class="auth"} or (llmload_errors_total{class="auth"} unless llmload_errors_total{class="auth"} offset 5m) and ignoring (class, outcome) llmload_requests_total{outcome="error"} offset 5m or llmload_errors_total{class="auth"} and ignoring (class, outcome) min_over_time(llmload_requests_total{outcome="error"}[5m]) == 0 or increase(llmload_errors_total{class="auth"}[5m]))
          )
        labels:
          window: 5m
      - record: llmload:slo_missed:increase
        expr: |-
          clamp_min(
            sum by (target, model, profile, slo, replica) (
              increase(llmload_slo_requests_total{result="missed"}[5m])
            )
            - sum without (window) (llmload:slo_judged:increase{window="5m"})
              * on (target) group_left () (llmload:late:bool == 1 or avg_over_time(llmload:late:bool[5m]))
            - on (target, model, profile, replica) group_left ()
              sum without (window) (llmload:slo_failures:increase{window="5m"}),
            0
          )
          + on (target, model, profile, replica) group_left ()
            sum without (window) (llmload:slo_failures:increase{window="5m"})
          <= sum by (target, model, profile, slo, replica) (
            increase(llmload_slo_requests_total{result="missed"}[5m])
          )
          or sum by (target, model, profile, slo, replica) (
            increase(llmload_slo_requests_total{result="missed"}[5m])
          )
          and ignoring (window) llmload:slo_judged:increase{window="5m"}
          and on (target) llmload:late:bool
        labels:
          window: 5m
      - record: llmload:slo_judged:increase
        expr: |-
          sum by (target, model, profile, slo, replica) (increase(llmload_slo_requests_total[30m]))
          and on (target, model, profile, slo) last_over_time(llmload_slo_objective_ratio[5m])
        labels:
          window: 30m
      - record: llmload:slo_failures:increase
        expr: |-
          sum by (target, model, profile, replica) (
            increase(llmload_requests_total{outcome="error"}[30m])
            or -(increase(llmload_errors_total{class="auth"}[30m]) >= llmload_errors_total{class="auth"} or (llmload_errors_total{class="auth"} unless llmload_errors_total{class="auth"} offset 30m) and ignoring (class, outcome) llmload_requests_total{outcome="error"} offset 30m or llmload_errors_total{class="auth"} and ignoring (class, outcome) min_over_time(llmload_requests_total{outcome="error"}[30m]) == 0 or increase(llmload_errors_total{class="auth"}[30m]))
          )
        labels:
          window: 30m
      - record: llmload:slo_missed:increase
        expr: |-
          clamp_min(
            sum by (target, model, profile, slo, replica) (
              increase(llmload_slo_requests_total{result="missed"}[30m])
            )
            - sum without (window) (llmload:slo_judged:increase{window="30m"})
              * on (target) group_left () (llmload:late:bool == 1 or avg_over_time(llmload:late:bool[30m]))
            - on (target, model, profile, replica) group_left ()
              sum without (window) (llmload:slo_failures:increase{window="30m"}),
            0
          )
          + on (target, model, profile, replica) group_left ()
            sum without (window) (llmload:slo_failures:increase{window="30m"})
          <= sum by (target, model, profile, slo, replica) (
            increase(llmload_slo_requests_total{result="missed"}[30m])
          )
          or sum by (target, model, profile, slo, replica) (
            increase(llmload_slo_requests_total{result="missed"}[30m])
          )
          and ignoring (window) llmload:slo_judged:increase{window="30m"}
          and on (target) llmload:late:bool
        labels:
          window: 30m
      - record: llmload:slo_judged:increase
        expr: |-
          sum by (target, model, profile, slo, replica) (increase(llmload_slo_requests_total[1h]))
          and on (target, model, profile, slo) last_over_time(llmload_slo_objective_ratio[5m])
        labels:
          window: 1h
      - record: llmload:slo_failures:increase
        expr: |-
          sum by (target, model, profile, replica) (
            increase(llmload_requests_total{outcome="error"}[1h])
            or -(increase(llmload_errors_total{class="auth"}[1h]) >= llmload_errors_total{class="auth"} or (llmload_errors_total{class="auth"} unless llmload_errors_total{class="auth"} offset 1h) and ignoring (class, outcome) llmload_requests_total{outcome="error"} offset 1h or llmload_errors_total{class="auth"} and ignoring (class, outcome) min_over_time(llmload_requests_total{outcome="error"}[1h]) == 0 or increase(llmload_errors_total{class="auth"}[1h]))
          )
        labels:
          window: 1h
      - record: llmload:slo_missed:increase
        expr: |-
          clamp_min(
            sum by (target, model, profile, slo, replica) (
              increase(llmload_slo_requests_total{result="missed"}[1h])
            )
            - sum without (window) (llmload:slo_judged:increase{window="1h"})
              * on (target) group_left () (llmload:late:bool == 1 or avg_over_time(llmload:late:bool[1h]))
            - on (target, model, profile, replica) group_left ()
              sum without (window) (llmload:slo_failures:increase{window="1h"}),
            0
          )
          + on (target, model, profile, replica) group_left ()
            sum without (window) (llmload:slo_failures:increase{window="1h"})
          <= sum by (target, model, profile, slo, replica) (
            increase(llmload_slo_requests_total{result="missed"}[1h])
          )
          or sum by (target, model, profile, slo, replica) (
            increase(llmload_slo_requests_total{result="missed"}[1h])
          )
          and ignoring (window) llmload:slo_judged:increase{window="1h"}
          and on (target) llmload:late:bool
        labels:
          window: 1h
      - record: llmload:slo_judged:increase
        expr: |-
          sum by (target, model, profile, slo, replica) (increase(llmload_slo_requests_total[6h]))
          and on (target, model, profile, slo) last_over_time(llmload_slo_objective_ratio[5m])
        labels:
          window: 6h
      - record: llmload:slo_failures:increase
        expr: |-
          sum by (target, model, profile, replica) (
            increase(llmload_requests_total{outcome="error"}[6h])
            or -(increase(llmload_errors_total{class="auth"}[6h]) >= llmload_errors_total{class="auth"} or (llmload_errors_total{class="auth"} unless llmload_errors_total{class="auth"} offset 6h) and ignoring (class, outcome) llmload_requests_total{outcome="error"} offset 6h or llmload_errors_total{class="auth"} and ignoring (class, outcome) min_over_time(llmload_requests_total{outcome="error"}[6h]) == 0 or increase(llmload_errors_total{class="auth"}[6h]))
          )
        labels:
          window: 6h
      - record: llmload:slo_missed:increase
        expr: |-
          clamp_min(
            sum by (target, model, profile, slo, replica) (
              increase(llmload_slo_requests_total{result="missed"}[6h])
            )
            - sum without (window) (llmload:slo_judged:increase{window="6h"})
              * on (target) group_left () (llmload:late:bool == 1 or avg_over_time(llmload:late:bool[6h]))
            - on (target, model, profile, replica) group_left ()
              sum without (window) (llmload:slo_failures:increase{window="6h"}),
            0
          )
          + on (target, model, profile, replica) group_left ()
            sum without (window) (llmload:slo_failures:increase{window="6h"})
          <= sum by (target, model, profile, slo, replica) (
            increase(llmload_slo_requests_total{result="missed"}[6h])
          )
          or sum by (target, model, profile, slo, replica) (
            increase(llmload_slo_requests_total{result="missed"}[6h])
          )
          and ignoring (window) llmload:slo_judged:increase{window="6h"}
          and on (target) llmload:late:bool
        labels:
          window: 6h
      - record: llmload:slo_worst_replica:increase
        expr: |-
          topk by (target, profile, slo, window) (1, sum without (model) (llmload:slo_missed:increase{replica!=""}))
          and on (target) (
            llmload_target_replicas > 1
            or count by (target, profile, slo) (
              sum without (model) (llmload:slo_judged:increase{window="1h", replica!=""}) > 0
            ) > 1
          )
          or topk by (target, model, profile, slo, window) (1, llmload:slo_missed:increase{model!="", replica!=""})
          and on (target, model) count by (target, model, profile, slo) (
            llmload:slo_judged:increase{window="1h", replica!=""} > 0
          ) > 1
      - record: llmload:slo_missed_without_worst_replica:ratio
        expr: |-
          sum without (model, replica) (
            llmload:slo_missed:increase unless ignoring (model) llmload:slo_worst_replica:increase{model=""}
          )
          / sum without (model, replica) (
            llmload:slo_judged:increase > 0 unless ignoring (model) llmload:slo_worst_replica:increase{model=""}
          )
          or sum without (replica) (llmload:slo_missed:increase{model!=""} unless llmload:slo_worst_replica:increase)
            / sum without (replica) (llmload:slo_judged:increase > 0 unless llmload:slo_worst_replica:increase)
          and on (target, profile, slo) count by (target, profile, slo) (
            group by (target, model, profile, slo) (last_over_time(llmload_slo_objective_ratio{model!=""}[5m]))
          ) > 1
      - record: llmload:symptom:bool
        expr: |-
          max by (target) (
            sum by (target, model, profile, slo) (llmload:slo_missed:increase{window="5m"})
            / (sum by (target, model, profile, slo) (llmload:slo_judged:increase{window="5m"}) > 0)
            > bool on (target, profile, slo) group_left ()
            (3 * llmload:slo_budget:ratio < (1 + llmload:slo_budget:ratio) / 2 or llmload:slo_budget:ratio)
          )
        labels:
          symptom: burning_fast
      - record: llmload:hop:info
        expr: |-
          topk by (target) (1,
            llmload:hop:info{symptom="burning_fast"}
              and on (target) ALERTS{alertname=~"LLMLoad(SLOFastBurn)", alertstate="firing"}
            or on (target) label_replace(llmload:pair:info, "hop", "backends", "", "")
              and on (backends) label_replace(
                llmload:symptom:bool{symptom="burning_fast"} == 1, "backends", "$1", "target", "(.+)"
              )
            or on (target) llmload:hop:info{symptom="burning_fast"}
              and on (target) ALERTS{alertname=~"LLMLoad(SLOFastBurn)", alertstate="pending"}
            or on (target) label_replace(llmload:pair:info, "hop", "gateway", "", "")
              and on (backends) label_replace(
                llmload:symptom:bool{symptom="burning_fast"} == 0 and on (target) llmload:fully_probed:bool,
                "backends", "$1", "target", "(.+)"
              )
            or on (target) llmload:pair:info
            or on (target) label_replace(
              label_replace(group by (backends) (llmload:pair:info), "target", "$1", "backends", "(.+)"),
              "hop", "backends", "", ""
            )
            or on (target) group by (target) (last_over_time(llmload_target_replicas[1h]))
          )
        labels:
          symptom: burning_fast
      - record: llmload:slo_burning:ratio
        expr: |-
          (
            llmload:slo_missed_without_worst_replica:ratio{window="1h"} > on (target, profile, slo) group_left () (
              14.4 * llmload:slo_budget:ratio < (1 + llmload:slo_budget:ratio) / 2
              or (1 + llmload:slo_budget:ratio) / 2
            )
            and ignoring (window)
            llmload:slo_missed_without_worst_replica:ratio{window="5m"} > on (target, profile, slo) group_left () (
              14.4 * llmload:slo_budget:ratio < (1 + llmload:slo_budget:ratio) / 2
              or (1 + llmload:slo_budget:ratio) / 2
            )
            or
            llmload:slo_missed_without_worst_replica:ratio{window="6h"} > on (target, profile, slo) group_left () (
              6 * llmload:slo_budget:ratio < (1 + llmload:slo_budget:ratio) / 2
              or (1 + llmload:slo_budget:ratio) / 2
            )
            and ignoring (window)
            llmload:slo_missed_without_worst_replica:ratio{window="30m"} > on (target, profile, slo) group_left () (
              6 * llmload:slo_budget:ratio < (1 + llmload:slo_budget:ratio) / 2
              or (1 + llmload:slo_budget:ratio) / 2
            )
          )
          and (
            sum without (model, replica) (llmload:slo_missed:increase)
            or sum without (replica) (llmload:slo_missed:increase)
          ) >= 10
        labels:
          symptom: burning_fast
      - record: llmload:slo_burning_apart:ratio
        expr: |-
          llmload:slo_burning:ratio{symptom="burning_fast", model!=""}
          and ignoring (symptom)
            llmload:slo_missed_without_worst_replica:ratio{model!=""}
            * ignoring (model) group_left () (count without (model) (llmload:slo_missed_without_worst_replica:ratio{model!=""}) + 2.5)
            > ignoring (model) group_left () 3.5 * sum without (model) (llmload:slo_missed_without_worst_replica:ratio{model!=""})
        labels:
          symptom: burning_fast
      - alert: LLMLoadSLOFastBurn
        expr: |-
          (
            max by (target, model, profile, slo) (llmload:slo_burning_apart:ratio{symptom="burning_fast"})
            or max by (target, profile, slo) (
              llmload:slo_missed_without_worst_replica:ratio{model=""} and on (target, profile, slo, window) (
                llmload:slo_burning:ratio{symptom="burning_fast", model!=""}
                  unless on (target, model, profile, slo) llmload:slo_burning_apart:ratio{symptom="burning_fast"}
                  unless on (target, model) llmload:model_down:bool
                or llmload:slo_burning:ratio{symptom="burning_fast", model=""}
                  unless on (target, profile, slo) llmload:slo_burning_apart:ratio{symptom="burning_fast"}
                  unless on (target) llmload:model_down:bool
              )
            )
          )
          * on (target) group_left (backends, via, hop) topk by (target) (1, llmload:hop:info{symptom="burning_fast"})
          unless on (target) llmload_target_paused == 1
        for: 2m
        labels:
          severity: critical
        annotations:
          description: '{{ $value | humanizePercentage }} of the requests to {{ with $labels.model }}{{ . }} on {{ end }}{{ $labels.target }} (profile {{ $labels.profile }}) missed SLO {{ $labels.slo }} in the last 1h or 6h{{ with printf "llmload:slo_budget:ratio{target=%q,profile=%q,slo=%q}" $labels.target $labels.profile $labels.slo | query }}, where the objective allows {{ . | first | value | humanizePercentage }}{{ end }}. Of several replicas, the worst is not counted.{{ if not $labels.model }}{{ $burning := printf "max by (model) ( llmload:slo_burning:ratio{symptom=''burning_fast'',model!='''',target=%q,profile=%q,slo=%q})" $labels.target $labels.profile $labels.slo }} {{- with printf "topk(3, %s)" $burning | query }} It burns the budget of {{ range $i, $model := sortByLabel "model" . }}{{ if $i }}, {{ end }}{{ label "model" $model }}{{ end }} {{- with printf "count(%s) - 3 > 0" $burning | query }} and {{ . | first | value }} more{{ end }}. {{- end }}{{ end }}{{ with printf "sum(llmload:slo_failures:increase{window=''30m'',target=%[1]q,profile=%[2]q%[4]s%[5]s}) / (sum(llmload:slo_missed:increase{window=''30m'',target=%[1]q,profile=%[2]q,slo=%[3]q%[4]s%[5]s}) > 0)" $labels.target $labels.profile $labels.slo (printf "") (and $labels.model (printf ",model=%q" $labels.model)) | query }}{{ $failed := . | first | value }} Of the misses in the last 30m, {{ if gt $failed 0.999 }}all failed{{ else if lt $failed 0.001 }}all were slow{{ else }}{{ $failed | humanizePercentage }} failed and the rest were slow{{ end }}.{{ end }}{{ with printf "max(max_over_time(llmload_server_requests_waiting{target=%q}[5m])) > 8" $labels.target | query }} It is probably overloaded: up to {{ . | first | value }} requests were in its queue.{{ end }}{{ if eq $labels.hop "gateway" }} The fault is in the gateway: its backends, {{ $labels.backends }}, do not show it when probed directly.{{ else if and $labels.hop $labels.via }} The fault is in the backends: {{ $labels.backends }} shows it too when probed directly.{{ else if $labels.hop }} The fault is in the backends: this target probes them without their gateway.{{ else if $labels.via }} Which hop is at fault is not known, since too little is known of {{ $labels.backends }}.{{ end }}{{ with or (printf "llmload_requests_in_flight{target=%q,replica=%q,instance!=\"\"}" $labels.target $labels.replica | query) (printf "llmload_target_replicas{target=%q,instance!=\"\"}" $labels.target | query) }} See http://{{ . | first | label "instance" }}/?target={{ $labels.target | urlquery }}{{ end }}'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadslofastburn
          summary: '{{ with $labels.model }}{{ . }} on {{ end }}{{ $labels.target }} is missing SLO {{ $labels.slo }}{{ with printf "sum(llmload:slo_failures:increase{window=''30m'',target=%[1]q,profile=%[2]q%[4]s%[5]s}) / (sum(llmload:slo_missed:increase{window=''30m'',target=%[1]q,profile=%[2]q,slo=%[3]q%[4]s%[5]s}) > 0)" $labels.target $labels.profile $labels.slo (printf "") (and $labels.model (printf ",model=%q" $labels.model)) | query }}{{ $failed := . | first | value }}: requests {{ if gt $failed 0.9 }}fail{{ else if lt $failed 0.1 }}are slow{{ else }}fail or are slow{{ end }}{{ end }}'
  - name: llmload-latency
    interval: 1m
    rules:
      - record: llmload:known_profile:info
        expr: |-
          group by (target, model, profile, hash) (
            llmload_profile_info
            or last_over_time(llmload:known_profile:info[1h] offset 20m)
              and on (target) (llmload_target_scales_to_zero unless on (target) llmload_profile_info)
          )
      - record: llmload:steady_profile:info
        expr: |-
          group by (target, model, profile, hash) (llmload_profile_info)
          and on (target, model, profile) count by (target, model, profile) (
            group by (target, model, profile, hash) (last_over_time(llmload_profile_info[8m]))
          ) == 1
          unless on (target) max_over_time(llmload:late:bool[8m]) == 1
          unless on (target, profile) llmload_checks_total{check="prefix_cache"}
      - record: llmload:latency_samples:recent
        expr: |-
          (sum by (target, model, profile) (increase(llmload_time_to_first_token_seconds_count[8m])) >= 20)
          * on (target, model, profile) group_left (hash) llmload:steady_profile:info
        labels:
          metric: ttft
      - record: llmload:latency_seconds:recent
        expr: |-
          (
            sum by (target, model, profile) (increase(llmload_time_to_first_token_seconds_sum[8m]))
            / (sum by (target, model, profile) (increase(llmload_time_to_first_token_seconds_count[8m])) > 0)
          )
          * on (target, model, profile) group_left (hash, metric)
            llmload:latency_samples:recent{metric="ttft"} ^ 0
        labels:
          metric: ttft
          statistic: mean
      - record: llmload:latency_samples:recent
        expr: |-
          (sum by (target, model, profile) (increase(llmload_time_per_output_token_seconds_count[8m])) >= 20)
          * on (target, model, profile) group_left (hash) llmload:steady_profile:info
        labels:
          metric: tpot
      - record: llmload:latency_seconds:recent
        expr: |-
          (
            sum by (target, model, profile) (increase(llmload_time_per_output_token_seconds_sum[8m]))
            / (sum by (target, model, profile) (increase(llmload_time_per_output_token_seconds_count[8m])) > 0)
          )
          * on (target, model, profile) group_left (hash, metric)
            llmload:latency_samples:recent{metric="tpot"} ^ 0
        labels:
          metric: tpot
          statistic: mean
      - record: llmload:latency_seconds:before
        expr: |-
          quantile_over_time(0.5, llmload:latency_seconds:recent[30m] offset 8m)
          and count_over_time(llmload:latency_seconds:recent[30m] offset 8m) >= 15
  - name: llmload-work
    interval: 1m
    rules:
      - record: llmload:work:recent
        expr: |-
          (
            sum by (target, model, profile, hash, measure, replica, batch_up_to, moment) (
              increase(llmload_work_total{moment=~"n|x|y"}[7m])
            )
            and on (target, model, profile, hash, measure, replica)
              sum by (target, model, profile, hash, measure, replica) (increase(llmload_work_total{moment="n"}[7m])) >= 20
            or sum by (target, model, profile, hash, measure, replica, batch_up_to, moment) (
              increase(llmload_work_total{moment=~"n|x|y"}[25m])
            )
          )
          unless on (target) max_over_time(llmload:late:bool[7m]) == 1
          unless on (target, profile) llmload_checks_total{check="prefix_cache"}
          unless on (target, replica) group by (target) (llmload_work_total{moment="n", replica!=""})
      - record: llmload:work_seconds:observed
        expr: |-
          sum by (target, model, profile, hash, measure, replica) (sum without (moment) (llmload:work:recent{moment="y"}))
          / (sum by (target, model, profile, hash, measure, replica) (llmload:work:recent{moment="n"}) >= 3)
      - record: llmload:work_seconds:expected
        expr: |-
          sum by (target, model, profile, hash, measure, replica) (
            (
              sum without (moment) (llmload:work:recent{moment="n"})
                * on (target, model, profile, hash, measure, batch_up_to) group_left ()
                sum without (term) (llmload:work:cost{term="y"} offset 20m)
              + (
                sum without (moment) (llmload:work:recent{moment="x"})
                - sum without (moment) (llmload:work:recent{moment="n"})
                  * on (target, model, profile, hash, measure, batch_up_to) group_left ()
                  sum without (term) (llmload:work:cost{term="x"} offset 20m)
              )
                * on (target, model, profile, hash, measure, batch_up_to) group_left ()
                sum without (term) (llmload:work:cost{term="slope"} offset 20m)
            ) >= sum without (moment) (llmload:work:recent{moment="y"})
            or (
              sum without (moment) (llmload:work:recent{moment="n"})
                * on (target, model, profile, hash, measure, batch_up_to) group_left ()
                sum without (term) (llmload:work:cost{term="y"} offset 20m)
              + (
                sum without (moment) (llmload:work:recent{moment="x"})
                - sum without (moment) (llmload:work:recent{moment="n"})
                  * on (target, model, profile, hash, measure, batch_up_to) group_left ()
                  sum without (term) (llmload:work:cost{term="x"} offset 20m)
              )
                * on (target, model, profile, hash, measure, batch_up_to) group_left ()
                sum without (term) (llmload:work:cost{term="slope"} offset 20m)
              + clamp_min(
                sum without (moment) (llmload:work:recent{moment="x"})
                - sum without (moment) (llmload:work:recent{moment="n"})
                  * on (target, model, profile, hash, measure, batch_up_to) group_left ()
                  sum without (term) (llmload:work:cost{term="x"} offset 20m),
                0
              )
                * on (target, model, profile, hash, measure, batch_up_to) group_left ()
                sum without (term) (llmload:work:cost{term="doubt"} offset 20m)
            ) < sum without (moment) (llmload:work:recent{moment="y"})
            or sum without (moment) (llmload:work:recent{moment="y"})
              and on (target, model, profile, hash, measure, batch_up_to) llmload:work:cost{term="y"} offset 20m
            or 1.25 * (
              clamp_min(
                sum without (moment) (llmload:work:recent{moment="n"})
                  * on (target, model, profile, hash, measure) group_left ()
                  sum without (term) (llmload:work:cost{term="y", batch_up_to="overall"} offset 20m)
                + (
                  sum without (moment) (llmload:work:recent{moment="x"})
                  - sum without (moment) (llmload:work:recent{moment="n"})
                    * on (target, model, profile, hash, measure) group_left ()
                    sum without (term) (llmload:work:cost{term="x", batch_up_to="overall"} offset 20m)
                )
                  * on (target, model, profile, hash, measure) group_left ()
                  sum without (term) (llmload:work:cost{term="slope", batch_up_to="overall"} offset 20m)
                + clamp_min(
                  sum without (moment) (llmload:work:recent{moment="x"})
                  - sum without (moment) (llmload:work:recent{moment="n"})
                    * on (target, model, profile, hash, measure) group_left ()
                    sum without (term) (llmload:work:cost{term="x", batch_up_to="overall"} offset 20m),
                  0
                )
                  * on (target, model, profile, hash, measure) group_left ()
                  sum without (term) (llmload:work:cost{term="doubt", batch_up_to="overall"} offset 20m),
                0
              ) > 0
            ) < sum without (moment) (llmload:work:recent{moment="y"})
            or sum without (moment) (llmload:work:recent{moment="y"})
              and on (target, model, profile, hash, measure)
              sum without (term) (llmload:work:cost{term="y", batch_up_to="overall"} offset 20m)
          )
          / (sum by (target, model, profile, hash, measure, replica) (llmload:work:recent{moment="n"}) >= 3) > 0
      - record: llmload:work:ratio
        expr: llmload:work_seconds:observed / llmload:work_seconds:expected
      - record: llmload:work:usual_ratio
        expr: |-
          (
            max by (target, model, profile, hash, measure, replica) (
              last_over_time(llmload:work:usual_ratio{statistic="mean"}[1d] offset 20m)
            )
              and llmload:work_slowdown:lasting offset 20m
            or avg_over_time(llmload:work:calm_ratio[1d] offset 20m)
              and count_over_time(llmload:work:calm_ratio[1d] offset 20m) >= 30
            or max by (target, model, profile, hash, measure, replica) (
              last_over_time(llmload:work:usual_ratio{statistic="mean"}[1d] offset 20m)
            )
            or llmload:work_seconds:observed * 0 + on (target, model, profile, hash, measure) group_left ()
              max by (target, model, profile, hash, measure) (
                max by (target, model, profile, hash, measure, replica) (
                  last_over_time(llmload:work:usual_ratio{statistic="mean"}[1d] offset 20m)
                )
              )
          )
          and on (target, model, profile, hash, measure, replica) llmload_work_total{moment="n"}
          or max by (target, model, profile, hash, measure) (
            last_over_time(llmload:work:usual_ratio{statistic="mean"}[1h] offset 20m)
          )
          and on (target, model, profile, hash) llmload:known_profile:info
          unless on (target) llmload_profile_info
        labels:
          statistic: mean
      - record: llmload:work:usual_ratio
        expr: |-
          (
            max by (target, model, profile, hash, measure, replica) (
              last_over_time(llmload:work:usual_ratio{statistic="stddev"}[1d] offset 20m)
            )
              and llmload:work_slowdown:lasting offset 20m
            or stddev_over_time(llmload:work:calm_ratio[1d] offset 20m)
              and count_over_time(llmload:work:calm_ratio[1d] offset 20m) >= 30
            or max by (target, model, profile, hash, measure, replica) (
              last_over_time(llmload:work:usual_ratio{statistic="stddev"}[1d] offset 20m)
            )
            or llmload:work_seconds:observed * 0 + on (target, model, profile, hash, measure) group_left ()
              max by (target, model, profile, hash, measure) (
                max by (target, model, profile, hash, measure, replica) (
                  last_over_time(llmload:work:usual_ratio{statistic="stddev"}[1d] offset 20m)
                )
              )
          )
          and on (target, model, profile, hash, measure, replica) llmload_work_total{moment="n"}
          or max by (target, model, profile, hash, measure) (
            last_over_time(llmload:work:usual_ratio{statistic="stddev"}[1h] offset 20m)
          )
          and on (target, model, profile, hash) llmload:known_profile:info
          unless on (target) llmload_profile_info
        labels:
          statistic: stddev
      - record: llmload:work_slowdown:ratio
        expr: llmload:work:ratio / max without (statistic) (llmload:work:usual_ratio{statistic="mean"}) - 1
      - record: llmload:work_slowdown:floor
        expr: |-
          (
            llmload:work:ratio{measure="decode_tpot"} * 0 + 0.07
            or llmload:work:ratio{measure="prefill_ttft_overlap"} * 0 + 0.14
            or llmload:work:ratio{measure="decode_tpot_chunked"} * 0 + 0.154
            or llmload:work:ratio{measure="unknown_tpot"} * 0 + 0.154
            or llmload:work:ratio{measure="prefill_ttft"} * 0 + 0.175
            or llmload:work:ratio{measure="acceptance_tpot"} * 0 + 0.245
            or llmload:work:ratio{measure="unknown_ttft"} * 0 + 0.315
            or llmload:work:ratio{measure="network_ttft"} * 0 + 0.49
          )
          * (
            sqrt(12 / (
              sum without (batch_up_to, moment) (llmload:work:recent{moment="n", measure=~"prefill_ttft|unknown_ttft"}) < 12
            ))
            or llmload:work:ratio * 0 + 1
          )
      - record: llmload:work_slowdown:limit
        expr: |-
          5 * max without (statistic) (llmload:work:usual_ratio{statistic="stddev"})
          / max without (statistic) (llmload:work:usual_ratio{statistic="mean"}) > llmload:work_slowdown:floor
          or llmload:work_slowdown:floor * 1
      - record: llmload:work_slowdown:over_limit
        expr: |-
          llmload:work_slowdown:ratio > llmload:work_slowdown:limit
          unless llmload:work_seconds:observed{measure="network_ttft"} - llmload:work_seconds:expected < 0.02
      - record: llmload:work_slowdown:lasting
        expr: |-
          last_over_time(llmload:work_slowdown:ratio[1h]) * 1
          and last_over_time(llmload:work_slowdown:over_limit[2h])
          and (max_over_time(llmload:work_slowdown:ratio[10m]) or last_over_time(llmload:work_slowdown:ratio[1h]))
            > 0.666667 * last_over_time(llmload:work_slowdown:limit[1h])
          and on (target, model, profile, hash, measure, replica) last_over_time(llmload_work_total{moment="n"}[10m])
      - record: llmload:work:calm_ratio
        expr: llmload:work:ratio unless llmload:work_slowdown:lasting
      - record: llmload:symptom:bool
        expr: |-
          group by (target) (llmload:work_slowdown:lasting)
          or max by (target) (llmload:work_slowdown:ratio > bool llmload:work_slowdown:limit / 2)
        labels:
          symptom: slower
      - record: llmload:hop:info
        expr: |-
          topk by (target) (1,
            llmload:hop:info{symptom="slower"}
              and on (target) ALERTS{alertname=~"LLMLoad(LatencyRegression)", alertstate="firing"}
            or on (target) label_replace(llmload:pair:info, "hop", "backends", "", "")
              and on (backends) label_replace(
                llmload:symptom:bool{symptom="slower"} == 1, "backends", "$1", "target", "(.+)"
              )
            or on (target) llmload:hop:info{symptom="slower"}
              and on (target) ALERTS{alertname=~"LLMLoad(LatencyRegression)", alertstate="pending"}
            or on (target) label_replace(llmload:pair:info, "hop", "gateway", "", "")
              and on (backends) label_replace(
                llmload:symptom:bool{symptom="slower"} == 0 and on (target) llmload:fully_probed:bool,
                "backends", "$1", "target", "(.+)"
              )
            or on (target) llmload:pair:info
            or on (target) label_replace(
              label_replace(group by (backends) (llmload:pair:info), "target", "$1", "backends", "(.+)"),
              "hop", "backends", "", ""
            )
            or on (target) group by (target) (last_over_time(llmload_target_replicas[1h]))
          )
        labels:
          symptom: slower
      - alert: LLMLoadLatencyRegression
        expr: |-
          max without (hash, measure) (
            label_replace(
              label_replace(
                avg by (target, model, profile, hash, measure) (llmload:work_slowdown:lasting) and (
                  count by (target, model, profile, hash, measure) (
                    llmload:work_slowdown:ratio > llmload:work_slowdown:limit / 2 or llmload:work_slowdown:lasting
                  ) >= 0.9 * count by (target, model, profile, hash, measure) (
                    group by (target, model, profile, hash, measure, replica) (llmload_work_total{moment="n"})
                    unless on (target, replica) group by (target) (llmload_work_total{moment="n", replica!=""})
                  )
                )
                or llmload:work_slowdown:lasting unless on (target, model, profile, hash, measure) (
                  count by (target, model, profile, hash, measure) (
                    llmload:work_slowdown:ratio > llmload:work_slowdown:limit / 2 or llmload:work_slowdown:lasting
                  ) >= 0.9 * count by (target, model, profile, hash, measure) (
                    group by (target, model, profile, hash, measure, replica) (llmload_work_total{moment="n"})
                    unless on (target, replica) group by (target) (llmload_work_total{moment="n", replica!=""})
                  )
                ),
                "phase", "$1", "measure", "([a-z]+)_([a-z]+).*"
              ),
              "metric", "$2", "measure", "([a-z]+)_([a-z]+).*"
            )
          )
          * on (target) group_left (backends, via, hop) topk by (target) (1, llmload:hop:info{symptom="slower"})
          unless on (target) llmload_target_paused == 1
        labels:
          severity: warning
        annotations:
          description: '{{ if eq $labels.phase "decode" }}A decode step{{ else if eq $labels.phase "prefill" }}Prefill{{ else if eq $labels.phase "acceptance" }}Fewer drafted tokens are accepted, so a token{{ else if eq $labels.phase "network" }}The way to the engine{{ else }}{{ $labels.metric | toUpper }}{{ end }} of {{ $labels.model }} on {{ with $labels.replica }}{{ . }} of {{ end }}{{ $labels.target }} (profile {{ $labels.profile }}) takes {{ if lt $value 99.0 }}{{ $value | humanizePercentage }}{{ else }}{{ $value | printf "%.0f" }} times{{ end }} longer than {{ if eq $labels.phase "unknown" }}it did. That cannot be set against the server''s load, so other traffic may be the cause.{{ else }}it did at this load.{{ end }}{{ with printf "min(max_over_time(timestamp(llmload:work:calm_ratio{target=%q,model=%q,profile=%q})[6h:2m]) and llmload:work_slowdown:lasting)" $labels.target $labels.model $labels.profile | query }} It last read normal at {{ . | first | value | humanizeTimestamp }}.{{ end }}{{ $all := printf "target=%q" $labels.target }}{{ $own := $all }} {{- with $labels.replica }}{{ $own = printf "%s,replica=%q" $all . }}{{ end }}{{ with printf "topk(1, llmload_server_start_time_seconds{%[1]s} and ( changes(llmload_server_start_time_seconds{%[1]s}[2h]) > 0 or llmload_server_start_time_seconds{%[1]s} > time() - 7200 and on (target) llmload_server_start_time_seconds{%[2]s} offset 2h))" $own $all | query }} {{ or (. | first | label "replica") "The server" }} restarted at {{ . | first | value | humanizeTimestamp }}.{{ end }}{{ range $new := printf "topk(1, llmload_server_start_time_seconds{%s,engine_version!=\"\"})" $own | query }} {{- with printf "topk(1, llmload_server_start_time_seconds{%[1]s,engine_version!=\"\",engine_version!=%[2]q} offset 2h unless llmload_server_start_time_seconds{%[1]s})" $all (label "engine_version" $new) | query }} Its version changed from {{ . | first | label "engine_version" }} to {{ label "engine_version" $new }}.{{ end }}{{ end }}{{ $seen := printf "min by (system_fingerprint) (min_over_time( timestamp(llmload_served_info{%s,system_fingerprint!=\"\"})[2h:1m]))" $all }} {{- with printf "topk(1, %[1]s > scalar(min(%[1]s)) and on (system_fingerprint) llmload_served_info{%[2]s})" $seen $own | query }} Its system_fingerprint changed {{- with printf "bottomk(1, %s)" $seen | query }} from {{ . | first | label "system_fingerprint" }}{{ end }} to {{ . | first | label "system_fingerprint" }} at {{ . | first | value | humanizeTimestamp }}.{{ end }}{{ range $new := printf "topk(1, llmload_replica_info{%[1]s} unless llmload_replica_info{%[1]s} offset 2h)" $own | query }} {{- $gone := printf "last_over_time(llmload_replica_info{%[1]s,instance=%[2]q}[2h]) unless llmload_replica_info{%[1]s}" $all (label "instance" $new) }} {{- range $old := or (printf "topk(1, (%s) and on (replica) llmload_replica_info{%s,replica=%q})" $gone $all (label "replica" $new) | query) (printf "topk(1, %s)" $gone | query) }} {{- range $name, $now := $new.Labels }}{{ $was := label $name $old }} {{- if and (ne $name "replica") (ne $name "__name__") (ne $now $was) }} Its {{ $name }} changed from {{ or $was "nothing" | printf "%.100s" }} to {{ printf "%.100s" $now }}. {{- end }}{{ end }}{{ end }}{{ end }}{{ if eq $labels.hop "gateway" }} The fault is in the gateway: its backends, {{ $labels.backends }}, do not show it when probed directly.{{ else if and $labels.hop $labels.via }} The fault is in the backends: {{ $labels.backends }} shows it too when probed directly.{{ else if $labels.hop }} The fault is in the backends: this target probes them without their gateway.{{ else if $labels.via }} Which hop is at fault is not known, since too little is known of {{ $labels.backends }}.{{ end }}{{ with or (printf "llmload_requests_in_flight{target=%q,replica=%q,instance!=\"\"}" $labels.target $labels.replica | query) (printf "llmload_target_replicas{target=%q,instance!=\"\"}" $labels.target | query) }} See http://{{ . | first | label "instance" }}/?target={{ $labels.target | urlquery }}{{ end }}'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadlatencyregression
          summary: '{{ $labels.metric | toUpper }} of {{ with $labels.replica }}{{ . }} of {{ end }}{{ $labels.target }} has stepped up'
      - alert: LLMLoadBusier
        expr: |-
          max by (target, model, profile) (
            llmload:latency_seconds:recent{statistic="mean"} / llmload:latency_seconds:before{statistic="mean"}
          ) - 1 > 0.07
          and on (target) (
            sum by (target) (max by (target, replica, model, engine) (rate(llmload_server_prompt_tokens_total[8m])))
            + sum by (target) (max by (target, replica, model, engine) (rate(llmload_server_output_tokens_total[8m])))
            - (
              sum by (target) (rate(llmload_prompt_tokens_total[8m]))
              + sum by (target) (rate(llmload_output_tokens_total[8m]))
            )
          ) > 1.4 * clamp_min(
            sum by (target) (
              max by (target, replica, model, engine) (rate(llmload_server_prompt_tokens_total[30m] offset 8m))
            )
            + sum by (target) (
              max by (target, replica, model, engine) (rate(llmload_server_output_tokens_total[30m] offset 8m))
            )
            - (
              sum by (target) (rate(llmload_prompt_tokens_total[30m] offset 8m))
              + sum by (target) (rate(llmload_output_tokens_total[30m] offset 8m))
            ),
            1
          )
          and group by (target, model, profile) (llmload:work_slowdown:ratio{measure=~"decode_tpot.*"})
          unless on (target, model, profile) llmload:work_slowdown:lasting
          unless on (target) llmload_target_paused == 1
        for: 2m
        labels:
          severity: info
        annotations:
          description: Latency of {{ $labels.model }} on {{ $labels.target }} (profile {{ $labels.profile }}) is up {{ $value | humanizePercentage }} on the half hour before. Other traffic has risen by two fifths or more, and the same work takes as long as it did.{{ with or (printf "llmload_requests_in_flight{target=%q,replica=%q,instance!=\"\"}" $labels.target $labels.replica | query) (printf "llmload_target_replicas{target=%q,instance!=\"\"}" $labels.target | query) }} See http://{{ . | first | label "instance" }}/?target={{ $labels.target | urlquery }}{{ end }}
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadbusier
          summary: '{{ $labels.target }} is busier, and no slower'
  - name: llmload-cost
    interval: 1m
    rules:
      - record: llmload:work:learnt
        expr: |-
          sum by (target, model, profile, hash, measure, batch_up_to, moment) (
            label_replace(0.9952 * last_over_time(llmload:work:learnt[1d] offset 20m), "replica", "#past", "", "")
            or increase(llmload_work_total{batch_up_to!="queued"}[20m] offset 10m)
              unless on (target, model, profile, hash, measure, replica)
                last_over_time(llmload:work_slowdown:lasting[30m])
              unless on (target) max_over_time(llmload:late:bool[30m]) == 1
          )
          and on (target, model, profile, hash) llmload:known_profile:info
      - record: llmload:work:mean
        expr: |-
          sum by (target, model, profile, hash, measure, batch_up_to, moment) (llmload:work:learnt)
          / on (target, model, profile, hash, measure, batch_up_to) group_left ()
            (sum by (target, model, profile, hash, measure, batch_up_to) (llmload:work:learnt{moment="n"}) >= 10)
          or label_replace(
            sum by (target, model, profile, hash, measure, moment) (llmload:work:learnt)
            / on (target, model, profile, hash, measure) group_left ()
              (sum by (target, model, profile, hash, measure) (llmload:work:learnt{moment="n"}) >= 10),
            "batch_up_to", "overall", "", ""
          )
      - record: llmload:work:cost
        expr: sum without (moment) (llmload:work:mean{moment="x"})
        labels:
          term: x
      - record: llmload:work:cost
        expr: sum without (moment) (llmload:work:mean{moment="y"})
        labels:
          term: 'y'
      - record: llmload:work:cost
        expr: |-
          clamp_min(
            sum without (moment) (llmload:work:mean{moment="xy"})
            - sum without (moment) (llmload:work:mean{moment="x"}) * sum without (moment) (llmload:work:mean{moment="y"}),
            0
          )
          / (
            clamp_min(
              sum without (moment) (llmload:work:mean{moment="xx"})
              - sum without (moment) (llmload:work:mean{moment="x"}) ^ 2,
              0
            )
            + (
              sum without (moment) (llmload:work:mean{moment="x", batch_up_to="overall"}) * 0.3
              or sum without (moment) (llmload:work:mean{moment="x"}) * 0.05
            ) ^ 2
          )
        labels:
          term: slope
      - record: llmload:work:cost
        expr: |-
          (
            sum without (moment) (llmload:work:mean{moment="x", batch_up_to="overall"}) * 0.3
            or sum without (moment) (llmload:work:mean{moment="x"}) * 0.05
          ) ^ 2
          * sum without (moment) (llmload:work:mean{moment="y"}) / sum without (moment) (llmload:work:mean{moment="x"})
          / (
            clamp_min(
              sum without (moment) (llmload:work:mean{moment="xx"})
              - sum without (moment) (llmload:work:mean{moment="x"}) ^ 2,
              0
            )
            + (
              sum without (moment) (llmload:work:mean{moment="x", batch_up_to="overall"}) * 0.3
              or sum without (moment) (llmload:work:mean{moment="x"}) * 0.05
            ) ^ 2
          )
        labels:
          term: doubt
      - record: llmload:work:old_cost
        expr: |-
          llmload:work:cost offset 7d
          or llmload:work:cost offset 5d
          or llmload:work:cost offset 4d
          or llmload:work:cost offset 3d
          or llmload:work:cost offset 2d
          or llmload:work:cost offset 1d
      - record: llmload:work_drift:ratio
        expr: |-
          sum by (target, model, profile, hash, measure) (
            sum without (moment) (llmload:work:recent{moment="y"})
            and on (target, model, profile, hash, measure, batch_up_to) llmload:work:old_cost
            and on (target, model, profile, hash, measure, replica) llmload:work:calm_ratio
          )
          / (
            sum by (target, model, profile, hash, measure) (
              (
                sum without (moment) (llmload:work:recent{moment="n"})
                  * on (target, model, profile, hash, measure, batch_up_to) group_left ()
                  sum without (term) (llmload:work:old_cost{term="y"})
                + (
                  sum without (moment) (llmload:work:recent{moment="x"})
                  - sum without (moment) (llmload:work:recent{moment="n"})
                    * on (target, model, profile, hash, measure, batch_up_to) group_left ()
                    sum without (term) (llmload:work:old_cost{term="x"})
                )
                  * on (target, model, profile, hash, measure, batch_up_to) group_left ()
                  sum without (term) (llmload:work:old_cost{term="slope"})
                + clamp_min(
                  sum without (moment) (llmload:work:recent{moment="x"})
                  - sum without (moment) (llmload:work:recent{moment="n"})
                    * on (target, model, profile, hash, measure, batch_up_to) group_left ()
                    sum without (term) (llmload:work:old_cost{term="x"}),
                  0
                )
                  * on (target, model, profile, hash, measure, batch_up_to) group_left ()
                  sum without (term) (llmload:work:old_cost{term="doubt"})
              )
              and on (target, model, profile, hash, measure, replica) llmload:work:calm_ratio
            ) > 0
          ) - 1
  - name: llmload-symptoms
    interval: 1m
    rules:
      - record: llmload:replica_latency_seconds:median10m
        expr: |-
          (
            histogram_quantile(0.5,
              sum by (target, model, profile, replica, le) (increase(llmload_time_to_first_token_seconds_bucket{replica!=""}[10m]))
            )
            and sum by (target, model, profile, replica) (increase(llmload_time_to_first_token_seconds_count{replica!=""}[10m])) >= 30
            or avg by (target, model, profile, replica) (quantile_over_time(0.5, llmload_replica_time_to_first_token_seconds{quantile="0.5"}[8m]))
            and sum by (target, model, profile, replica) (increase(llmload_replica_time_to_first_token_seconds_count[10m])) >= 30
          )
          unless on (target, profile) llmload_checks_total{check="prefix_cache"}
        labels:
          metric: ttft
      - record: llmload:replica_latency_seconds:median10m
        expr: |-
          (
            histogram_quantile(0.5,
              sum by (target, model, profile, replica, le) (increase(llmload_time_per_output_token_seconds_bucket{replica!=""}[10m]))
            )
            and sum by (target, model, profile, replica) (increase(llmload_time_per_output_token_seconds_count{replica!=""}[10m])) >= 30
            or avg by (target, model, profile, replica) (quantile_over_time(0.5, llmload_replica_time_per_output_token_seconds{quantile="0.5"}[8m]))
            and sum by (target, model, profile, replica) (increase(llmload_replica_time_per_output_token_seconds_count[10m])) >= 30
          )
          unless on (target, profile) llmload_checks_total{check="prefix_cache"}
        labels:
          metric: tpot
      - record: llmload:symptom:bool
        expr: |-
          max by (target) (
            max by (target, model, profile, metric) (llmload:replica_latency_seconds:median10m)
            / min by (target, model, profile, metric) (llmload:replica_latency_seconds:median10m) - 1
            > bool 0.25
            and count by (target, model, profile, metric) (llmload:replica_latency_seconds:median10m) > 1
          )
        labels:
          symptom: uneven
      - record: llmload:hop:info
        expr: |-
          topk by (target) (1,
            llmload:hop:info{symptom="uneven"}
              and on (target) ALERTS{alertname=~"LLMLoad(ReplicaSlow)", alertstate="firing"}
            or on (target) label_replace(llmload:pair:info, "hop", "backends", "", "")
              and on (backends) label_replace(
                llmload:symptom:bool{symptom="uneven"} == 1, "backends", "$1", "target", "(.+)"
              )
            or on (target) llmload:hop:info{symptom="uneven"}
              and on (target) ALERTS{alertname=~"LLMLoad(ReplicaSlow)", alertstate="pending"}
            or on (target) label_replace(llmload:pair:info, "hop", "gateway", "", "")
              and on (backends) label_replace(
                llmload:symptom:bool{symptom="uneven"} == 0 and on (target) llmload:fully_probed:bool,
                "backends", "$1", "target", "(.+)"
              )
            or on (target) llmload:pair:info
            or on (target) label_replace(
              label_replace(group by (backends) (llmload:pair:info), "target", "$1", "backends", "(.+)"),
              "hop", "backends", "", ""
            )
            or on (target) group by (target) (last_over_time(llmload_target_replicas[1h]))
          )
        labels:
          symptom: uneven
      - alert: LLMLoadReplicaSlow
        expr: |-
          max without (metric) (
            llmload:replica_latency_seconds:median10m / exp(
              (
                sum by (target, model, profile, metric) (ln(llmload:replica_latency_seconds:median10m))
                - on (target, model, profile, metric) group_right () ln(llmload:replica_latency_seconds:median10m)
              )
              / on (target, model, profile, metric) group_left ()
                (count by (target, model, profile, metric) (llmload:replica_latency_seconds:median10m) - 1 > 0)
            ) - 1 > 0.5
            unless on (target, model, profile, replica) (
              max by (target, model, profile, replica) (llmload:work:ratio{measure=~"decode.*|prefill.*"}) < 1.15
              and on (target, replica) (
                sum by (target, replica) (
                  max by (target, replica, model, engine) (rate(llmload_server_prompt_tokens_total[10m]))
                )
                + sum by (target, replica) (
                  max by (target, replica, model, engine) (rate(llmload_server_output_tokens_total[10m]))
                )
                - (
                  sum by (target, replica) (rate(llmload_prompt_tokens_total[10m]))
                  + sum by (target, replica) (rate(llmload_output_tokens_total[10m]))
                )
              ) > on (target) group_left () 1.1 * clamp_min(
                avg by (target) (
                  sum by (target, replica) (
                    max by (target, replica, model, engine) (rate(llmload_server_prompt_tokens_total[10m]))
                  )
                  + sum by (target, replica) (
                    max by (target, replica, model, engine) (rate(llmload_server_output_tokens_total[10m]))
                  )
                  - (
                    sum by (target, replica) (rate(llmload_prompt_tokens_total[10m]))
                    + sum by (target, replica) (rate(llmload_output_tokens_total[10m]))
                  )
                ),
                1
              )
            )
            unless on (target) max_over_time(llmload:late:bool[10m]) == 1
          )
          * on (target) group_left (backends, via, hop) topk by (target) (1, llmload:hop:info{symptom="uneven"})
          unless on (target) llmload_target_paused == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          description: 'The median {{ with printf "topk(1, llmload:replica_latency_seconds:median10m{target=%[1]q,model=%[2]q,profile=%[3]q,replica=%[4]q%[5]s} / on (metric) group_left () exp(avg by (metric) (ln( llmload:replica_latency_seconds:median10m{target=%[1]q,model=%[2]q,profile=%[3]q,replica!=%[4]q%[5]s}))))" $labels.target $labels.model $labels.profile $labels.replica (printf "") | query }}{{ . | first | label "metric" | toUpper }}{{ else }}latency{{ end }} of {{ $labels.replica }} of {{ $labels.target }} (profile {{ $labels.profile }}) was {{ if lt $value 99.0 }}{{ $value | humanizePercentage }}{{ else }}{{ $value | printf "%.0f" }} times{{ end }} above that of the other replicas in the last 10m.{{ if eq $labels.hop "gateway" }} The fault is in the gateway: its backends, {{ $labels.backends }}, do not show it when probed directly.{{ else if and $labels.hop $labels.via }} The fault is in the backends: {{ $labels.backends }} shows it too when probed directly.{{ else if $labels.hop }} The fault is in the backends: this target probes them without their gateway.{{ else if $labels.via }} Which hop is at fault is not known, since too little is known of {{ $labels.backends }}.{{ end }}{{ with or (printf "llmload_requests_in_flight{target=%q,replica=%q,instance!=\"\"}" $labels.target $labels.replica | query) (printf "llmload_target_replicas{target=%q,instance!=\"\"}" $labels.target | query) }} See http://{{ . | first | label "instance" }}/?target={{ $labels.target | urlquery }}{{ end }}'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadreplicaslow
          summary: Replica {{ $labels.replica }} of {{ $labels.target }} is slower than its peers
      - alert: LLMLoadReplicaFailing
        expr: |-
          (
              (
                  sum by (target, replica) (
                    (
                      increase(llmload_errors_total{class!="auth",replica!=""}[10m])
                        >= llmload_errors_total{class!="auth",replica!=""}
                      or (
                        llmload_errors_total{class!="auth",replica!=""}
                        unless llmload_errors_total{class!="auth",replica!=""} offset 10m
                      )
                      and ignoring (class, outcome) llmload_requests_total{outcome="error",replica!=""} offset 10m
                      or llmload_errors_total{class!="auth",replica!=""}
                      and ignoring (class, outcome) min_over_time(llmload_requests_total{outcome="error",replica!=""}[10m]) == 0
                      or increase(llmload_errors_total{class!="auth",replica!=""}[10m])
                    )
                    unless on (target, model) last_over_time(llmload:model_failing:bool[10m])
                  ) >= 5
                )
                / sum by (target, replica) (increase(llmload_requests_total{outcome!="incomplete"}[10m])) > 0.05
                > 3
                * (
                  sum by (target) (
                    (
                      increase(llmload_errors_total{class!="auth",replica!=""}[10m])
                        >= llmload_errors_total{class!="auth",replica!=""}
                      or (
                        llmload_errors_total{class!="auth",replica!=""}
                        unless llmload_errors_total{class!="auth",replica!=""} offset 10m
                      )
                      and ignoring (class, outcome) llmload_requests_total{outcome="error",replica!=""} offset 10m
                      or llmload_errors_total{class!="auth",replica!=""}
                      and ignoring (class, outcome) min_over_time(llmload_requests_total{outcome="error",replica!=""}[10m]) == 0
                      or increase(llmload_errors_total{class!="auth",replica!=""}[10m])
                    )
                  )
                  - on (target) group_right () sum by (target, replica) (
                    (
                      increase(llmload_errors_total{class!="auth"}[10m]) >= llmload_errors_total{class!="auth"}
                      or (llmload_errors_total{class!="auth"} unless llmload_errors_total{class!="auth"} offset 10m)
                      and ignoring (class, outcome) llmload_requests_total{outcome="error"} offset 10m
                      or llmload_errors_total{class!="auth"}
                      and ignoring (class, outcome) min_over_time(llmload_requests_total{outcome="error"}[10m]) == 0
                      or increase(llmload_errors_total{class!="auth"}[10m])
                    )
                  )
                )
                / (
                  sum by (target) (increase(llmload_requests_total{outcome!="incomplete",replica!=""}[10m]))
                  - on (target) group_right () sum by (target, replica) (increase(llmload_requests_total{outcome!="incomplete"}[10m]))
                )
              and on (target, replica) llmload:successes:increase90s > 0
            )
            * on (target) group_left (backends, via, hop) topk by (target) (1, llmload:hop:info{symptom="failing"})
          unless on (target) llmload_target_paused == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          description: '{{ $value | humanizePercentage }} of the requests to {{ $labels.replica }} of {{ $labels.target }} failed in the last 10m, over three times the share on the other replicas.{{ with printf "topk(1, sum by (class) (llmload:failures:increase3m{target=%q,replica=%q}))" $labels.target $labels.replica | query }} The commonest failure is {{ . | first | label "class" }}, with {{ . | first | value }} in 3m.{{ end }}{{ if eq $labels.hop "gateway" }} The fault is in the gateway: its backends, {{ $labels.backends }}, do not show it when probed directly.{{ else if and $labels.hop $labels.via }} The fault is in the backends: {{ $labels.backends }} shows it too when probed directly.{{ else if $labels.hop }} The fault is in the backends: this target probes them without their gateway.{{ else if $labels.via }} Which hop is at fault is not known, since too little is known of {{ $labels.backends }}.{{ end }}{{ with or (printf "llmload_requests_in_flight{target=%q,replica=%q,instance!=\"\"}" $labels.target $labels.replica | query) (printf "llmload_target_replicas{target=%q,instance!=\"\"}" $labels.target | query) }} See http://{{ . | first | label "instance" }}/?target={{ $labels.target | urlquery }}{{ end }}'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadreplicafailing
          summary: Replica {{ $labels.replica }} of {{ $labels.target }} fails more than its peers
      - alert: LLMLoadRequestsFailing
        expr: |-
          (
              (
                  sum by (target, model, profile) (
                    (
                      increase(llmload_errors_total{class!="auth"}[10m]) >= llmload_errors_total{class!="auth"}
                      or (llmload_errors_total{class!="auth"} unless llmload_errors_total{class!="auth"} offset 10m)
                      and ignoring (class, outcome) llmload_requests_total{outcome="error"} offset 10m
                      or llmload_errors_total{class!="auth"}
                      and ignoring (class, outcome) min_over_time(llmload_requests_total{outcome="error"}[10m]) == 0
                      or increase(llmload_errors_total{class!="auth"}[10m])
                    )
                  ) >= 5
                )
                / sum by (target, model, profile) (increase(llmload_requests_total{outcome!="incomplete"}[10m])) > 0.05
              and on (target, model) llmload:flow_failures:increase3m{class!="auth"}
              unless on (target) llmload:target_down:bool
              unless on (target, model) llmload:model_failing:bool
            )
            * on (target) group_left (backends, via, hop) topk by (target) (1, llmload:hop:info{symptom="failing"})
          unless on (target) llmload_target_paused == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          description: '{{ $value | humanizePercentage }} of the requests {{ with $labels.model }}for {{ . }} {{ end }}to {{ $labels.target }} (profile {{ $labels.profile }}) failed in the last 10m.{{ $of := printf "target=%q" $labels.target }} {{- with $labels.model }}{{ $of = printf "%s,model=%q" $of . }}{{ end }} {{- with printf "topk(1, sum by (class) (llmload:flow_failures:increase3m{%s}))" $of | query }} The commonest failure is {{ . | first | label "class" }}, with {{ . | first | value }} in 3m.{{ else }} {{- with printf "topk(1, llmload:failing_since:timestamp{%s,class!=''''})" $of | query }} The latest requests failed with {{ . | first | label "class" }}.{{ end }}{{ end }}{{ if eq $labels.hop "gateway" }} The fault is in the gateway: its backends, {{ $labels.backends }}, do not show it when probed directly.{{ else if and $labels.hop $labels.via }} The fault is in the backends: {{ $labels.backends }} shows it too when probed directly.{{ else if $labels.hop }} The fault is in the backends: this target probes them without their gateway.{{ else if $labels.via }} Which hop is at fault is not known, since too little is known of {{ $labels.backends }}.{{ end }}{{ with or (printf "llmload_requests_in_flight{target=%q,replica=%q,instance!=\"\"}" $labels.target $labels.replica | query) (printf "llmload_target_replicas{target=%q,instance!=\"\"}" $labels.target | query) }} See http://{{ . | first | label "instance" }}/?target={{ $labels.target | urlquery }}{{ end }}'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadrequestsfailing
          summary: Requests {{ with $labels.model }}for {{ . }} {{ end }}to {{ $labels.target }} are failing
      - alert: LLMLoadStreamsStalling
        expr: |-
          (
              sum by (target, replica) (
                  (
                    increase(llmload_errors_total{class="stall"}[15m]) >= llmload_errors_total{class="stall"}
                    or (llmload_errors_total{class="stall"} unless llmload_errors_total{class="stall"} offset 15m)
                    and ignoring (class, outcome) llmload_requests_total{outcome="error"} offset 15m
                    or llmload_errors_total{class="stall"}
                    and ignoring (class, outcome) min_over_time(llmload_requests_total{outcome="error"}[15m]) == 0
                    or increase(llmload_errors_total{class="stall"}[15m])
                  )
                  unless on (target, model) last_over_time(llmload:model_failing:bool[15m])
                ) >= 3
              unless on (target) llmload:target_down:bool
            )
            * on (target) group_left (backends, via, hop) topk by (target) (1, llmload:hop:info{symptom="failing"})
          unless on (target) llmload_target_paused == 1
        for: 1m
        labels:
          severity: warning
        annotations:
          description: '{{ $value | printf "%.0f" }} replies from {{ with $labels.replica }}{{ . }} of {{ end }}{{ $labels.target }} began and then sent nothing until stall_timeout, in the last 15m.{{ if eq $labels.hop "gateway" }} The fault is in the gateway: its backends, {{ $labels.backends }}, do not show it when probed directly.{{ else if and $labels.hop $labels.via }} The fault is in the backends: {{ $labels.backends }} shows it too when probed directly.{{ else if $labels.hop }} The fault is in the backends: this target probes them without their gateway.{{ else if $labels.via }} Which hop is at fault is not known, since too little is known of {{ $labels.backends }}.{{ end }}{{ with or (printf "llmload_requests_in_flight{target=%q,replica=%q,instance!=\"\"}" $labels.target $labels.replica | query) (printf "llmload_target_replicas{target=%q,instance!=\"\"}" $labels.target | query) }} See http://{{ . | first | label "instance" }}/?target={{ $labels.target | urlquery }}{{ end }}'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadstreamsstalling
          summary: Replies from {{ with $labels.replica }}{{ . }} of {{ end }}{{ $labels.target }} stop halfway
      - record: llmload:symptom:bool
        expr: |-
          max by (target) (
            histogram_quantile(0.999,
              sum by (target, model, profile, le) (increase(llmload_inter_token_latency_seconds_bucket[15m]))
            ) > bool 0.5
            and sum by (target, model, profile) (increase(llmload_inter_token_latency_seconds_count[15m])) >= 1000
          )
        labels:
          symptom: stuttering
      - record: llmload:hop:info
        expr: |-
          topk by (target) (1,
            llmload:hop:info{symptom="stuttering"}
              and on (target) ALERTS{alertname=~"LLMLoad(StreamsStuttering)", alertstate="firing"}
            or on (target) label_replace(llmload:pair:info, "hop", "backends", "", "")
              and on (backends) label_replace(
                llmload:symptom:bool{symptom="stuttering"} == 1, "backends", "$1", "target", "(.+)"
              )
            or on (target) llmload:hop:info{symptom="stuttering"}
              and on (target) ALERTS{alertname=~"LLMLoad(StreamsStuttering)", alertstate="pending"}
            or on (target) label_replace(llmload:pair:info, "hop", "gateway", "", "")
              and on (backends) label_replace(
                llmload:symptom:bool{symptom="stuttering"} == 0 and on (target) llmload:fully_probed:bool,
                "backends", "$1", "target", "(.+)"
              )
            or on (target) llmload:pair:info
            or on (target) label_replace(
              label_replace(group by (backends) (llmload:pair:info), "target", "$1", "backends", "(.+)"),
              "hop", "backends", "", ""
            )
            or on (target) group by (target) (last_over_time(llmload_target_replicas[1h]))
          )
        labels:
          symptom: stuttering
      - alert: LLMLoadStreamsStuttering
        expr: |-
          (
            histogram_quantile(0.999,
              sum by (target, model, profile, le) (increase(llmload_inter_token_latency_seconds_bucket[15m]))
            ) > 1
            and sum by (target, model, profile) (increase(llmload_inter_token_latency_seconds_count[15m])) >= 2000
            unless on (target, profile) llmload_checks_total{check="prefix_cache"}
            unless on (target) max_over_time(llmload:late:bool[15m]) == 1
          )
          * on (target) group_left (backends, via, hop) topk by (target) (1, llmload:hop:info{symptom="stuttering"})
          unless on (target) llmload_target_paused == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          description: 'One gap in a thousand between outputs from {{ $labels.target }} (profile {{ $labels.profile }}) was {{ $value | humanizeDuration }} or longer in the last 15m.{{ if eq $labels.hop "gateway" }} The fault is in the gateway: its backends, {{ $labels.backends }}, do not show it when probed directly.{{ else if and $labels.hop $labels.via }} The fault is in the backends: {{ $labels.backends }} shows it too when probed directly.{{ else if $labels.hop }} The fault is in the backends: this target probes them without their gateway.{{ else if $labels.via }} Which hop is at fault is not known, since too little is known of {{ $labels.backends }}.{{ end }}{{ with or (printf "llmload_requests_in_flight{target=%q,replica=%q,instance!=\"\"}" $labels.target $labels.replica | query) (printf "llmload_target_replicas{target=%q,instance!=\"\"}" $labels.target | query) }} See http://{{ . | first | label "instance" }}/?target={{ $labels.target | urlquery }}{{ end }}'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadstreamsstuttering
          summary: Replies from {{ $labels.target }} pause halfway
      - record: llmload:fallback:ratio
        expr: |-
          sum by (target, model) (
            llmload_remarks_total{reason="fallback"}
              - last_over_time(llmload_remarks_total{reason="fallback"}[5m] offset 2m) >= 0
            or llmload_remarks_total{reason="fallback"}
          ) / (sum by (target, model) (
            last_over_time(llmload_requests_total{outcome="success"}[2m])
              - last_over_time(llmload_requests_total{outcome="success"}[5m] offset 2m) >= 0
            or last_over_time(llmload_requests_total{outcome="success"}[2m])
          ) >= 10)
          or sum by (target, model) (
            llmload_remarks_total{reason="fallback"}
              - last_over_time(llmload_remarks_total{reason="fallback"}[5m] offset 10m) >= 0
            or llmload_remarks_total{reason="fallback"}
          ) / (sum by (target, model) (
            last_over_time(llmload_requests_total{outcome="success"}[10m])
              - last_over_time(llmload_requests_total{outcome="success"}[5m] offset 10m) >= 0
            or last_over_time(llmload_requests_total{outcome="success"}[10m])
          ) >= 5)
          or sum by (target, model) (
            llmload_remarks_total{reason="fallback"}
              - last_over_time(llmload_remarks_total{reason="fallback"}[5m] offset 1h) >= 0
            or llmload_remarks_total{reason="fallback"}
          ) / (sum by (target, model) (
            last_over_time(llmload_requests_total{outcome="success"}[1h])
              - last_over_time(llmload_requests_total{outcome="success"}[5m] offset 1h) >= 0
            or last_over_time(llmload_requests_total{outcome="success"}[1h])
          ) >= 4)
      - record: llmload:fingerprint:approved
        expr: |-
          (
            max by (target, model, profile, hash, prompt_index) (last_over_time(llmload:fingerprint:approved[1d]))
            or max by (target, model, profile, hash, prompt_index) (llmload_fingerprint_reference)
          )
          and on (target, model, profile, hash) llmload:known_profile:info
      - record: llmload:fingerprint:relearnt
        expr: |-
          quantile by (target, model, profile, hash) (0.5, abs(
            llmload_fingerprint_reference
            - on (target, model, profile, hash, prompt_index) group_left () llmload:fingerprint:approved
          ))
          > on (target, model, profile, hash) max by (target, model, profile, hash) (llmload_fingerprint_limit)
      - record: llmload:fingerprint:changed_ratio
        expr: |-
          avg by (target, model, profile, hash, replica) (
            abs(
              llmload_fingerprint_latest
              - on (target, model, profile, hash, prompt_index) group_left () llmload:fingerprint:approved
            )
            > bool on (target, model, profile, hash) group_left ()
            max by (target, model, profile, hash) (llmload_fingerprint_limit)
          )
          and count by (target, model, profile, hash, replica) (llmload_fingerprint_latest) >= 4
          and on (target, model, profile, hash) last_over_time(llmload:fingerprint:relearnt[1h])
          or (
            sum by (target, model, profile, replica) (
              increase(llmload_checks_total{check="fingerprint", result="fail"}[2m])
            ) / (sum by (target, model, profile, replica) (
              increase(llmload_checks_total{check="fingerprint", result!="inconclusive"}[2m])
            ) >= 10)
            unless on (target, model, profile) count by (target, model, profile) (
              group by (target, model, profile, hash) (last_over_time(llmload_profile_info[2m]))
            ) > 1
            or sum by (target, model, profile, replica) (
              increase(llmload_checks_total{check="fingerprint", result="fail"}[10m])
            ) / (sum by (target, model, profile, replica) (
              increase(llmload_checks_total{check="fingerprint", result!="inconclusive"}[10m])
            ) >= 10)
            unless on (target, model, profile) count by (target, model, profile) (
              group by (target, model, profile, hash) (last_over_time(llmload_profile_info[10m]))
            ) > 1
            or sum by (target, model, profile, replica) (
              increase(llmload_checks_total{check="fingerprint", result="fail"}[1h])
            ) / (sum by (target, model, profile, replica) (
              increase(llmload_checks_total{check="fingerprint", result!="inconclusive"}[1h])
            ) >= 10)
            unless on (target, model, profile) count by (target, model, profile) (
              group by (target, model, profile, hash) (last_over_time(llmload_profile_info[1h]))
            ) > 1
          )
          * on (target, model, profile) group_left (hash)
            topk by (target, model, profile) (1, group by (target, model, profile, hash) (llmload_profile_info))
          unless on (target, model, profile, hash) last_over_time(llmload:fingerprint:relearnt[1h])
          or max by (target, model, profile, hash, replica) (last_over_time(llmload:fingerprint:changed_ratio[1d]))
          and on (target, model, profile, replica) last_over_time(llmload_checks_total{check="fingerprint"}[10m])
          and on (target, model, profile, hash) (
            llmload_profile_info
            or last_over_time(llmload_profile_info[10m]) unless on (target, model, profile) llmload_profile_info
          )
      - alert: LLMLoadModelChanged
        expr: |-
          (
            max without (hash) (llmload:fingerprint:changed_ratio) > 0.5
            unless (
              sum by (target, model, profile, replica) (increase(llmload_remarks_total{reason="fallback"}[1h]))
              > 0.5 * sum by (target, model, profile, replica) (
                increase(llmload_checks_total{check="fingerprint", result="fail"}[1h])
              )
              and on (target, model) llmload_remarks_total{reason="fallback"} > 0
            )
            or label_replace(llmload:fallback:ratio > 0.5, "reason", "fallback", "", "")
              * on (target) group_left (backends, via, hop) topk by (target) (1, llmload:hop:info{symptom="failing"})
          )
          unless on (target) llmload_target_paused == 1
        for: 1m
        labels:
          severity: warning
        annotations:
          description: '{{ $value | humanizePercentage }} of the latest {{ if $labels.reason }}replies for {{ $labels.model }} on {{ $labels.target }} came from another model: a spare is answering in its place.{{ else }}fingerprints of {{ $labels.model }} on {{ with $labels.replica }}{{ . }} of {{ end }}{{ $labels.target }} (profile {{ $labels.profile }}) differ from the reference by more than noise.{{ end }}{{ $all := printf "target=%q" $labels.target }}{{ $own := $all }} {{- with $labels.replica }}{{ $own = printf "%s,replica=%q" $all . }}{{ end }}{{ with printf "topk(1, llmload_server_start_time_seconds{%[1]s} and ( changes(llmload_server_start_time_seconds{%[1]s}[2h]) > 0 or llmload_server_start_time_seconds{%[1]s} > time() - 7200 and on (target) llmload_server_start_time_seconds{%[2]s} offset 2h))" $own $all | query }} {{ or (. | first | label "replica") "The server" }} restarted at {{ . | first | value | humanizeTimestamp }}.{{ end }}{{ range $new := printf "topk(1, llmload_server_start_time_seconds{%s,engine_version!=\"\"})" $own | query }} {{- with printf "topk(1, llmload_server_start_time_seconds{%[1]s,engine_version!=\"\",engine_version!=%[2]q} offset 2h unless llmload_server_start_time_seconds{%[1]s})" $all (label "engine_version" $new) | query }} Its version changed from {{ . | first | label "engine_version" }} to {{ label "engine_version" $new }}.{{ end }}{{ end }}{{ $seen := printf "min by (system_fingerprint) (min_over_time( timestamp(llmload_served_info{%s,system_fingerprint!=\"\"})[2h:1m]))" $all }} {{- with printf "topk(1, %[1]s > scalar(min(%[1]s)) and on (system_fingerprint) llmload_served_info{%[2]s})" $seen $own | query }} Its system_fingerprint changed {{- with printf "bottomk(1, %s)" $seen | query }} from {{ . | first | label "system_fingerprint" }}{{ end }} to {{ . | first | label "system_fingerprint" }} at {{ . | first | value | humanizeTimestamp }}.{{ end }}{{ range $new := printf "topk(1, llmload_replica_info{%[1]s} unless llmload_replica_info{%[1]s} offset 2h)" $own | query }} {{- $gone := printf "last_over_time(llmload_replica_info{%[1]s,instance=%[2]q}[2h]) unless llmload_replica_info{%[1]s}" $all (label "instance" $new) }} {{- range $old := or (printf "topk(1, (%s) and on (replica) llmload_replica_info{%s,replica=%q})" $gone $all (label "replica" $new) | query) (printf "topk(1, %s)" $gone | query) }} {{- range $name, $now := $new.Labels }}{{ $was := label $name $old }} {{- if and (ne $name "replica") (ne $name "__name__") (ne $now $was) }} Its {{ $name }} changed from {{ or $was "nothing" | printf "%.100s" }} to {{ printf "%.100s" $now }}. {{- end }}{{ end }}{{ end }}{{ end }}{{ if eq $labels.hop "gateway" }} The fault is in the gateway: its backends, {{ $labels.backends }}, do not show it when probed directly.{{ else if and $labels.hop $labels.via }} The fault is in the backends: {{ $labels.backends }} shows it too when probed directly.{{ else if $labels.hop }} The fault is in the backends: this target probes them without their gateway.{{ else if $labels.via }} Which hop is at fault is not known, since too little is known of {{ $labels.backends }}.{{ end }}{{ with or (printf "llmload_requests_in_flight{target=%q,replica=%q,instance!=\"\"}" $labels.target $labels.replica | query) (printf "llmload_target_replicas{target=%q,instance!=\"\"}" $labels.target | query) }} See http://{{ . | first | label "instance" }}/?target={{ $labels.target | urlquery }}{{ end }}'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadmodelchanged
          summary: '{{ if $labels.reason }}A spare is answering for {{ $labels.model }} on {{ $labels.target }}{{ else }}{{ with $labels.replica }}{{ . }} of {{ end }}{{ $labels.target }} serves a changed model{{ end }}'
      - alert: LLMLoadChecksFailing
        expr: |-
          (
            (sum by (target, model, profile, replica, check) (increase(llmload_checks_total{result="fail"}[15m])) >= 10)
            / sum by (target, model, profile, replica, check) (
              increase(llmload_checks_total{result!="inconclusive", check!~"fingerprint|prefix_cache"}[15m])
            ) > 0.2
            or (sum by (target, model, profile, replica, check) (increase(llmload_checks_total{result="fail"}[1h])) >= 10)
            / sum by (target, model, profile, replica, check) (
              increase(llmload_checks_total{result!="inconclusive", check!~"fingerprint|prefix_cache"}[1h])
            ) > 0.2
            and sum by (target, model, profile, replica, check) (increase(llmload_checks_total{result="fail"}[15m])) > 0
            or (
              sum by (target, model, profile, replica, check) (
                increase(llmload_checks_total{check="adapter_applied", result="fail"}[1h])
              ) >= 2
            ) / sum by (target, model, profile, replica, check) (
              increase(llmload_checks_total{check="adapter_applied", result!="inconclusive"}[1h])
            ) > 0.2
            or (
              (sum by (target, model, check) (increase(llmload_checks_total{check="prefix_cache", result="fail"}[15m]))
              >= 4)
              / sum by (target, model, check) (
                increase(llmload_checks_total{check="prefix_cache", result!="inconclusive"}[15m])
              ) > 0.2
              or (sum by (target, model, check) (increase(llmload_checks_total{check="prefix_cache", result="fail"}[1h]))
              >= 4)
              / sum by (target, model, check) (
                increase(llmload_checks_total{check="prefix_cache", result!="inconclusive"}[1h])
              ) > 0.2
            ) unless (
              sum by (target, model, check) (increase(llmload_checks_total{check="prefix_cache", result="pass"}[15m]))
              >= 4
              unless sum by (target, model, check) (
                increase(llmload_checks_total{check="prefix_cache", result="fail"}[15m])
              ) > 0
            )
          )
          unless on (target) llmload_target_paused == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          description: '{{ $value | humanizePercentage }} of the {{ if eq $labels.check "prefix_cache" }}latest warm turns of {{ $labels.model }} on {{ $labels.target }} failed check prefix_cache: the prefix cache is lost, and long prompts are read afresh.{{ else if eq $labels.check "adapter_applied" }}latest fingerprints of {{ $labels.model }} on {{ with $labels.replica }}{{ . }} of {{ end }}{{ $labels.target }} failed check adapter_applied: it answers exactly as its parent does.{{ else }}latest answers of {{ $labels.model }} on {{ with $labels.replica }}{{ . }} of {{ end }}{{ $labels.target }} (profile {{ $labels.profile }}) failed check {{ $labels.check }}.{{ end }}{{ with or (printf "llmload_requests_in_flight{target=%q,replica=%q,instance!=\"\"}" $labels.target $labels.replica | query) (printf "llmload_target_replicas{target=%q,instance!=\"\"}" $labels.target | query) }} See http://{{ . | first | label "instance" }}/?target={{ $labels.target | urlquery }}{{ end }}'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadchecksfailing
          summary: '{{ if eq $labels.check "prefix_cache" }}The prefix cache of {{ $labels.target }} is lost{{ else if eq $labels.check "adapter_applied" }}{{ with $labels.replica }}{{ . }} of {{ end }}{{ $labels.target }} does not apply adapter {{ $labels.model }}{{ else }}{{ with $labels.replica }}{{ . }} of {{ end }}{{ $labels.target }} is giving wrong answers{{ end }}'
      - alert: LLMLoadChecksInconclusive
        expr: |-
          (
            sum by (target, model, profile, replica, check) (increase(llmload_checks_total{result="inconclusive"}[15m]))
            and sum by (target, model, profile, replica, check) (increase(llmload_checks_total{result="inconclusive"}[1h]))
            >= 10
          )
          / sum by (target, model, profile, replica, check) (
            increase(llmload_checks_total{check!~"fingerprint|prefix_cache"}[15m])
          ) > 0.5
          unless on (target) llmload_target_paused == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          description: '{{ $value | humanizePercentage }} of the answers of {{ $labels.model }} on {{ with $labels.replica }}{{ . }} of {{ end }}{{ $labels.target }} (profile {{ $labels.profile }}) reached the token cap before they could be judged by check {{ $labels.check }} in the last 15m.{{ with or (printf "llmload_requests_in_flight{target=%q,replica=%q,instance!=\"\"}" $labels.target $labels.replica | query) (printf "llmload_target_replicas{target=%q,instance!=\"\"}" $labels.target | query) }} See http://{{ . | first | label "instance" }}/?target={{ $labels.target | urlquery }}{{ end }}'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadchecksinconclusive
          summary: '{{ with $labels.replica }}{{ . }} of {{ end }}{{ $labels.target }} is giving answers that cannot be judged'
  - name: llmload-server
    interval: 1m
    rules:
      - alert: LLMLoadQueueFull
        expr: |-
          max by (target, replica, model, engine) (quantile_over_time(0.5, llmload_server_requests_waiting[5m]))
          > 8
          unless on (target) llmload_target_paused == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          description: '{{ $value | printf "%.0f" }} requests or more were waiting on {{ with $labels.replica }}{{ . }} of {{ end }}{{ $labels.target }} for half of the last 5m.{{ with or (printf "llmload_requests_in_flight{target=%q,replica=%q,instance!=\"\"}" $labels.target $labels.replica | query) (printf "llmload_target_replicas{target=%q,instance!=\"\"}" $labels.target | query) }} See http://{{ . | first | label "instance" }}/?target={{ $labels.target | urlquery }}{{ end }}'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadqueuefull
          summary: Requests are queueing on {{ with $labels.replica }}{{ . }} of {{ end }}{{ $labels.target }}
      - alert: LLMLoadKVCacheFull
        expr: |-
          max by (target, replica, model, engine) (quantile_over_time(0.5, llmload_server_kv_cache_usage_ratio[5m]))
          > 0.95
          unless on (target) llmload_target_paused == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          description: The KV cache of {{ with $labels.replica }}{{ . }} of {{ end }}{{ $labels.target }} was {{ $value | humanizePercentage }} full or more for half of the last 5m.{{ with or (printf "llmload_requests_in_flight{target=%q,replica=%q,instance!=\"\"}" $labels.target $labels.replica | query) (printf "llmload_target_replicas{target=%q,instance!=\"\"}" $labels.target | query) }} See http://{{ . | first | label "instance" }}/?target={{ $labels.target | urlquery }}{{ end }}
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadkvcachefull
          summary: The KV cache of {{ with $labels.replica }}{{ . }} of {{ end }}{{ $labels.target }} is full
      - alert: LLMLoadPrefixCacheFlattering
        expr: |-
          (
            sum by (target, profile) (increase(llmload_cached_prompt_tokens_total[15m]))
            / ((
              sum by (target, profile) (increase(llmload_prompt_tokens_total[15m]))
              unless on (target, profile) llmload_checks_total{check=~"fingerprint|known_answer|prefix_cache"}
            ) > 0)
            or on (target) (
              sum by (target) (
                max by (target, replica, model, engine) (increase(llmload_server_prefix_cache_hits_total[15m]))
              )
              - clamp_min(
                sum by (target) (
                  max by (target, replica, model, engine) (increase(llmload_server_prefix_cache_queries_total[15m]))
                )
                - sum by (target) (
                  sum by (target, profile) (increase(llmload_prompt_tokens_total[15m]))
                  unless on (target, profile) llmload_checks_total{check=~"fingerprint|known_answer|prefix_cache"}
                ),
                0
              )
            )
            / (sum by (target) (
              sum by (target, profile) (increase(llmload_prompt_tokens_total[15m]))
              unless on (target, profile) llmload_checks_total{check=~"fingerprint|known_answer|prefix_cache"}
            ) > 0)
          ) > 0.5
          unless on (target) llmload_target_paused == 1
        for: 15m
        labels:
          severity: info
        annotations:
          description: '{{ $value | humanizePercentage }} of the prompt tokens sent to {{ $labels.target }}{{ with $labels.profile }} (profile {{ . }}){{ end }} came from its prefix cache in the last 15m, so TTFT leaves out most of the prefill.{{ with or (printf "llmload_requests_in_flight{target=%q,replica=%q,instance!=\"\"}" $labels.target $labels.replica | query) (printf "llmload_target_replicas{target=%q,instance!=\"\"}" $labels.target | query) }} See http://{{ . | first | label "instance" }}/?target={{ $labels.target | urlquery }}{{ end }}'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadprefixcacheflattering
          summary: The prefix cache of {{ $labels.target }} is flattering the canary
      - alert: LLMLoadServerMetricsDown
        expr: |-
          max by (target, replica) (llmload_server_up) == 0
          unless on (target, replica) (
            llmload:failures:increase3m and on (target, replica) llmload:successes:increase90s == 0
            unless on (target, replica) sum by (target) (llmload:successes:increase90s) > 0
          )
          unless on (target) llmload_target_paused == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          description: Scrapes of {{ with $labels.replica }}{{ . }} of {{ end }}{{ $labels.target }} have failed for 15m although its requests do not, so its queue and cache are not watched.{{ with or (printf "llmload_requests_in_flight{target=%q,replica=%q,instance!=\"\"}" $labels.target $labels.replica | query) (printf "llmload_target_replicas{target=%q,instance!=\"\"}" $labels.target | query) }} See http://{{ . | first | label "instance" }}/?target={{ $labels.target | urlquery }}{{ end }}
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadservermetricsdown
          summary: The metrics of {{ with $labels.replica }}{{ . }} of {{ end }}{{ $labels.target }} cannot be read
      - alert: LLMLoadServerMetricsMixed
        expr: |-
          max by (target, replica) (llmload_server_mixed_replicas) == 1
          and on (target, replica) avg_over_time(llmload_server_mixed_replicas[1d]) < 0.5
          unless on (target) llmload_target_paused == 1
        for: 15m
        labels:
          severity: info
        annotations:
          description: For 15m, scrapes of {{ with $labels.replica }}{{ . }} of {{ end }}{{ $labels.target }} have landed on different replicas, so its figures are withheld.{{ with or (printf "llmload_requests_in_flight{target=%q,replica=%q,instance!=\"\"}" $labels.target $labels.replica | query) (printf "llmload_target_replicas{target=%q,instance!=\"\"}" $labels.target | query) }} See http://{{ . | first | label "instance" }}/?target={{ $labels.target | urlquery }}{{ end }}
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadservermetricsmixed
          summary: The metrics of {{ with $labels.replica }}{{ . }} of {{ end }}{{ $labels.target }} come from several replicas
  - name: llmload-quality
    interval: 2m
    rules:
      - record: llmload:checks:increase30m
        expr: |-
          sum by (target, model, profile, replica, check, result) (
            increase(llmload_checks_total{result!="inconclusive", check!~"fingerprint|prefix_cache"}[30m])
          )
          * on (target, model, profile) group_left (hash) (
            llmload:steady_profile:info and on (target, model, profile, hash) llmload_profile_info offset 30m
          )
      - record: llmload:checks:increase30m_by_target
        expr: sum without (replica) (llmload:checks:increase30m)
      - record: llmload:checks:usual
        expr: |-
          (
            max by (target, model, profile, hash, check, result) (
              last_over_time(llmload:checks:usual{window="30m"}[1d] offset 20m)
            )
              and on (target, model, profile, hash, check) last_over_time(llmload:checks:risen[3d7h] offset 20m)
            or sum by (target, model, profile, hash, check, result) (
              sum_over_time(llmload:checks:increase30m_by_target[3d] offset 1h)
            ) / 15
          )
          and on (target, model, profile, hash) llmload:known_profile:info
        labels:
          window: 30m
      - record: llmload:checks:usual
        expr: |-
          (
            max by (target, model, profile, hash, check, result) (
              last_over_time(llmload:checks:usual{window="6h"}[1d] offset 20m)
            )
              and on (target, model, profile, hash, check) last_over_time(llmload:checks:risen[3d7h] offset 20m)
            or sum by (target, model, profile, hash, check, result) (
              sum_over_time(llmload:checks:increase30m_by_target[3d] offset 7h)
            ) / 15
          )
          and on (target, model, profile, hash) llmload:known_profile:info
        labels:
          window: 6h
      - record: llmload:checks:risen
        expr: |-
          (
              (sum by (target, model, profile, hash, check) (llmload:checks:increase30m_by_target{result="fail"}))
              / (sum by (target, model, profile, hash, check) (llmload:checks:increase30m_by_target{result!=""}))
              > 1.5 * (
                (sum by (target, model, profile, hash, check) (llmload:checks:usual{window="30m", result="fail"}))
                / (sum by (target, model, profile, hash, check) (llmload:checks:usual{window="30m", result!=""}))
              )
              and 2 * (
                asin(sqrt(clamp(
                  (sum by (target, model, profile, hash, check) (llmload:checks:increase30m_by_target{result="fail"}))
                  / (sum by (target, model, profile, hash, check) (llmload:checks:increase30m_by_target{result!=""})),
                0, 1)))
                - asin(sqrt(clamp(
                  (sum by (target, model, profile, hash, check) (llmload:checks:usual{window="30m", result="fail"}))
                  / (sum by (target, model, profile, hash, check) (llmload:checks:usual{window="30m", result!=""})),
                0, 1)))
              ) > 5 * sqrt(
                1 / (sum by (target, model, profile, hash, check) (llmload:checks:increase30m_by_target{result!=""}))
                + 1 / (sum by (target, model, profile, hash, check) (llmload:checks:usual{window="30m", result!=""}))
              )
          )
          or (
              (sum by (target, model, profile, hash, check) (sum_over_time(llmload:checks:increase30m_by_target{result="fail"}[6h])) / 15)
              / (sum by (target, model, profile, hash, check) (sum_over_time(llmload:checks:increase30m_by_target{result!=""}[6h])) / 15)
              > 1.5 * (
                (sum by (target, model, profile, hash, check) (llmload:checks:usual{window="6h", result="fail"}))
                / (sum by (target, model, profile, hash, check) (llmload:checks:usual{window="6h", result!=""}))
              )
              and 2 * (
                asin(sqrt(clamp(
                  (sum by (target, model, profile, hash, check) (sum_over_time(llmload:checks:increase30m_by_target{result="fail"}[6h])) / 15)
                  / (sum by (target, model, profile, hash, check) (sum_over_time(llmload:checks:increase30m_by_target{result!=""}[6h])) / 15),
                0, 1)))
                - asin(sqrt(clamp(
                  (sum by (target, model, profile, hash, check) (llmload:checks:usual{window="6h", result="fail"}))
                  / (sum by (target, model, profile, hash, check) (llmload:checks:usual{window="6h", result!=""})),
                0, 1)))
              ) > 5 * sqrt(
                1 / (sum by (target, model, profile, hash, check) (sum_over_time(llmload:checks:increase30m_by_target{result!=""}[6h])) / 15)
                + 1 / (sum by (target, model, profile, hash, check) (llmload:checks:usual{window="6h", result!=""}))
              )
          )
      - alert: LLMLoadChecksRegressed
        expr: |-
          max without (hash) (
            (
              (sum by (target, model, profile, hash, check, replica) (llmload:checks:increase30m{result="fail", replica!=""}))
              / (sum by (target, model, profile, hash, check, replica) (llmload:checks:increase30m{result!=""}))
              > 1.5 * (
                (sum by (target, model, profile, hash, check) (llmload:checks:increase30m_by_target{result="fail"}) - on (target, model, profile, hash, check) group_right () sum by (target, model, profile, hash, check, replica) (llmload:checks:increase30m{result="fail"}))
                / (sum by (target, model, profile, hash, check) (llmload:checks:increase30m_by_target{result!=""}) - on (target, model, profile, hash, check) group_right () sum by (target, model, profile, hash, check, replica) (llmload:checks:increase30m{result!=""}))
              )
              and 2 * (
                asin(sqrt(clamp(
                  (sum by (target, model, profile, hash, check, replica) (llmload:checks:increase30m{result="fail", replica!=""}))
                  / (sum by (target, model, profile, hash, check, replica) (llmload:checks:increase30m{result!=""})),
                0, 1)))
                - asin(sqrt(clamp(
                  (sum by (target, model, profile, hash, check) (llmload:checks:increase30m_by_target{result="fail"}) - on (target, model, profile, hash, check) group_right () sum by (target, model, profile, hash, check, replica) (llmload:checks:increase30m{result="fail"}))
                  / (sum by (target, model, profile, hash, check) (llmload:checks:increase30m_by_target{result!=""}) - on (target, model, profile, hash, check) group_right () sum by (target, model, profile, hash, check, replica) (llmload:checks:increase30m{result!=""})),
                0, 1)))
              ) > 5 * sqrt(
                1 / (sum by (target, model, profile, hash, check, replica) (llmload:checks:increase30m{result!=""}))
                + 1 / (sum by (target, model, profile, hash, check) (llmload:checks:increase30m_by_target{result!=""}) - on (target, model, profile, hash, check) group_right () sum by (target, model, profile, hash, check, replica) (llmload:checks:increase30m{result!=""}))
              )
            )
            or (
              (sum by (target, model, profile, hash, check, replica) (sum_over_time(llmload:checks:increase30m{result="fail", replica!=""}[6h])) / 15)
              / (sum by (target, model, profile, hash, check, replica) (sum_over_time(llmload:checks:increase30m{result!=""}[6h])) / 15)
              > 1.5 * (
                (sum by (target, model, profile, hash, check) (sum_over_time(llmload:checks:increase30m_by_target{result="fail"}[6h])) / 15 - on (target, model, profile, hash, check) group_right () sum by (target, model, profile, hash, check, replica) (sum_over_time(llmload:checks:increase30m{result="fail"}[6h])) / 15)
                / (sum by (target, model, profile, hash, check) (sum_over_time(llmload:checks:increase30m_by_target{result!=""}[6h])) / 15 - on (target, model, profile, hash, check) group_right () sum by (target, model, profile, hash, check, replica) (sum_over_time(llmload:checks:increase30m{result!=""}[6h])) / 15)
              )
              and 2 * (
                asin(sqrt(clamp(
                  (sum by (target, model, profile, hash, check, replica) (sum_over_time(llmload:checks:increase30m{result="fail", replica!=""}[6h])) / 15)
                  / (sum by (target, model, profile, hash, check, replica) (sum_over_time(llmload:checks:increase30m{result!=""}[6h])) / 15),
                0, 1)))
                - asin(sqrt(clamp(
                  (sum by (target, model, profile, hash, check) (sum_over_time(llmload:checks:increase30m_by_target{result="fail"}[6h])) / 15 - on (target, model, profile, hash, check) group_right () sum by (target, model, profile, hash, check, replica) (sum_over_time(llmload:checks:increase30m{result="fail"}[6h])) / 15)
                  / (sum by (target, model, profile, hash, check) (sum_over_time(llmload:checks:increase30m_by_target{result!=""}[6h])) / 15 - on (target, model, profile, hash, check) group_right () sum by (target, model, profile, hash, check, replica) (sum_over_time(llmload:checks:increase30m{result!=""}[6h])) / 15),
                0, 1)))
              ) > 5 * sqrt(
                1 / (sum by (target, model, profile, hash, check, replica) (sum_over_time(llmload:checks:increase30m{result!=""}[6h])) / 15)
                + 1 / (sum by (target, model, profile, hash, check) (sum_over_time(llmload:checks:increase30m_by_target{result!=""}[6h])) / 15 - on (target, model, profile, hash, check) group_right () sum by (target, model, profile, hash, check, replica) (sum_over_time(llmload:checks:increase30m{result!=""}[6h])) / 15)
              )
            )
            or on (target, model, profile, hash, check) llmload:checks:risen
          )
          unless on (target) llmload_target_paused == 1
        for: 4m
        labels:
          severity: warning
        annotations:
          description: '{{ $value | humanizePercentage }} of the answers of {{ $labels.model }} on {{ with $labels.replica }}{{ . }} of {{ end }}{{ $labels.target }} (profile {{ $labels.profile }}) fail check {{ $labels.check }}, which is more than {{ if $labels.replica }}on the other replicas{{ else }}before{{ end }}.{{ $all := printf "target=%q" $labels.target }}{{ $own := $all }} {{- with $labels.replica }}{{ $own = printf "%s,replica=%q" $all . }}{{ end }}{{ with printf "topk(1, llmload_server_start_time_seconds{%[1]s} and ( changes(llmload_server_start_time_seconds{%[1]s}[2h]) > 0 or llmload_server_start_time_seconds{%[1]s} > time() - 7200 and on (target) llmload_server_start_time_seconds{%[2]s} offset 2h))" $own $all | query }} {{ or (. | first | label "replica") "The server" }} restarted at {{ . | first | value | humanizeTimestamp }}.{{ end }}{{ range $new := printf "topk(1, llmload_server_start_time_seconds{%s,engine_version!=\"\"})" $own | query }} {{- with printf "topk(1, llmload_server_start_time_seconds{%[1]s,engine_version!=\"\",engine_version!=%[2]q} offset 2h unless llmload_server_start_time_seconds{%[1]s})" $all (label "engine_version" $new) | query }} Its version changed from {{ . | first | label "engine_version" }} to {{ label "engine_version" $new }}.{{ end }}{{ end }}{{ $seen := printf "min by (system_fingerprint) (min_over_time( timestamp(llmload_served_info{%s,system_fingerprint!=\"\"})[2h:1m]))" $all }} {{- with printf "topk(1, %[1]s > scalar(min(%[1]s)) and on (system_fingerprint) llmload_served_info{%[2]s})" $seen $own | query }} Its system_fingerprint changed {{- with printf "bottomk(1, %s)" $seen | query }} from {{ . | first | label "system_fingerprint" }}{{ end }} to {{ . | first | label "system_fingerprint" }} at {{ . | first | value | humanizeTimestamp }}.{{ end }}{{ range $new := printf "topk(1, llmload_replica_info{%[1]s} unless llmload_replica_info{%[1]s} offset 2h)" $own | query }} {{- $gone := printf "last_over_time(llmload_replica_info{%[1]s,instance=%[2]q}[2h]) unless llmload_replica_info{%[1]s}" $all (label "instance" $new) }} {{- range $old := or (printf "topk(1, (%s) and on (replica) llmload_replica_info{%s,replica=%q})" $gone $all (label "replica" $new) | query) (printf "topk(1, %s)" $gone | query) }} {{- range $name, $now := $new.Labels }}{{ $was := label $name $old }} {{- if and (ne $name "replica") (ne $name "__name__") (ne $now $was) }} Its {{ $name }} changed from {{ or $was "nothing" | printf "%.100s" }} to {{ printf "%.100s" $now }}. {{- end }}{{ end }}{{ end }}{{ end }}{{ with or (printf "llmload_requests_in_flight{target=%q,replica=%q,instance!=\"\"}" $labels.target $labels.replica | query) (printf "llmload_target_replicas{target=%q,instance!=\"\"}" $labels.target | query) }} See http://{{ . | first | label "instance" }}/?target={{ $labels.target | urlquery }}{{ end }}'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadchecksregressed
          summary: '{{ with $labels.replica }}{{ . }} of {{ end }}{{ $labels.target }} gives more wrong answers'
  - name: llmload-trends
    interval: 2m
    rules:
      - record: llmload:slo_judged:increase
        expr: |-
          sum by (target, model, profile, slo, replica) (increase(llmload_slo_requests_total[3d]))
          and on (target, model, profile, slo) last_over_time(llmload_slo_objective_ratio[5m])
        labels:
          window: 3d
      - record: llmload:slo_failures:increase
        expr: |-
          sum by (target, model, profile, replica) (
            increase(llmload_requests_total{outcome="error"}[3d])
            or -(increase(llmload_errors_total{class="auth"}[3d]) >= llmload_errors_total{class="auth"} or (llmload_errors_total{class="auth"} unless llmload_errors_total{class="auth"} offset 3d) and ignoring (class, outcome) llmload_requests_total{outcome="error"} offset 3d or llmload_errors_total{class="auth"} and ignoring (class, outcome) min_over_time(llmload_requests_total{outcome="error"}[3d]) == 0 or increase(llmload_errors_total{class="auth"}[3d]))
          )
        labels:
          window: 3d
      - record: llmload:slo_missed:increase
        expr: |-
          clamp_min(
            sum by (target, model, profile, slo, replica) (
              increase(llmload_slo_requests_total{result="missed"}[3d])
            )
            - sum without (window) (llmload:slo_judged:increase{window="3d"})
              * on (target) group_left () (llmload:late:bool == 1 or avg_over_time(llmload:late:bool[3d]))
            - on (target, model, profile, replica) group_left ()
              sum without (window) (llmload:slo_failures:increase{window="3d"}),
            0
          )
          + on (target, model, profile, replica) group_left ()
            sum without (window) (llmload:slo_failures:increase{window="3d"})
          <= sum by (target, model, profile, slo, replica) (
            increase(llmload_slo_requests_total{result="missed"}[3d])
          )
          or sum by (target, model, profile, slo, replica) (
            increase(llmload_slo_requests_total{result="missed"}[3d])
          )
          and ignoring (window) llmload:slo_judged:increase{window="3d"}
          and on (target) llmload:late:bool
        labels:
          window: 3d
      - record: llmload:slo_missed:ratio
        expr: |-
          sum without (model, replica) (llmload:slo_missed:increase)
          / (sum without (model, replica) (llmload:slo_judged:increase) > 0)
          or sum without (replica) (llmload:slo_missed:increase{model!=""})
            / (sum without (replica) (llmload:slo_judged:increase) > 0)
          and on (target, profile, slo) count by (target, profile, slo) (
            group by (target, model, profile, slo) (last_over_time(llmload_slo_objective_ratio{model!=""}[5m]))
          ) > 1
      - record: llmload:symptom:bool
        expr: |-
          max by (target) (
            llmload:slo_missed:ratio{window="6h"}
            > bool on (target, profile, slo) group_left () llmload:slo_budget:ratio / 2
          )
        labels:
          symptom: burning_slowly
      - record: llmload:hop:info
        expr: |-
          topk by (target) (1,
            llmload:hop:info{symptom="burning_slowly"}
              and on (target) ALERTS{alertname=~"LLMLoad(SLOSlowBurn)", alertstate="firing"}
            or on (target) label_replace(llmload:pair:info, "hop", "backends", "", "")
              and on (backends) label_replace(
                llmload:symptom:bool{symptom="burning_slowly"} == 1, "backends", "$1", "target", "(.+)"
              )
            or on (target) llmload:hop:info{symptom="burning_slowly"}
              and on (target) ALERTS{alertname=~"LLMLoad(SLOSlowBurn)", alertstate="pending"}
            or on (target) label_replace(llmload:pair:info, "hop", "gateway", "", "")
              and on (backends) label_replace(
                llmload:symptom:bool{symptom="burning_slowly"} == 0 and on (target) llmload:fully_probed:bool,
                "backends", "$1", "target", "(.+)"
              )
            or on (target) llmload:pair:info
            or on (target) label_replace(
              label_replace(group by (backends) (llmload:pair:info), "target", "$1", "backends", "(.+)"),
              "hop", "backends", "", ""
            )
            or on (target) group by (target) (last_over_time(llmload_target_replicas[1h]))
          )
        labels:
          symptom: burning_slowly
      - record: llmload:slo_burning:ratio
        expr: |-
          llmload:slo_missed:ratio{window="3d"} > on (target, profile, slo) group_left () llmload:slo_budget:ratio
          and ignoring (window)
          llmload:slo_missed:ratio{window="6h"} > on (target, profile, slo) group_left () llmload:slo_budget:ratio
          and (
            sum without (model, replica) (llmload:slo_missed:increase{window="3d"})
            or sum without (replica) (llmload:slo_missed:increase{window="3d"})
          ) >= 10
        labels:
          symptom: burning_slowly
      - record: llmload:slo_burning_apart:ratio
        expr: |-
          llmload:slo_burning:ratio{symptom="burning_slowly", model!=""}
          and ignoring (symptom)
            llmload:slo_missed:ratio{model!=""}
            * ignoring (model) group_left () (count without (model) (llmload:slo_missed:ratio{model!=""}) + 2.5)
            > ignoring (model) group_left () 3.5 * sum without (model) (llmload:slo_missed:ratio{model!=""})
        labels:
          symptom: burning_slowly
      - alert: LLMLoadSLOSlowBurn
        expr: |-
          (
            max by (target, model, profile, slo) (llmload:slo_burning_apart:ratio{symptom="burning_slowly"})
            or max by (target, profile, slo) (
              llmload:slo_missed:ratio{model=""} and on (target, profile, slo, window) (
                llmload:slo_burning:ratio{symptom="burning_slowly", model!=""}
                  unless on (target, model, profile, slo) llmload:slo_burning_apart:ratio{symptom="burning_slowly"}
                  unless on (target, model) llmload:model_down:bool
                or llmload:slo_burning:ratio{symptom="burning_slowly", model=""}
                  unless on (target, profile, slo) llmload:slo_burning_apart:ratio{symptom="burning_slowly"}
                  unless on (target) llmload:model_down:bool
              )
            )
          )
          * on (target) group_left (backends, via, hop) topk by (target) (1, llmload:hop:info{symptom="burning_slowly"})
          unless on (target) llmload_target_paused == 1
        for: 30m
        labels:
          severity: warning
        annotations:
          description: '{{ $value | humanizePercentage }} of the requests to {{ with $labels.model }}{{ . }} on {{ end }}{{ $labels.target }} (profile {{ $labels.profile }}) missed SLO {{ $labels.slo }} in the last 3d{{ with printf "llmload:slo_budget:ratio{target=%q,profile=%q,slo=%q}" $labels.target $labels.profile $labels.slo | query }}, where the objective allows {{ . | first | value | humanizePercentage }}{{ end }}.{{ if not $labels.model }}{{ $burning := printf "max by (model) ( llmload:slo_burning:ratio{symptom=''burning_slowly'',model!='''',target=%q,profile=%q,slo=%q})" $labels.target $labels.profile $labels.slo }} {{- with printf "topk(3, %s)" $burning | query }} It burns the budget of {{ range $i, $model := sortByLabel "model" . }}{{ if $i }}, {{ end }}{{ label "model" $model }}{{ end }} {{- with printf "count(%s) - 3 > 0" $burning | query }} and {{ . | first | value }} more{{ end }}. {{- end }}{{ end }}{{ with printf "sum(llmload:slo_failures:increase{window=''6h'',target=%[1]q,profile=%[2]q%[4]s%[5]s}) / (sum(llmload:slo_missed:increase{window=''6h'',target=%[1]q,profile=%[2]q,slo=%[3]q%[4]s%[5]s}) > 0)" $labels.target $labels.profile $labels.slo (printf "") (and $labels.model (printf ",model=%q" $labels.model)) | query }}{{ $failed := . | first | value }} Of the misses in the last 6h, {{ if gt $failed 0.999 }}all failed{{ else if lt $failed 0.001 }}all were slow{{ else }}{{ $failed | humanizePercentage }} failed and the rest were slow{{ end }}.{{ end }}{{ if eq $labels.hop "gateway" }} The fault is in the gateway: its backends, {{ $labels.backends }}, do not show it when probed directly.{{ else if and $labels.hop $labels.via }} The fault is in the backends: {{ $labels.backends }} shows it too when probed directly.{{ else if $labels.hop }} The fault is in the backends: this target probes them without their gateway.{{ else if $labels.via }} Which hop is at fault is not known, since too little is known of {{ $labels.backends }}.{{ end }}{{ with or (printf "llmload_requests_in_flight{target=%q,replica=%q,instance!=\"\"}" $labels.target $labels.replica | query) (printf "llmload_target_replicas{target=%q,instance!=\"\"}" $labels.target | query) }} See http://{{ . | first | label "instance" }}/?target={{ $labels.target | urlquery }}{{ end }}'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadsloslowburn
          summary: '{{ with $labels.model }}{{ . }} on {{ end }}{{ $labels.target }} is using up the error budget of SLO {{ $labels.slo }}{{ with printf "sum(llmload:slo_failures:increase{window=''6h'',target=%[1]q,profile=%[2]q%[4]s%[5]s}) / (sum(llmload:slo_missed:increase{window=''6h'',target=%[1]q,profile=%[2]q,slo=%[3]q%[4]s%[5]s}) > 0)" $labels.target $labels.profile $labels.slo (printf "") (and $labels.model (printf ",model=%q" $labels.model)) | query }}{{ $failed := . | first | value }}: requests {{ if gt $failed 0.9 }}fail{{ else if lt $failed 0.1 }}are slow{{ else }}fail or are slow{{ end }}{{ end }}'
      - record: llmload:symptom:bool
        expr: |-
          max by (target) (
            quantile_over_time(0.5, llmload:work_drift:ratio{measure!="network_ttft"}[6h]) > bool 0.05
          )
        labels:
          symptom: creeping
      - record: llmload:hop:info
        expr: |-
          topk by (target) (1,
            llmload:hop:info{symptom="creeping"}
              and on (target) ALERTS{alertname=~"LLMLoad(LatencyCreep)", alertstate="firing"}
            or on (target) label_replace(llmload:pair:info, "hop", "backends", "", "")
              and on (backends) label_replace(
                llmload:symptom:bool{symptom="creeping"} == 1, "backends", "$1", "target", "(.+)"
              )
            or on (target) llmload:hop:info{symptom="creeping"}
              and on (target) ALERTS{alertname=~"LLMLoad(LatencyCreep)", alertstate="pending"}
            or on (target) label_replace(llmload:pair:info, "hop", "gateway", "", "")
              and on (backends) label_replace(
                llmload:symptom:bool{symptom="creeping"} == 0 and on (target) llmload:fully_probed:bool,
                "backends", "$1", "target", "(.+)"
              )
            or on (target) llmload:pair:info
            or on (target) label_replace(
              label_replace(group by (backends) (llmload:pair:info), "target", "$1", "backends", "(.+)"),
              "hop", "backends", "", ""
            )
            or on (target) group by (target) (last_over_time(llmload_target_replicas[1h]))
          )
        labels:
          symptom: creeping
      - alert: LLMLoadLatencyCreep
        expr: |-
          max without (hash, measure) (
            label_replace(
              label_replace(
                quantile_over_time(0.5, llmload:work_drift:ratio{measure!="network_ttft"}[6h]) > (
                  last_over_time(llmload:work_drift:ratio{measure="decode_tpot"}[1h]) * 0 + 0.1
                  or last_over_time(llmload:work_drift:ratio{measure="prefill_ttft_overlap"}[1h]) * 0 + 0.2
                  or last_over_time(llmload:work_drift:ratio{measure="decode_tpot_chunked"}[1h]) * 0 + 0.22
                  or last_over_time(llmload:work_drift:ratio{measure="unknown_tpot"}[1h]) * 0 + 0.22
                  or last_over_time(llmload:work_drift:ratio{measure="prefill_ttft"}[1h]) * 0 + 0.25
                  or last_over_time(llmload:work_drift:ratio{measure="acceptance_tpot"}[1h]) * 0 + 0.35
                  or last_over_time(llmload:work_drift:ratio{measure="unknown_ttft"}[1h]) * 0 + 0.45
                  or last_over_time(llmload:work_drift:ratio{measure="network_ttft"}[1h]) * 0 + 0.7
                )
                and count_over_time(llmload:work_drift:ratio{measure!="network_ttft"}[6h]) >= 180,
                "phase", "$1", "measure", "([a-z]+)_([a-z]+).*"
              ),
              "metric", "$2", "measure", "([a-z]+)_([a-z]+).*"
            )
          )
          * on (target) group_left (backends, via, hop) topk by (target) (1, llmload:hop:info{symptom="creeping"})
          unless on (target) llmload_target_paused == 1
        for: 1h
        labels:
          severity: warning
        annotations:
          description: '{{ if eq $labels.phase "decode" }}A decode step{{ else if eq $labels.phase "prefill" }}Prefill{{ else if eq $labels.phase "acceptance" }}Fewer drafted tokens are accepted, so a token{{ else if eq $labels.phase "network" }}The way to the engine{{ else }}{{ $labels.metric | toUpper }}{{ end }} of {{ $labels.model }} on {{ $labels.target }} (profile {{ $labels.profile }}) took {{ $value | humanizePercentage }} longer in the last 6h than at the same load up to 7d before.{{ if eq $labels.hop "gateway" }} The fault is in the gateway: its backends, {{ $labels.backends }}, do not show it when probed directly.{{ else if and $labels.hop $labels.via }} The fault is in the backends: {{ $labels.backends }} shows it too when probed directly.{{ else if $labels.hop }} The fault is in the backends: this target probes them without their gateway.{{ else if $labels.via }} Which hop is at fault is not known, since too little is known of {{ $labels.backends }}.{{ end }}{{ with or (printf "llmload_requests_in_flight{target=%q,replica=%q,instance!=\"\"}" $labels.target $labels.replica | query) (printf "llmload_target_replicas{target=%q,instance!=\"\"}" $labels.target | query) }} See http://{{ . | first | label "instance" }}/?target={{ $labels.target | urlquery }}{{ end }}'
          runbook_url: https://github.com/llmload/llmload/blob/main/docs/runbook.md#llmloadlatencycreep
          summary: '{{ $labels.metric | toUpper }} of {{ $labels.target }} is higher than last week'
