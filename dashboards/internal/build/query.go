package main

import (
	"fmt"
	"strings"

	"github.com/llmload/llmload/internal/promql"
)

// But for the list of firing alerts and the expected times, the dashboards read only llmload's own series, so they work without the rules.

const (
	interval = "$__rate_interval"

	perProfile = "target, profile"
	perModel   = "target, model, profile"
	perReplica = "target, replica"

	profileName = "{{target}} {{profile}}"
	modelName   = "{{target}} {{model}} {{profile}}"
	replicaName = "{{target}} {{replica}}"

	onReplicas = `replica=~"$replica"`
)

// canary selects one of the canary's series by the variables.
func canary(name string, matchers ...string) string {
	return ofTarget(name, append([]string{`model=~"$model"`, `profile=~"$profile"`}, matchers...)...)
}

// ofTarget selects by target alone. A server's series cover all its traffic, under its own model names.
func ofTarget(name string, matchers ...string) string {
	return name + "{" + strings.Join(append([]string{`target=~"$target"`}, matchers...), ", ") + "}"
}

// process keeps the series of the llmload processes that probe the chosen targets.
func process(expr string) string {
	return expr + " and on (job, instance) " + ofTarget("llmload_target_replicas")
}

func rate(series, window, by string) string {
	return fmt.Sprintf("sum by (%s) (rate(%s[%s]))", by, series, window)
}

// worst keeps the eight series with the highest peak in the time range. More cannot be told apart.
func worst(expr string) string {
	return fmt.Sprintf("(%[1]s) and topk(8, max_over_time((%[1]s)[$__range:] @ end()))", expr)
}

// ratio has a gap, not a made-up value, where nothing was counted.
func ratio(part, whole string) string { return part + " / (" + whole + " > 0)" }

// serverRate counts a server once, even if each of a redundant pair of processes exports it.
func serverRate(series, by string) string {
	return fmt.Sprintf("sum by (%s) (max by (target, replica, model, engine) (rate(%s[%s])))", by, series, interval)
}

// serverMean reads classic series in either form of the dashboards: a server's histograms have no native form.
func serverMean(series, by string) string {
	return promql.Histograms{}.Mean(series, interval, by)
}
