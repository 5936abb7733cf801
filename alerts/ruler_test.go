package alerts

import (
	"context"
	"log/slog"
	"math"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/model/rulefmt"
	"github.com/prometheus/prometheus/model/value"
	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/promql/parser"
	"github.com/prometheus/prometheus/template"
)

var promqlParser = parser.NewParser(parser.Options{})

// loadedRule is a rule as Prometheus reads it from the file.
type loadedRule struct {
	rulefmt.Rule
	interval time.Duration
	reads    []*parser.VectorSelector
}

func (r loadedRule) uses(name string) bool {
	return slices.ContainsFunc(r.reads, func(s *parser.VectorSelector) bool { return s.Name == name })
}

func loadRules(t testing.TB, o Options) []loadedRule {
	t.Helper()
	text, err := RuleFile(o)
	if err != nil {
		t.Fatal(err)
	}
	file, errs := rulefmt.Parse(text, false, model.LegacyValidation, promqlParser, slog.New(slog.DiscardHandler))
	if len(errs) > 0 {
		t.Fatalf("Prometheus refuses the rules: %v", errs)
	}
	var rules []loadedRule
	for _, g := range file.Groups {
		for _, r := range g.Rules {
			loaded := loadedRule{Rule: r, interval: time.Duration(g.Interval)}
			expr, _ := promqlParser.ParseExpr(r.Expr) // rulefmt has checked it
			parser.Inspect(expr, func(node parser.Node, _ []parser.Node) error {
				if selector, ok := node.(*parser.VectorSelector); ok {
					loaded.reads = append(loaded.reads, selector)
				}
				return nil
			})
			rules = append(rules, loaded)
		}
	}
	return rules
}

func optionsFor(native bool) Options {
	o := DefaultOptions()
	o.NativeHistograms = native
	return o
}

// neededFor keeps the named alerts and the recording rules that they rest on.
func neededFor(rules []loadedRule, alerts ...string) []loadedRule {
	var needed []loadedRule
	for _, r := range slices.Backward(rules) {
		if slices.Contains(alerts, r.Alert) || slices.ContainsFunc(needed, func(later loadedRule) bool { return later.uses(r.Record) }) {
			needed = slices.Insert(needed, 0, r)
		}
	}
	return needed
}

// ruler runs rules in Prometheus 3's PromQL engine. It evaluates each over the whole span at once,
// which gives what Prometheus's rule manager would since a rule only reads those above it, and is
// fast enough for months. A rule that reads itself goes step by step.
type ruler struct {
	t      testing.TB
	store  *store
	engine *promql.Engine
	firing []episode
}

// episode is one unbroken stretch of an alert's firing.
type episode struct {
	rule     loadedRule
	labels   labels.Labels
	from, to time.Duration
	values   []promql.FPoint
}

func runRules(t testing.TB, rules []loadedRule, s *store, end time.Duration) *ruler {
	t.Helper()
	r := &ruler{t: t, store: s, engine: promql.NewEngine(promql.EngineOpts{MaxSamples: math.MaxInt32, Timeout: time.Hour, Parser: promqlParser})}
	for _, rule := range rules {
		switch {
		case rule.Alert != "":
			r.alert(rule, end)
		case rule.uses(rule.Record):
			r.recordStepwise(rule, end)
		default:
			r.record(rule, end)
		}
	}
	return r
}

func (r *ruler) query(expr string, from, to, step time.Duration) promql.Matrix {
	r.t.Helper()
	query, err := r.engine.NewRangeQuery(context.Background(), r.store, nil, expr, time.UnixMilli(from.Milliseconds()), time.UnixMilli(to.Milliseconds()), step)
	if err != nil {
		r.t.Fatalf("%s: %v", expr, err)
	}
	matrix, err := query.Exec(context.Background()).Matrix()
	if err != nil {
		r.t.Fatalf("%s: %v", expr, err)
	}
	return matrix
}

func withRuleLabels(rule loadedRule, set labels.Labels) labels.Labels {
	builder := labels.NewBuilder(set).Set("__name__", rule.Record)
	for name, text := range rule.Labels {
		builder.Set(name, text)
	}
	return builder.Labels()
}

// stretches splits points wherever an evaluation gave none.
func stretches(points []promql.FPoint, step time.Duration) (all [][]promql.FPoint) {
	start := 0
	for i := range points {
		if i+1 == len(points) || points[i+1].T != points[i].T+step.Milliseconds() {
			all, start = append(all, points[start:i+1]), i+1
		}
	}
	return all
}

func timeOf(point promql.FPoint) time.Duration { return time.Duration(point.T) * time.Millisecond }

var stale = math.Float64frombits(value.StaleNaN)

func (r *ruler) record(rule loadedRule, end time.Duration) {
	for _, result := range r.query(rule.Expr, 0, end, rule.interval) {
		into := r.store.series(withRuleLabels(rule, result.Metric))
		if len(into.times) > 0 {
			r.t.Fatalf("%s is recorded twice", into.set)
		}
		for _, stretch := range stretches(result.Floats, rule.interval) {
			for _, point := range stretch {
				into.add(timeOf(point), point.F)
			}
			into.add(timeOf(stretch[len(stretch)-1])+rule.interval, stale)
		}
	}
}

func (r *ruler) recordStepwise(rule loadedRule, end time.Duration) {
	// Until the rule has given something, its own series makes no difference.
	var starts []int64
	for _, result := range r.query(rule.Expr, 0, end, rule.interval) {
		for _, point := range result.Floats {
			starts = append(starts, point.T)
		}
	}
	slices.Sort(starts)
	var live []*series
	for at := time.Duration(0); at <= end; at += rule.interval {
		if _, starting := slices.BinarySearch(starts, at.Milliseconds()); !starting && len(live) == 0 {
			continue
		}
		previous := live
		live = nil
		for _, result := range r.query(rule.Expr, at, at, rule.interval) {
			into := r.store.series(withRuleLabels(rule, result.Metric))
			into.add(at, result.Floats[0].F)
			live = append(live, into)
		}
		for _, s := range previous {
			if !slices.Contains(live, s) {
				s.add(at, stale)
			}
		}
	}
}

func (r *ruler) alert(rule loadedRule, end time.Duration) {
	for _, result := range r.query(rule.Expr, 0, end, rule.interval) {
		for _, stretch := range stretches(result.Floats, rule.interval) {
			waited := slices.IndexFunc(stretch, func(p promql.FPoint) bool { return timeOf(p)-timeOf(stretch[0]) >= time.Duration(rule.For) })
			if waited >= 0 {
				r.firing = append(r.firing, episode{rule, withRuleLabels(rule, result.Metric), timeOf(stretch[waited]), timeOf(stretch[len(stretch)-1]), stretch[waited:]})
			}
		}
	}
}

func (r *ruler) firingAt(alert string, at time.Duration) []episode {
	return slices.DeleteFunc(slices.Clone(r.firing), func(e episode) bool {
		return e.rule.Alert != alert || at < e.from || at >= e.to+e.rule.interval
	})
}

// annotations expands an episode's templates as they would be at a time within it.
func (r *ruler) annotations(e episode, at time.Duration) map[string]string {
	r.t.Helper()
	point := e.values[(at-e.from)/e.rule.interval]
	instant := func(_ context.Context, expr string, _ time.Time) (vector promql.Vector, _ error) {
		for _, result := range r.query(expr, timeOf(point), timeOf(point), time.Second) {
			vector = append(vector, promql.Sample{Metric: result.Metric, F: result.Floats[0].F})
		}
		return vector, nil
	}
	data := template.AlertTemplateData(e.labels.Map(), nil, "", promql.Sample{F: point.F})
	expanded := make(map[string]string)
	for name, text := range e.rule.Annotations {
		const variables = "{{$labels := .Labels}}{{$value := .Value}}"
		var err error
		expanded[name], err = template.NewTemplateExpander(context.Background(), variables+text, name, data, model.Time(point.T), instant, &url.URL{}, nil).Expand()
		if err != nil {
			r.t.Fatal(err)
		}
	}
	return expanded
}
