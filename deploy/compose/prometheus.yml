global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [llmload.rules.yml]

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]

scrape_configs:
  - job_name: llmload
    static_configs:
      - targets: ["llmload:9877"]
        # Alerts link to the status page at this address, so it is the one that a browser can reach.
        labels: {instance: "localhost:9877"}
