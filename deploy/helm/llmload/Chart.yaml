apiVersion: v2
name: llmload
description: A Prometheus-native canary and load generator for LLM inference endpoints
type: application
version: 0.1.0
appVersion: "0.1.0"
# A shard reads its index from the apps.kubernetes.io/pod-index label.
kubeVersion: ">=1.28.0-0"
