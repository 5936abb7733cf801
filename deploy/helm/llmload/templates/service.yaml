apiVersion: v1
kind: Service
{{ include "llmload.metadata" (list . dict) }}
spec:
  # Each shard must be scraped by itself.
  clusterIP: None
  selector:
    {{- include "llmload.selector" . | nindent 4 }}
  ports:
    - name: http
      port: 9877
      targetPort: http
