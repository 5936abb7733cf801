// Package deploy has no code. It keeps the chart's copies of the rules and dashboards in step with
// their sources, since Helm reads nothing outside a chart.
package deploy

//go:generate sh -c "cd helm/llmload && rm -rf files && mkdir -p files/dashboards && cp ../../../alerts/llmload.rules.yml files/ && cp ../../../dashboards/*.json files/dashboards/"
//go:generate sh -c "go run ../cmd/llmload rules --format=alertmanager | tee compose/alertmanager.yml > helm/llmload/files/alertmanager.yml"
