// Package ruler runs rules over stored series in Prometheus's own PromQL engine, fast enough for months.
package ruler

import (
	"context"
	"fmt"
	"math"
	"net/url"
	"slices"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/model/value"
	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/template"
)

// Stale ends a series.
var Stale = math.Float64frombits(value.StaleNaN)

// Outcome is what a run of rules gave.
type Outcome struct {
	Firing []Episode

	store    *Store
	engine   *promql.Engine
	from, to time.Duration
}

// Episode is one unbroken stretch of an alert's firing.
type Episode struct {
	Rule     Rule
	Labels   labels.Labels
	From, To time.Duration
	values   []promql.FPoint
}

// Run gives what Prometheus's rule manager would, but evaluates each rule over as long a span at once
// as it can: the whole run, or for rules that read one another's past, as far as they look back.
func Run(rules []Rule, store *Store, from, to time.Duration) (*Outcome, error) {
	o := &Outcome{
		store: store,
		from:  from,
		to:    to,
		engine: promql.NewEngine(promql.EngineOpts{
			MaxSamples: math.MaxInt32,
			Timeout:    time.Hour,
			Parser:     Parser,
		}),
	}
	for len(rules) > 0 {
		length, offset := loop(rules)
		if length > 1 {
			rules = loopFirst(rules)
			length, offset = loop(rules)
		}
		var err error
		switch {
		case rules[0].Alert != "":
			err = o.alert(rules[0])
		case length == 0:
			err = o.record(rules[:1], to-from+rules[0].Interval)
		case offset == 0:
			err = o.recordStepwise(rules[0])
		default:
			err = o.record(rules[:length], offset)
		}
		if err != nil {
			return nil, err
		}
		rules = rules[max(length, 1):]
	}
	return o, nil
}

// Query evaluates expr at each step.
func (o *Outcome) Query(expr string, from, to, step time.Duration) (promql.Matrix, error) {
	start := time.UnixMilli(from.Milliseconds())
	end := time.UnixMilli(to.Milliseconds())
	query, err := o.engine.NewRangeQuery(context.Background(), o.store, nil, expr, start, end, step)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", expr, err)
	}
	defer query.Close()
	matrix, err := query.Exec(context.Background()).Matrix()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", expr, err)
	}
	matrix = slices.Clone(matrix)
	for i := range matrix {
		matrix[i].Floats = slices.Clone(matrix[i].Floats) // Close takes them back
	}
	return matrix, nil
}

func timeOf(point promql.FPoint) time.Duration { return time.Duration(point.T) * time.Millisecond }

func (o *Outcome) record(rules []Rule, span time.Duration) error {
	for from := o.from; from <= o.to; from += span {
		for _, rule := range rules {
			if _, err := o.recordSpan(rule, from, min(from+span-rule.Interval, o.to)); err != nil {
				return err
			}
		}
	}
	return nil
}

// recordSpan reports whether the rule gave anything. Each sample is followed by a stale one,
// until the next replaces that.
func (o *Outcome) recordSpan(rule Rule, from, to time.Duration) (gave bool, _ error) {
	results, err := o.Query(rule.Expr, from, to, rule.Interval)
	for _, result := range results {
		into := o.store.Series(rule.labelled(result.Metric))
		for _, point := range result.Floats {
			if last := len(into.Times) - 1; last >= 0 && into.Times[last] > point.T {
				return false, fmt.Errorf("%s is recorded twice", into.Set)
			} else if last >= 0 && into.Times[last] == point.T {
				into.Times, into.Floats = into.Times[:last], into.Floats[:last]
			}
			into.Add(timeOf(point), point.F)
			into.Add(timeOf(point)+rule.Interval, Stale)
		}
	}
	return len(results) > 0, err
}

// recordStepwise is for a rule that reads its own last value.
func (o *Outcome) recordStepwise(rule Rule) error {
	// Until the rule has given something, its own series makes no difference.
	results, err := o.Query(rule.Expr, o.from, o.to, rule.Interval)
	starts := make(map[time.Duration]bool)
	for _, result := range results {
		for _, point := range result.Floats {
			starts[timeOf(point)] = true
		}
	}
	for at, live := o.from, false; at <= o.to && err == nil; at += rule.Interval {
		if !starts[at] && !live {
			continue
		}
		// Its last values are not yet stale when it runs.
		var going []*Series
		for _, own := range o.store.ByName[rule.Record] {
			if last := len(own.Times) - 1; own.Times[last] == at.Milliseconds() {
				own.Times, own.Floats, going = own.Times[:last], own.Floats[:last], append(going, own)
			}
		}
		live, err = o.recordSpan(rule, at, at)
		for _, own := range going {
			if own.Times[len(own.Times)-1] < at.Milliseconds() {
				own.Add(at, Stale)
			}
		}
	}
	return err
}

func (o *Outcome) alert(rule Rule) error {
	results, err := o.Query(rule.Expr, o.from, o.to, rule.Interval)
	for _, result := range results {
		for start, i, points := 0, 0, result.Floats; i < len(points); i++ {
			if i+1 < len(points) && timeOf(points[i+1]) == timeOf(points[i])+rule.Interval {
				continue
			}
			stretch := points[start : i+1]
			waited := slices.IndexFunc(stretch, func(p promql.FPoint) bool {
				return timeOf(p)-timeOf(stretch[0]) >= time.Duration(rule.For)
			})
			if waited >= 0 {
				o.Firing = append(o.Firing, Episode{
					Rule:   rule,
					Labels: rule.labelled(result.Metric),
					From:   timeOf(stretch[waited]),
					To:     timeOf(points[i]),
					values: stretch[waited:],
				})
			}
			start = i + 1
		}
	}
	return err
}

// FiringAt returns an alert's episodes that include a time.
func (o *Outcome) FiringAt(alert string, at time.Duration) []Episode {
	return slices.DeleteFunc(slices.Clone(o.Firing), func(e Episode) bool {
		return e.Rule.Alert != alert || at < e.From || at >= e.To+e.Rule.Interval
	})
}

// Annotations expands an episode's templates as they would be at a time within it.
func (o *Outcome) Annotations(e Episode, at time.Duration) (map[string]string, error) {
	point := e.values[(at-e.From)/e.Rule.Interval]
	instant := func(_ context.Context, expr string, _ time.Time) (vector promql.Vector, _ error) {
		results, err := o.Query(expr, timeOf(point), timeOf(point), time.Second)
		for _, result := range results {
			vector = append(vector, promql.Sample{Metric: result.Metric, F: result.Floats[0].F})
		}
		return vector, err
	}
	data := template.AlertTemplateData(e.Labels.Map(), nil, "", promql.Sample{F: point.F})
	expanded := make(map[string]string)
	for name, text := range e.Rule.Annotations {
		const variables = "{{$labels := .Labels}}{{$value := .Value}}"
		expander := template.NewTemplateExpander(
			context.Background(), variables+text, name, data, model.Time(point.T), instant, &url.URL{}, nil)
		result, err := expander.Expand()
		if err != nil {
			return nil, err
		}
		expanded[name] = result
	}
	return expanded, nil
}
