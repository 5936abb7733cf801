package ruler

import (
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/model/rulefmt"
	"github.com/prometheus/prometheus/promql/parser"
)

// Parser reads PromQL as the engine does.
var Parser = parser.NewParser(parser.Options{})

// Rule is a rule as Prometheus reads it from the file.
type Rule struct {
	rulefmt.Rule
	Interval time.Duration
	Reads    []*parser.VectorSelector
}

// Load reads a rule file.
func Load(text []byte) ([]Rule, error) {
	file, errs := rulefmt.Parse(text, false, model.LegacyValidation, Parser, slog.New(slog.DiscardHandler))
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	var rules []Rule
	for _, g := range file.Groups {
		for _, r := range g.Rules {
			expr, _ := Parser.ParseExpr(r.Expr) // rulefmt has checked it
			rules = append(rules, Rule{
				Rule:     r,
				Interval: time.Duration(g.Interval),
				Reads:    Selectors(expr),
			})
		}
	}
	return rules, nil
}

// Selectors lists the series that a query reads.
func Selectors(expr parser.Expr) []*parser.VectorSelector {
	var selectors []*parser.VectorSelector
	parser.Inspect(expr, func(node parser.Node, _ []parser.Node) error {
		if selector, ok := node.(*parser.VectorSelector); ok {
			selectors = append(selectors, selector)
		}
		return nil
	})
	return selectors
}

// Uses reports whether the rule reads a metric.
func (r Rule) Uses(name string) bool {
	return slices.ContainsFunc(r.Reads, func(s *parser.VectorSelector) bool { return s.Name == name })
}

func (r Rule) labelled(set labels.Labels) labels.Labels {
	builder := labels.NewBuilder(set).Set("__name__", r.Record)
	for name, text := range r.Labels {
		builder.Set(name, text)
	}
	return builder.Labels()
}

// NeededFor keeps the named alerts and the recording rules that they rest on.
func NeededFor(rules []Rule, alerts ...string) []Rule {
	var needed []Rule
	for known := -1; known < len(needed); {
		known = len(needed)
		needed = slices.DeleteFunc(slices.Clone(rules), func(r Rule) bool {
			readsIt := func(other Rule) bool { return other.needs(r) }
			return !slices.Contains(alerts, r.Alert) && !slices.ContainsFunc(needed, readsIt)
		})
	}
	return needed
}

// needs tells apart the rules that record one name, by the labels that they set.
func (r Rule) needs(source Rule) bool {
	rulesOut := func(m *labels.Matcher) bool {
		value, set := source.Labels[m.Name]
		return set && !m.Matches(value)
	}
	return slices.ContainsFunc(r.Reads, func(read *parser.VectorSelector) bool {
		return read.Name == source.Record && !slices.ContainsFunc(read.LabelMatchers, rulesOut)
	})
}

// loopFirst moves the first rule, and all that it leads to, ahead of the others. A loop may span two groups, with
// rules between its halves that only read it.
func loopFirst(rules []Rule) []Rule {
	inLoop := make([]bool, len(rules))
	var follow func(int)
	follow = func(i int) {
		inLoop[i] = true
		for j, source := range rules {
			if !inLoop[j] && rules[i].needs(source) {
				follow(j)
			}
		}
	}
	follow(0)
	var first, rest []Rule
	for i, r := range rules {
		if inLoop[i] {
			first = append(first, r)
		} else {
			rest = append(rest, r)
		}
	}
	return append(first, rest...)
}

// loop returns how many of the first rules read one another's past, and the least offset at which they do.
// It is 1 and 0 for a rule that reads its own last value, and 0 for one that is in no loop.
func loop(rules []Rule) (length int, offset time.Duration) {
	for i := 0; i == 0 || i < length; i++ {
		for _, read := range rules[i].Reads {
			for j := i; j < len(rules); j++ {
				// Several rules may record one name, and a rule reads only those above it at no offset.
				if rules[j].Record != read.Name || j > i && read.OriginalOffset == 0 {
					continue
				}
				if length == 0 || read.OriginalOffset < offset {
					offset = read.OriginalOffset
				}
				length = max(length, j+1)
			}
		}
	}
	return length, offset
}
