# A Canary that is promoted only if llmload gate passes it. See docs/rollouts.md.
apiVersion: flagger.app/v1beta1
kind: Canary
metadata: {name: llama}
spec:
  provider: istio # or any other that can mirror
  # No autoscalerRef: with one, the canary would start with fewer pods than the primary has.
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: llama}
  progressDeadlineSeconds: 1800 # long enough to load the model
  service: {port: 8000}
  analysis:
    interval: 1m
    # The gate runs after each step, so at each the canary must be as busy as the primary.
    mirror: true      # first it gets a copy of every request
    stepWeights: [50] # then half of the users
    threshold: 1 # one failure rolls back: a retry would give a bad candidate another chance
    webhooks:
      - name: llmload-gate
        type: rollout # pre-rollout would run before the mirroring starts
        url: http://flagger-loadtester/
        timeout: 11m # longer than --max-duration
        metadata:
          type: bash # cmd would return at once, with a pass
          cmd: llmload gate --baseline=http://llama-primary:8000 --candidate=http://llama-canary:8000
