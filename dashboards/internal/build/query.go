package main

import (
	"strings"
	"text/template"

	"github.com/grafana/grafana-foundation-sdk/go/cog/variants"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"

	"github.com/llmload/llmload/internal/promql"
)

// query is written whole, for classic histograms. But for the firing alerts and the expected times, queries read
// only llmload's own series, so that the dashboards work without the rules.
//
// A server's series are chosen by target alone, since they cover all its traffic under its own model names. Each
// process of a redundant pair exports them, so max makes them one before they are added up. A divisor is kept only
// above zero, which leaves a gap, not a made-up value, where nothing was counted.
type query struct {
	// expr is a template over with.
	expr   string
	with   fields
	legend string

	// worst keeps the eight series with the highest peak in the time range. More cannot be told apart.
	worst     bool
	instant   bool
	exemplars bool
	heatmap   bool
	table     bool
}

// fields is what differs between the panels or lines that share a query.
type fields struct {
	Metric   string
	Summary  string
	Quantile float64
	Window   string
	Measures string
}

// worstOf is the template for query.worst, in which the dot is the query.
const worstOf = `
	(
	{{.}}
	)
	and topk(8, max_over_time((
	{{.}}
	)[$__range:] @ end()))`

// Grafana's durations are not PromQL, so others stand in for them while a query is parsed.
var (
	fromGrafana = strings.NewReplacer("$__rate_interval", "1d1ms", "$__range", "1d2ms")
	toGrafana   = strings.NewReplacer("1d1ms", "$__rate_interval", "1d2ms", "$__range")
)

func (q query) text(edits []promql.Edit) (string, error) {
	text, err := fill(q.expr, q.with)
	if err != nil {
		return "", err
	}
	if q.worst {
		indented := "  " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n  ")
		if text, err = fill(worstOf, indented); err != nil {
			return "", err
		}
	}
	text, err = promql.Fit(fromGrafana.Replace(text), edits...)
	return toGrafana.Replace(text), err
}

func fill[T fields | string](text string, data T) (string, error) {
	parsed, err := template.New("query").Parse(text)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = parsed.Execute(&out, data)
	return out.String(), err
}

// refID names a panel's query by its place.
func refID(index int) string { return string(rune('A' + index)) }

func (q query) build(index int, edits []promql.Edit) (variants.Dataquery, error) {
	text, err := q.text(edits)
	if err != nil {
		return nil, err
	}
	target := prometheus.NewDataqueryBuilder().
		RefId(refID(index)).
		Datasource(datasource()).
		Expr(text).
		LegendFormat(q.legend)
	if q.instant {
		target.Instant()
	} else {
		target.Range()
	}
	if q.exemplars {
		target.Exemplar(true)
	}
	if q.heatmap {
		target.Format(prometheus.PromQueryFormatHeatmap)
	}
	if q.table {
		target.Format(prometheus.PromQueryFormatTable)
	}
	return target.Build()
}
