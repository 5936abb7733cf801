package alerts

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/llmload/llmload/alerts/internal/ruler"
)

func TestEveryRecordedSeriesHasAReader(t *testing.T) {
	for _, name := range unread(loadRules(t, DefaultOptions()), panelReads(t)) {
		t.Errorf("no alert or panel reads %s, directly or through other rules", name)
	}
}

func TestReadersAreFollowedByLabelAndNotInCircles(t *testing.T) {
	rules, err := ruler.Load([]byte(`
groups:
  - name: test
    rules:
      - {record: recent, expr: up, labels: {statistic: mean}}
      - {record: recent, expr: up, labels: {statistic: p50}}
      - {record: before, expr: recent offset 8m}
      - {record: held, expr: held or before}
      - {alert: Slow, expr: 'before{statistic="mean"} > 1'}`))
	if err != nil {
		t.Fatal(err)
	}
	if got := unread(rules, nil); !slices.Equal(got, []string{`recent{statistic="p50"}`, "held{}"}) {
		t.Errorf("got %v", got)
	}
}

// unread names the recording rules that no alert and none of the panels' selectors lead to.
func unread(rules []ruler.Rule, panels []*parser.VectorSelector) []string {
	r := readers{
		rules: rules,
		read:  make(map[int]bool),
		seen:  make(map[string]bool),
	}
	r.follow(panels, nil)
	for _, rule := range rules {
		if rule.Alert != "" {
			r.follow(rule.Reads, nil)
		}
	}
	var names []string
	for i, rule := range rules {
		if rule.Record != "" && !r.read[i] {
			names = append(names, rule.Record+labels.FromMap(rule.Labels).String())
		}
	}
	return names
}

type readers struct {
	rules []ruler.Rule
	read  map[int]bool
	seen  map[string]bool
}

// follow marks the rules that feed the selectors. Several rules may record one name under their own labels, so
// a reader's matchers are carried down, as wanted, to the rule that sets each label.
func (r readers) follow(selectors []*parser.VectorSelector, wanted []*labels.Matcher) {
	for _, selector := range selectors {
		matchers := slices.Concat(wanted, selector.LabelMatchers)
		matchers = slices.DeleteFunc(matchers, r.setByNoRule)
		for i, rule := range r.rules {
			if rule.Record != selector.Name {
				continue
			}
			rest, matched := matchOwnLabels(rule, matchers)
			visit := fmt.Sprint(i, rest)
			if !matched || r.seen[visit] {
				continue
			}
			r.seen[visit] = true
			r.read[i] = true
			r.follow(rule.Reads, rest)
		}
	}
}

// setByNoRule finds the matchers that can turn no rule away. Each one carried down would double the visits.
func (r readers) setByNoRule(m *labels.Matcher) bool {
	return !slices.ContainsFunc(r.rules, func(rule ruler.Rule) bool { return rule.Labels[m.Name] != "" })
}

// matchOwnLabels tries the matchers on the labels that a rule sets. It returns the others, sorted and once each.
func matchOwnLabels(rule ruler.Rule, matchers []*labels.Matcher) (rest []*labels.Matcher, matched bool) {
	for _, m := range matchers {
		value, own := rule.Labels[m.Name]
		if own && !m.Matches(value) {
			return nil, false
		}
		if !own && m.Name != "__name__" {
			rest = append(rest, m)
		}
	}
	slices.SortFunc(rest, func(a, b *labels.Matcher) int { return strings.Compare(a.String(), b.String()) })
	return slices.CompactFunc(rest, func(a, b *labels.Matcher) bool { return a.String() == b.String() }), true
}

// panelReads takes the dashboards from their files, since imports never run up.
func panelReads(t *testing.T) []*parser.VectorSelector {
	t.Helper()
	paths, _ := filepath.Glob("../dashboards/*.json")
	if len(paths) == 0 {
		t.Fatal("found no dashboards")
	}
	var reads []*parser.VectorSelector
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var board struct {
			Panels []struct{ Targets []struct{ Expr string } }
		}
		if err := json.Unmarshal(text, &board); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		for _, panel := range board.Panels {
			for _, target := range panel.Targets {
				query := strings.NewReplacer("$__rate_interval", "1m", "$__range", "1h").Replace(target.Expr)
				expr, err := ruler.Parser.ParseExpr(query)
				if err != nil {
					t.Fatalf("%s: %v", path, err)
				}
				reads = append(reads, ruler.Selectors(expr)...)
			}
		}
	}
	return reads
}
