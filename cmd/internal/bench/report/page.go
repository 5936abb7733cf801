package report

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/llmload/llmload/cmd/internal/stats"
)

//go:embed page.html
var pageTemplate string

// page is what report.html shows. It has no script, and fetches nothing.
type page struct {
	*Report
	Subject    string
	Misses     []table
	StageTable []table
	LoadCharts []*chart
	Details    []table
	Spreads    []stageSpread
	ConfigText string
}

type stageSpread struct {
	Title  string
	Open   bool
	Charts []*chart
	Table  table
}

func (r *Report) writePage(out io.Writer) error {
	class := func(s Standing) string { return string(s) }
	functions := template.FuncMap{"time": Time, "number": Number, "class": class}
	parsed, err := template.New(pageFile).Funcs(functions).Parse(pageTemplate)
	if err != nil {
		return err
	}
	var config bytes.Buffer
	_ = json.Indent(&config, r.Config, "", "  ") // With no config there is none to show.
	view := page{
		Report:     r,
		Subject:    strings.Join(slices.Sorted(maps.Keys(r.Models)), ", "),
		ConfigText: config.String(),
		Misses:     withRows(r.missTable()),
		StageTable: withRows(r.stageTable()),
		LoadCharts: r.loadCharts(),
		Details:    slices.Concat(withRows(r.scenarioTable()), r.detailTables(), withRows(r.serverTable())),
	}
	for _, stage := range r.Stages {
		decides := slices.ContainsFunc(r.SLOs, func(v Verdict) bool { return v.Stage == stage.Index })
		view.Spreads = append(view.Spreads, stageSpread{
			Title:  fmt.Sprintf("Stage %d: %s", stage.Index, stage.Load),
			Charts: stage.spreadCharts(),
			Table:  stage.spreadTable(""),
			Open:   decides || len(r.SLOs) == 0 && stage.Index == len(r.Stages)-1,
		})
	}
	return parsed.Execute(out, view)
}

// chartedLatency is a latency that SLOs limit.
type chartedLatency struct {
	title  string
	spread func(Latency) *stats.Distribution
	limit  func(Verdict) float64
}

var chartedLatencies = []chartedLatency{
	{
		"Time to first token",
		func(l Latency) *stats.Distribution { return l.TTFT },
		func(v Verdict) float64 { return v.TTFT },
	},
	{
		"Time per output token",
		func(l Latency) *stats.Distribution { return l.TPOT },
		func(v Verdict) float64 { return v.TPOT },
	},
	{
		"Request latency",
		func(l Latency) *stats.Distribution { return l.Request },
		func(v Verdict) float64 { return v.E2E },
	},
}

func (c chartedLatency) limits(verdicts []Verdict) []tick {
	var limits []tick
	for _, verdict := range verdicts {
		limit := c.limit(verdict)
		drawn := slices.ContainsFunc(limits, func(t tick) bool { return t.At == limit })
		if limit > 0 && !drawn {
			limits = append(limits, tick{limit, verdict.Name})
		}
	}
	return limits
}

// loadAxis chooses the stages that one axis can order: those with a rate, or else those with a concurrency.
func (r *Report) loadAxis() (stages []Stage, title string, load func(Stage) float64) {
	title, load = "Offered requests a second", func(s Stage) float64 { return s.Load.Rate }
	unloaded := func(s Stage) bool { return load(s) == 0 }
	if stages = slices.DeleteFunc(slices.Clone(r.Stages), unloaded); len(stages) < 2 {
		title, load = "Concurrency", func(s Stage) float64 { return float64(s.Load.Concurrency) }
		stages = slices.DeleteFunc(slices.Clone(r.Stages), unloaded)
	}
	slices.SortStableFunc(stages, func(a, b Stage) int { return cmp.Compare(load(a), load(b)) })
	return stages, title, load
}

func (r *Report) loadCharts() []*chart {
	stages, xTitle, load := r.loadAxis()
	if len(stages) < 2 {
		return nil
	}
	x := valueAxis(load(stages[0]), load(stages[len(stages)-1]), Number)
	trace := func(name string, shade int, label func(float64) string, value func(Stage) (float64, bool)) line {
		traced := line{Name: name, Shade: shade}
		for _, stage := range stages {
			if y, measured := value(stage); measured {
				tip := fmt.Sprintf("Stage %d, %s: %s %s", stage.Index, stage.Load, name, label(y))
				traced.Points = append(traced.Points, point{load(stage), y, tip})
			}
		}
		return traced
	}
	var charts []*chart
	for _, latency := range chartedLatencies {
		drawn := chart{Title: latency.title, XTitle: xTitle, Limits: latency.limits(r.SLOs)}
		for shade, name := range []string{"p50", "p90", "p99"} {
			drawn.Lines = append(drawn.Lines, trace(name, shade, Time, func(s Stage) (float64, bool) {
				d := cmp.Or(latency.spread(s.Successes.Latency), new(stats.Distribution))
				return []float64{d.Median, d.P90, d.P99}[shade], d.Count > 0
			}))
		}
		charts = append(charts, drawn.layOut(x, Time))
	}
	requests := chart{Title: "Requests a second", XTitle: xTitle, Lines: []line{
		trace("successful", 0, Number, func(s Stage) (float64, bool) { return s.Successes.Throughput.Requests, true }),
	}}
	if len(r.SLOs) > 0 {
		requests.Lines = append(requests.Lines, trace("goodput", 1, Number, func(s Stage) (float64, bool) {
			return cmp.Or(s.Successes.Goodput, new(Goodput)).Requests, true
		}))
	}
	tokens := chart{Title: "Output tokens a second", XTitle: xTitle, Lines: []line{
		trace("successful", 0, Number, func(s Stage) (float64, bool) {
			return s.Successes.Throughput.OutputTokens, true
		}),
	}}
	inFlight := chart{Title: "Requests in flight", XTitle: xTitle, Lines: []line{
		trace("mean", 0, Number, func(s Stage) (float64, bool) { return s.Concurrency.Mean, true }),
		trace("max", 1, Number, func(s Stage) (float64, bool) { return float64(s.Concurrency.Max), true }),
	}}
	return drawnOnly(append(charts, requests.layOut(x, Number), tokens.layOut(x, Number), inFlight.layOut(x, Number)))
}

func (s *Stage) spreadCharts() []*chart {
	var x axis
	for i, label := range []string{"min", "1", "10", "25", "50", "75", "90", "95", "99", "99.9", "max"} {
		x.ticks = append(x.ticks, tick{float64(i), label})
	}
	var charts []*chart
	for _, latency := range chartedLatencies {
		if d := latency.spread(s.Successes.Latency); d != nil {
			curve := line{Name: counted(d.Count, "request", "requests")}
			values := []float64{d.Min, d.P1, d.P10, d.P25, d.Median, d.P75, d.P90, d.P95, d.P99, d.P999, d.Max}
			for i, value := range values {
				curve.Points = append(curve.Points, point{float64(i), value, x.ticks[i].Label + ": " + Time(value)})
			}
			spread := chart{
				Title:  latency.title,
				XTitle: "Percentile",
				Lines:  []line{curve},
				Limits: latency.limits(s.SLOs),
			}
			charts = append(charts, spread.layOut(x, Time))
		}
	}
	return charts
}

func drawnOnly(charts []*chart) []*chart {
	return slices.DeleteFunc(charts, func(c *chart) bool { return c == nil })
}
