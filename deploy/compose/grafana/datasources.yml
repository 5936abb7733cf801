apiVersion: 1
datasources:
  - name: Prometheus
    uid: prometheus
    type: prometheus
    access: proxy
    url: http://prometheus:9090
    isDefault: true
    jsonData:
      timeInterval: 5s
      exemplarTraceIdDestinations:
        - {name: request_id, urlDisplayLabel: The request, url: "http://localhost:9877/status/request#$${__value.raw}"}
