package collector

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/llmload/llmload/internal/catalog"
	"github.com/llmload/llmload/internal/settings"
	"github.com/llmload/llmload/loadgen/config"
)

const maxEdges = 200

// HistogramConfig says in which forms the canary's histograms are exported.
type HistogramConfig struct {
	Classic bool `yaml:"classic"`
	Native  bool `yaml:"native"`
	// Buckets replaces classic edges. Its keys are metric names without llmload_ and _seconds.
	Buckets map[string][]time.Duration `yaml:"buckets,omitempty"`
}

// SetDefaults gives every key its default.
func (c *HistogramConfig) SetDefaults() { *c = HistogramConfig{Classic: true, Native: true} }

// Validate reports the first fault in c.
func (c HistogramConfig) Validate() error {
	if !c.Classic && !c.Native {
		return errors.New("classic and native are both off; turn one on")
	}
	var known []string
	for metric := range defaultEdges() {
		if key, timed := bucketsKey(metric); timed {
			known = append(known, key)
		}
	}
	slices.Sort(known)
	for _, key := range slices.Sorted(maps.Keys(c.Buckets)) {
		edges := c.Buckets[key]
		var err error
		switch {
		case !slices.Contains(known, key):
			err = settings.Errorf(key, "unknown histogram; use one of %s", strings.Join(known, ", "))
		case len(edges) == 0 || len(edges) > maxEdges:
			err = settings.Errorf(key, "give from 1 to %d edges", maxEdges)
		case slices.Min(edges) <= 0:
			err = settings.Errorf(key, "every edge must be above zero")
		}
		if err != nil {
			return settings.Under("buckets", err)
		}
	}
	return nil
}

func bucketsKey(metric *catalog.Metric) (key string, timed bool) {
	return strings.CutSuffix(strings.TrimPrefix(metric.Name, "llmload_"), "_seconds")
}

func defaultEdges() map[*catalog.Metric][]float64 {
	// Ten edges a decade are 26% apart, so a shift of a quarter moves a latency a whole bucket.
	fine := []float64{100, 125, 160, 200, 250, 320, 400, 500, 630, 800}
	coarse := []float64{100, 200, 500}
	var lengths []float64
	for tokens := 1.0; tokens <= 1<<18; tokens *= 4 {
		lengths = append(lengths, tokens)
	}
	return map[*catalog.Metric][]float64{
		catalog.TTFT:            decades(fine, 0.005, 80),
		catalog.FirstAnswer:     decades(fine, 0.01, 320),
		catalog.ITL:             decades(fine, 0.001, 32),
		catalog.TPOT:            decades(fine, 0.001, 2),
		catalog.RequestDuration: decades(fine, 0.01, 630),
		catalog.NormalizedTPOT:  decades(coarse, 0.001, 5),
		catalog.Phase:           decades(coarse, 0.001, 50),
		catalog.ErrorDuration:   {0.01, 0.1, 0.5, 2, 10, 30, 60, 120},
		catalog.ScheduleDelay:   decades(coarse, 0.0001, 1),
		catalog.ConnectDuration: {0.001, 0.01, 0.1, 1, 10},
		catalog.TLSDuration:     decades(coarse, 0.001, 10),
		catalog.PromptLength:    lengths,
		catalog.OutputLength:    lengths,
	}
}

// decades repeats steps in each power of ten from least to most. One division of whole numbers
// gives each edge, so that it prints as it is written.
func decades(steps []float64, least, most float64) []float64 {
	var edges []float64
	for power := 6; power >= 0; power-- {
		for _, step := range steps {
			if edge := step / math.Pow10(power); edge >= least && edge <= most {
				edges = append(edges, edge)
			}
		}
	}
	return edges
}

// edges gives all profiles the same edges, so that their buckets can be added up.
func (c HistogramConfig) edges(slos []config.SLO) map[*catalog.Metric][]float64 {
	all := defaultEdges()
	add := func(metric *catalog.Metric, edges ...time.Duration) {
		for _, edge := range edges {
			if edge > 0 {
				all[metric] = append(all[metric], float64(edge)/float64(time.Second))
			}
		}
	}
	for _, slo := range slos {
		slo = slo.Resolved()
		add(catalog.TTFT, slo.TTFT)
		add(catalog.TPOT, slo.TPOT)
		add(catalog.RequestDuration, slo.E2E)
	}
	for metric := range all {
		if key, _ := bucketsKey(metric); c.Buckets[key] != nil {
			all[metric] = nil
			add(metric, c.Buckets[key]...)
		}
		slices.Sort(all[metric])
		all[metric] = slices.Compact(all[metric])
	}
	return all
}
