package alerts

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"
)

// scope is what applies to every query: the user's selector, kept labels and speed-up.
type scope struct {
	// raw narrows llmload's own series, and recorded those that the rules record.
	raw      []*labels.Matcher
	recorded []*labels.Matcher
	kept     []string
	speedup  int
}

func newScope(o Options) (scope, error) {
	matchers, err := parseSelector(o.Selector)
	if err != nil {
		return scope{}, fmt.Errorf("--selector: %w", err)
	}
	s := scope{
		raw:     matchers,
		kept:    slices.Clone(o.KeepLabels),
		speedup: o.Speedup,
	}
	for _, m := range matchers {
		if m.Name != "target" && reserved(m.Name) && !m.Matches("") {
			return scope{}, fmt.Errorf(
				"--selector: %s would hide the series that have no %s label; leave values out with != or !~ instead",
				m, m.Name)
		}
		// A label with one value splits no sum. Keeping it lets two rule sets share a Prometheus.
		if m.Type == labels.MatchEqual && !reserved(m.Name) {
			s.kept = append(s.kept, m.Name)
		}
	}
	slices.Sort(s.kept)
	s.kept = slices.Compact(s.kept)
	for _, m := range matchers {
		if m.Name == "target" || slices.Contains(s.kept, m.Name) {
			s.recorded = append(s.recorded, m)
		}
	}
	return s, nil
}

// edit adds the selector to each series and the kept labels to each by and on that names a target, and shortens
// each duration.
func (s scope) edit(query parser.Expr) parser.Expr {
	parser.Inspect(query, func(node parser.Node, _ []parser.Node) error {
		switch node := node.(type) {
		case *parser.VectorSelector:
			node.LabelMatchers = append(node.LabelMatchers, s.matchersFor(node.Name)...)
			node.OriginalOffset = s.shorten(node.OriginalOffset)
		case *parser.MatrixSelector:
			node.Range = s.shorten(node.Range)
		case *parser.SubqueryExpr:
			node.Range = s.shorten(node.Range)
			node.Step = s.shorten(node.Step)
			node.OriginalOffset = s.shorten(node.OriginalOffset)
		case *parser.AggregateExpr:
			if !node.Without {
				node.Grouping = s.withKept(node.Grouping)
			}
		case *parser.BinaryExpr:
			if matching := node.VectorMatching; matching != nil && matching.On {
				matching.MatchingLabels = s.withKept(matching.MatchingLabels)
			}
		}
		return nil
	})
	return query
}

// processMetrics lack the targets' labels, which the selector may name. Rules join them to
// llmload_target_replicas instead.
var processMetrics = []string{
	"llmload_paused",
	"llmload_pushing",
	"llmload_clock_timestamp_seconds",
	"llmload_frozen_seconds_total",
	"llmload_config_last_reload_successful",
}

func (s scope) matchersFor(series string) []*labels.Matcher {
	switch {
	case series == lastPushName:
		return s.raw
	case strings.HasPrefix(series, "llmload:") || series == "ALERTS":
		return s.recorded
	case strings.HasPrefix(series, "llmload_") && !slices.Contains(processMetrics, series):
		return s.raw
	}
	return nil
}

func (s scope) withKept(names []string) []string {
	target := slices.IndexFunc(names, func(name string) bool { return name == "target" || name == "backends" })
	if target < 0 {
		return names
	}
	return slices.Insert(names, target+1, s.kept...)
}

// duration shortens a duration that is outside any query.
func (s scope) duration(text string) string {
	if text == "" || s.speedup == 1 {
		return text
	}
	return model.Duration(s.shorten(mustParseDuration(text))).String()
}

func (s scope) shorten(d time.Duration) time.Duration {
	return (d / time.Duration(s.speedup)).Round(time.Millisecond)
}

func mustParseDuration(text string) time.Duration {
	d, err := model.ParseDuration(text)
	if err != nil {
		panic(err) // only the rules' own literals come here
	}
	return time.Duration(d)
}
