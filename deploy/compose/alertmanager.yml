# Alerts show on Alertmanager's page. To be told of them, give this receiver a webhook, Slack or e-mail config.
route:
  receiver: default
  group_by: [alertname, target]
  group_wait: 10s

receivers:
  - name: default
