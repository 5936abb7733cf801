package collector

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/llmload/llmload/internal/yield"
)

// Gatherer gives what a registry of its parts would, at a fraction of the cost: the series of Traffic and Servers are
// distinct by construction, so it does not hash or sort them.
type Gatherer struct {
	Traffic *Traffic
	Servers *Servers
	// Others has the rest, and wins a name that a server uses for another type.
	Others prometheus.Gatherer
}

// Gather returns families in the order of their names. Their labels are shared, and must not be changed.
func (g Gatherer) Gather() ([]*dto.MetricFamily, error) {
	others, err := g.Others.Gather()
	byName := make(map[string]*dto.MetricFamily)
	for _, gathered := range others {
		byName[gathered.GetName()] = gathered
	}
	var work yield.Work
	var seen int
	add := func(of *family, metric *dto.Metric) {
		gathered := byName[of.name]
		if gathered == nil {
			gathered = &dto.MetricFamily{Name: new(of.name), Help: new(of.help), Type: new(of.kind)}
			byName[of.name] = gathered
		}
		// Prometheus refuses a whole page for one label that is not UTF-8.
		if gathered.GetType() == of.kind && !slices.ContainsFunc(metric.GetLabel(), isMalformed) {
			gathered.Metric = append(gathered.Metric, metric)
		}
		if seen++; seen%32 == 0 {
			work.Step()
		}
	}
	g.Traffic.export(add)
	g.Servers.export(add)
	maps.DeleteFunc(byName, func(_ string, gathered *dto.MetricFamily) bool { return len(gathered.GetMetric()) == 0 })
	return slices.SortedFunc(maps.Values(byName), func(a, b *dto.MetricFamily) int {
		return strings.Compare(a.GetName(), b.GetName())
	}), err
}

func isMalformed(label *dto.LabelPair) bool { return !utf8.ValidString(label.GetValue()) }
