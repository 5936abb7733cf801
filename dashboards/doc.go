// Package dashboards holds llmload's Grafana dashboards. They are built by internal/build and
// embedded as JSON, which keeps Grafana's SDK out of the binary.
package dashboards
