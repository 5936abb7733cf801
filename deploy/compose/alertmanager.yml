# Written by `llmload rules`. To change it, run that with other flags.
templates: [llmload.tmpl]
route:
  receiver: llmload-ticket
  group_by: [target]
  group_wait: 30s
  group_interval: 5m
  routes:
    - matchers:
        - severity="info"
      receiver: llmload-nobody
    - matchers:
        - severity="critical"
        - hop="backends"
      receiver: llmload-page
      group_by: [backends]
      group_wait: 1m
    - matchers:
        - severity="critical"
      receiver: llmload-page
    - matchers:
        - hop="backends"
      receiver: llmload-ticket
      group_by: [backends]
      group_wait: 5m
receivers:
  - name: llmload-page
  - name: llmload-ticket
  - name: llmload-nobody
inhibit_rules:
  - source_matchers:
      - alertname=~"LLMLoad(NoReplicas)"
    target_matchers:
      - alertname=~"LLMLoad(.*)"
      - alertname!~"LLMLoad(NoReplicas)"
    equal: [target]
  - source_matchers:
      - alertname=~"LLMLoad(TargetDown)"
      - model=""
    target_matchers:
      - alertname=~"LLMLoad(.*)"
      - alertname!~"LLMLoad(TargetDown|NoReplicas)"
    equal: [target]
  - source_matchers:
      - alertname=~"LLMLoad(TargetDown)"
    target_matchers:
      - alertname=~"LLMLoad(.*)"
      - alertname!~"LLMLoad(TargetDown|NoReplicas)"
    equal: [target, model]
  - source_matchers:
      - alertname=~"LLMLoad(SLOFastBurn)"
      - model=""
    target_matchers:
      - alertname=~"LLMLoad(SLOSlowBurn|RequestsFailing|LatencyRegression|LatencyCreep|StreamsStalling|StreamsStuttering|QueueFull|KVCacheFull|Skipping|BackedOff|Busier)"
    equal: [target]
  - source_matchers:
      - alertname=~"LLMLoad(SLOFastBurn)"
    target_matchers:
      - alertname=~"LLMLoad(SLOSlowBurn|RequestsFailing|LatencyRegression|LatencyCreep|StreamsStalling|StreamsStuttering|QueueFull|KVCacheFull|Skipping|BackedOff|Busier)"
    equal: [target, model]
  - source_matchers:
      - alertname=~"LLMLoad(SLOFastBurn)"
    target_matchers:
      - alertname=~"LLMLoad(SLOSlowBurn|RequestsFailing|LatencyRegression|LatencyCreep|StreamsStalling|StreamsStuttering|QueueFull|KVCacheFull|Skipping|BackedOff|Busier)"
      - model=""
    equal: [target]
  - source_matchers:
      - alertname=~"LLMLoad(ReplicaDown)"
    target_matchers:
      - alertname=~"LLMLoad(.*)"
      - alertname!~"LLMLoad(ReplicaDown|NoReplicas|TargetDown|SLOFastBurn)"
    equal: [target, replica]
  - source_matchers:
      - alertname=~"LLMLoad(ReplicaDown|ReplicaFailing|ReplicaSlow)"
    target_matchers:
      - alertname=~"LLMLoad(RequestsFailing|SLOSlowBurn|Skipping)"
    equal: [target]
  - source_matchers:
      - alertname=~"LLMLoad(LatencyRegression)"
    target_matchers:
      - alertname=~"LLMLoad(ReplicaSlow|LatencyCreep|Busier)"
    equal: [target]
  - source_matchers:
      - alertname=~"LLMLoad(QueueFull)"
    target_matchers:
      - alertname=~"LLMLoad(KVCacheFull|Busier|SLOSlowBurn|StreamsStuttering|Skipping|BackedOff)"
    equal: [target]
  - source_matchers:
      - alertname=~"LLMLoad(ModelChanged)"
    target_matchers:
      - alertname=~"LLMLoad(ChecksRegressed|ChecksFailing)"
    equal: [target, model]
  - source_matchers:
      - alertname=~"LLMLoad(ChecksRegressed)"
    target_matchers:
      - alertname=~"LLMLoad(ChecksFailing)"
    equal: [target, model, check]
  - source_matchers:
      - alertname=~"LLMLoad(KeyRefused)"
    target_matchers:
      - alertname=~"LLMLoad(ServerMetricsDown|Skipping|BackedOff|WentBlind)"
    equal: [target]
  - source_matchers:
      - alertname=~"LLMLoad(ProcessDown)"
    target_matchers:
      - alertname=~"LLMLoad(Absent|ReplicasUnprobed)"
  - source_matchers:
      - alertname=~"LLMLoad(ModelChanged)"
      - reason="fallback"
    target_matchers:
      - alertname=~"LLMLoad(ReplicaDown|ReplicaFailing|RequestsFailing|StreamsStalling|SLOSlowBurn|ChecksInconclusive|WentBlind)"
    equal: [target]
  - source_matchers:
      - alertname=~"LLMLoad(TargetDown)"
      - hop="backends"
      - via="gateway"
      - model=""
    target_matchers:
      - alertname=~"LLMLoad(TargetDown|SLOFastBurn)"
      - hop="backends"
      - via!="gateway"
    equal: [backends]
  - source_matchers:
      - alertname=~"LLMLoad(TargetDown)"
      - hop="backends"
      - via="gateway"
    target_matchers:
      - alertname=~"LLMLoad(TargetDown|SLOFastBurn)"
      - hop="backends"
      - via!="gateway"
    equal: [backends, model]
  - source_matchers:
      - alertname=~"LLMLoad(SLOFastBurn)"
      - hop="backends"
      - via="gateway"
    target_matchers:
      - alertname=~"LLMLoad(SLOFastBurn)"
      - hop="backends"
      - via!="gateway"
    equal: [backends]
  - source_matchers:
      - alertname=~"LLMLoad(TargetDown|NoReplicas)"
      - hop="backends"
      - via!="gateway"
      - model=""
    target_matchers:
      - alertname=~"LLMLoad(.*)"
      - alertname!~"LLMLoad(TargetDown|NoReplicas)"
      - hop="backends"
      - via="gateway"
    equal: [backends]
  - source_matchers:
      - alertname=~"LLMLoad(TargetDown)"
      - hop="backends"
      - via!="gateway"
    target_matchers:
      - alertname=~"LLMLoad(.*)"
      - alertname!~"LLMLoad(TargetDown)"
      - hop="backends"
      - via="gateway"
    equal: [backends, model]
  - source_matchers:
      - alertname=~"LLMLoad(SLOFastBurn)"
      - hop="backends"
    target_matchers:
      - alertname=~"LLMLoad(SLOSlowBurn|RequestsFailing|LatencyRegression|LatencyCreep|StreamsStalling|StreamsStuttering)"
      - hop="backends"
    equal: [backends]
  - source_matchers:
      - alertname=~"LLMLoad(ReplicaDown|ReplicaFailing|RequestsFailing|StreamsStalling)"
      - hop="backends"
      - via!="gateway"
    target_matchers:
      - alertname=~"LLMLoad(ReplicaDown|ReplicaFailing|RequestsFailing|StreamsStalling|SLOSlowBurn)"
      - hop="backends"
      - via="gateway"
    equal: [backends]
  - source_matchers:
      - alertname=~"LLMLoad(ReplicaSlow|LatencyRegression|StreamsStuttering)"
      - hop="backends"
      - via!="gateway"
    target_matchers:
      - alertname=~"LLMLoad(ReplicaSlow|LatencyRegression|StreamsStuttering|LatencyCreep|SLOSlowBurn)"
      - hop="backends"
      - via="gateway"
    equal: [backends]
  - source_matchers:
      - alertname=~"LLMLoad(SLOSlowBurn|LatencyCreep)"
      - hop="backends"
      - via!="gateway"
    target_matchers:
      - alertname=~"LLMLoad(SLOSlowBurn|LatencyCreep)"
      - hop="backends"
      - via="gateway"
    equal: [backends]
