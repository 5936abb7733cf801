// Package deploy has no code. It keeps the chart's copies of the rules and dashboards in step with
// their sources, since Helm reads nothing outside a chart.
package deploy

//go:generate rm -rf helm/llmload/files
//go:generate mkdir -p helm/llmload/files/dashboards
//go:generate cp ../alerts/llmload.rules.yml helm/llmload/files/
//go:generate sh -c "cp ../dashboards/*.json helm/llmload/files/dashboards/"
//go:generate sh -c "go run ../cmd/llmload rules --format=alertmanager > compose/alertmanager.yml"
//go:generate go run ../cmd/llmload rules --format=template --output=compose/llmload.tmpl
//go:generate cp compose/alertmanager.yml compose/llmload.tmpl helm/llmload/files/
