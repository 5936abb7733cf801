# llmload's demo, with Prometheus, Alertmanager and Grafana. Open http://localhost:3000.
# Nothing here asks for a password, so every port is on loopback.
name: llmload

services:
  llmload:
    build:
      context: ../..
      dockerfile: deploy/Dockerfile
    command: [demo, "--web.listen-address=:9877"]
    ports: ["127.0.0.1:9877:9877"]
    read_only: true
    # For the demo's config, and for downloaded datasets.
    volumes: ["llmload:/tmp"]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 30s

  prometheus:
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      # The rules read over 7 days, the error budget 30, and a view of last month up to 62. The default is 15.
      - --storage.tsdb.retention.time=63d
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../../alerts/llmload.rules.yml:/etc/prometheus/llmload.rules.yml:ro
      - prometheus:/prometheus

  alertmanager:
    image: prom/alertmanager:v0.28.1
    command: [--config.file=/etc/alertmanager/alertmanager.yml, --storage.path=/alertmanager, --cluster.listen-address=]
    ports: ["127.0.0.1:9093:9093"]
    volumes:
      - ./alertmanager.yml:/etc/alertmanager/alertmanager.yml:ro
      - ./llmload.tmpl:/etc/alertmanager/llmload.tmpl:ro

  grafana:
    image: grafana/grafana:12.1.0
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/llmload/dashboards/llmload-fleet.json
    volumes:
      - ./grafana/datasources.yml:/etc/grafana/provisioning/datasources/llmload.yml:ro
      - ./grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/llmload.yml:ro
      # dashboards/ at the root also has the native variants, under the same IDs.
      - ../helm/llmload/files/dashboards:/etc/llmload/dashboards:ro

volumes:
  llmload:
  prometheus:
