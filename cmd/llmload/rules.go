package main

import (
	"context"
	"fmt"
	"os"

	"github.com/alecthomas/kingpin/v2"

	"github.com/llmload/llmload/alerts"
)

func rulesCommand(app *kingpin.Application) command {
	clause := app.Command("rules", "Print the recording and alerting rules for Prometheus.")
	options := alerts.DefaultOptions()
	metadata := alerts.Metadata{Labels: map[string]string{}}
	format := clause.Flag("format", "plain for a rule file, prometheusrule for the Prometheus Operator, "+
		"alertmanager for their routing and inhibition, or template for Alertmanager's notifications.").
		Default("plain").Enum("plain", "prometheusrule", "alertmanager", "template")
	output := clause.Flag("output", "File to write, instead of printing.").PlaceHolder("FILE").String()
	histograms := addHistogramsFlag(clause)
	clause.Flag("selector", `Label matchers for llmload's series, such as 'job="llmload"'.`).
		PlaceHolder("MATCHERS").StringVar(&options.Selector)
	clause.Flag("keep-label",
		"A label to carry into the alerts, such as cluster or one of a target's own. Repeatable.").
		PlaceHolder("NAME").StringsVar(&options.KeepLabels)
	withDefault(clause, "runbook-url", "Page that each alert links to.", options.RunbookURL).
		StringVar(&options.RunbookURL)
	clause.Flag("status-url",
		"Where people reach the status page. By default, alerts link to the address that is scraped.").
		PlaceHolder("URL").StringVar(&options.StatusURL)
	withDefault(clause, "speedup", "Divide every window and wait by this, for a drill. "+
		"Scrape that much more often too.", options.Speedup).
		IntVar(&options.Speedup)
	clause.Flag("name", "Name of the PrometheusRule.").Default("llmload").StringVar(&metadata.Name)
	clause.Flag("namespace", "Namespace of the PrometheusRule.").StringVar(&metadata.Namespace)
	clause.Flag("label", "A label on the PrometheusRule, for the operator's ruleSelector. Repeatable.").
		PlaceHolder("NAME=VALUE").StringMapVar(&metadata.Labels)
	addThresholdFlags(clause, &options)

	return command{clause, func(_ context.Context, out console) error {
		options.NativeHistograms = *histograms == "native"
		render := alerts.RuleFile
		if *format == "alertmanager" {
			render = alerts.Alertmanager
		}
		if *format == "template" {
			render = func(alerts.Options) ([]byte, error) { return alerts.NotificationTemplate() }
		}
		if *format == "prometheusrule" {
			render = func(o alerts.Options) ([]byte, error) { return alerts.PrometheusRule(o, metadata) }
		} else if metadata.Namespace != "" || len(metadata.Labels) > 0 {
			return usageErrorf("--namespace and --label are for a PrometheusRule; add --format=prometheusrule")
		}
		rules, err := render(options)
		if err != nil {
			return exitError{exitUsage, err}
		}
		if *output != "" {
			return os.WriteFile(*output, rules, 0o644)
		}
		_, err = out.stdout.Write(rules)
		return err
	}}
}

func addHistogramsFlag(clause *kingpin.CmdClause) *string {
	return clause.Flag("histograms", "The form in which your Prometheus stores histograms: classic or native.").
		Default("classic").Enum("classic", "native")
}

func addThresholdFlags(clause *kingpin.CmdClause, o *alerts.Options) {
	ratio := func(name, help string, value *float64) {
		withDefault(clause, "threshold."+name, help, *value).Float64Var(value)
	}
	withDefault(clause, "threshold.min-missed", "Misses below which no SLO alert fires.", o.MinMissed).
		IntVar(&o.MinMissed)
	ratio("regression", "Least slowdown of a decode step that alerts. Noisy traffic needs more.", &o.MinRegression)
	ratio("creep", "Rise in latency since last week.", &o.Creep)
	ratio("slow-replica", "Rise of a replica's median over its peers'.", &o.SlowReplica)
	ratio("errors", "Share of requests that fail.", &o.ErrorRatio)
	ratio("check-failures", "Share of answers that fail a check.", &o.CheckFailureRatio)
	ratio("skipped", "Share of planned requests that are skipped.", &o.SkipRatio)
	ratio("cached", "Share of the canary's prompt tokens that come from a prefix cache.", &o.CachedRatio)
	ratio("kv-cache", "Share of a server's KV cache in use.", &o.KVCacheUsage)
	withDefault(clause, "threshold.waiting", "Requests in a server's queue.", o.Waiting).IntVar(&o.Waiting)
	withDefault(clause, "threshold.gap", "Pause between outputs that counts as a stutter.", o.Gap).DurationVar(&o.Gap)
	withDefault(clause, "threshold.schedule-delay", "Delay of a send past which llmload is late.", o.ScheduleDelay).
		DurationVar(&o.ScheduleDelay)
}

func withDefault[T any](clause *kingpin.CmdClause, name, help string, value T) *kingpin.FlagClause {
	return clause.Flag(name, help).Default(fmt.Sprint(value))
}
