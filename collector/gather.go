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
	page, err := g.Page()
	gathered := make([]*dto.MetricFamily, len(page))
	for i, family := range page {
		gathered[i] = family.whole()
	}
	return gathered, err
}

// Page is the series of one moment, by family.
type Page []*gatheredFamily

// Page has all that could be read, even with an error.
func (g Gatherer) Page() (Page, error) {
	others, err := g.Others.Gather()
	gathered := make(map[string]*gatheredFamily)
	for _, other := range others {
		gathered[other.GetName()] = &gatheredFamily{head: other}
	}
	var work yield.Work
	var seen int
	add := func(of *family, s sample) {
		// Prometheus refuses a whole page for one label that is not UTF-8.
		if slices.ContainsFunc(s.labels, isMalformed) {
			return
		}
		to := gathered[of.name]
		if to == nil {
			to = &gatheredFamily{head: &dto.MetricFamily{Name: new(of.name), Help: new(of.help), Type: new(of.kind)}}
			gathered[of.name] = to
		}
		if to.head.GetType() == of.kind {
			to.add(s)
		}
		if seen++; seen%32 == 0 {
			work.Step()
		}
	}
	g.Traffic.export(add)
	g.Servers.export(add)
	return slices.SortedFunc(maps.Values(gathered), func(a, b *gatheredFamily) int {
		return strings.Compare(a.head.GetName(), b.head.GetName())
	}), err
}

func isMalformed(label *dto.LabelPair) bool { return !utf8.ValidString(label.GetValue()) }

// gatheredFamily keeps most of a fleet's series as plain samples, which take a sixth of the memory of a dto.Metric.
type gatheredFamily struct {
	// head has the first series, and every histogram or summary.
	head *dto.MetricFamily
	// plain is in blocks, so that it grows without being copied.
	plain [][]sample
}

func (f *gatheredFamily) add(s sample) {
	const block = 64
	if len(f.head.GetMetric()) == 0 || s.distribution != nil {
		f.head.Metric = append(f.head.Metric, s.metric(f.head.GetType()))
		return
	}
	if len(f.plain) == 0 || len(f.plain[len(f.plain)-1]) == block {
		f.plain = append(f.plain, make([]sample, 0, block))
	}
	last := &f.plain[len(f.plain)-1]
	*last = append(*last, s)
}

func (f *gatheredFamily) whole() *dto.MetricFamily {
	metrics := slices.Clone(f.head.GetMetric())
	for _, block := range f.plain {
		for _, s := range block {
			metrics = append(metrics, s.metric(f.head.GetType()))
		}
	}
	return &dto.MetricFamily{Name: f.head.Name, Help: f.head.Help, Type: f.head.Type, Metric: metrics}
}
