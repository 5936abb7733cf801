# A Rollout whose first step is llmload gate. See docs/rollouts.md.
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: llmload-gate}
spec:
  args: [{name: baseline}, {name: candidate}]
  metrics:
    - name: gate
      provider:
        job:
          spec:
            backoffLimit: 0 # one try: a retry would give a bad candidate another chance
            template:
              spec:
                restartPolicy: Never
                containers:
                  - name: gate
                    image: llmload # as you built it from deploy/Dockerfile
                    args:
                      - gate
                      - --baseline=http://{{args.baseline}}:8000
                      - --candidate=http://{{args.candidate}}:8000
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: llama}
spec:
  replicas: 4
  progressDeadlineSeconds: 1800 # long enough to load the model
  selector: {matchLabels: {app: llama}}
  template:
    metadata: {labels: {app: llama}}
    spec:
      containers:
        - name: server
          image: your-server:1
          ports: [{containerPort: 8000}] # Argo makes no Service for a pod without ports
          readinessProbe: {httpGet: {path: /health, port: 8000}}
  strategy:
    canary:
      steps:
        # One new pod of each version. The gate starts once both are ready.
        - experiment:
            templates:
              # Labels of their own keep users off these pods, and the stable pods out of these Services.
              - name: baseline
                specRef: stable
                metadata: {labels: {app: llama-baseline}}
                service: {}
              - name: candidate
                specRef: canary
                metadata: {labels: {app: llama-candidate}}
                service: {}
            analyses:
              - name: gate
                templateName: llmload-gate
                requiredForCompletion: true
                args:
                  - {name: baseline, value: "{{templates.baseline.replicaset.name}}"}
                  - {name: candidate, value: "{{templates.candidate.replicaset.name}}"}
        - setWeight: 25
        - pause: {duration: 10m}
