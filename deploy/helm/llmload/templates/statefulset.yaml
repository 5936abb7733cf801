apiVersion: apps/v1
kind: StatefulSet
{{ include "llmload.metadata" (list . dict) }}
spec:
  replicas: {{ .Values.shards }}
  serviceName: {{ include "llmload.name" . | quote }}
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "llmload.selector" . | nindent 6 }}
  template:
    # No checksum of the config here: llmload reloads it, and a restart would reset the counters.
    metadata:
      labels:
        {{- merge (include "llmload.selector" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "llmload.name" . | quote }}
      automountServiceAccountToken: {{ include "llmload.config" . | contains "kubernetes_sd_configs" }}
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add .Values.shutdownTimeoutSeconds 10 }}
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- range $key := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- with get $.Values $key }}
      {{- dict $key . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      containers:
        - name: llmload
          image: {{ include "llmload.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - --config.file=/etc/llmload/llmload.yml
            - --web.listen-address=:9877
            - --shard.index=$(SHARD_INDEX)
            - --shard.count={{ .Values.shards }}
            - --shutdown.timeout={{ .Values.shutdownTimeoutSeconds }}s
            - --log.level={{ .Values.log.level }}
            - --log.format={{ .Values.log.format }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: SHARD_INDEX
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['apps.kubernetes.io/pod-index']
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- with .Values.envFrom }}
          envFrom:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - name: http
              containerPort: 9877
          # A large dataset can take minutes to load.
          startupProbe:
            httpGet: {path: /-/ready, port: http}
            periodSeconds: 2
            failureThreshold: 300
          readinessProbe:
            httpGet: {path: /-/ready, port: http}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /-/healthy, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            {{- toYaml .Values.securityContext | nindent 12 }}
          volumeMounts:
            # The whole folder: Kubernetes never updates a file that is mounted by subPath.
            - {name: config, mountPath: /etc/llmload, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            {{- range $i, $name := .Values.secrets }}
            - {name: secret-{{ $i }}, mountPath: {{ print "/etc/llmload-secrets/" $name | quote }}, readOnly: true}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: config
          configMap:
            name: {{ include "llmload.name" . | quote }}
        - name: tmp
          emptyDir: {}
        {{- range $i, $name := .Values.secrets }}
        - name: secret-{{ $i }}
          secret:
            secretName: {{ quote $name }}
            # The default, but podman 4.3 crashes where it is not said.
            optional: false
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
