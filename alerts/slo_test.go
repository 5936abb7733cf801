package alerts

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/llmload/llmload/alerts/internal/ruler"
)

// The fault of a catalogue begins and ends at these times.
const (
	faultBegins = 70 * time.Minute
	faultEnds   = 100 * time.Minute
)

// catalogue simulates one target's models, named m0 and up, under an objective of 99%.
type catalogue struct {
	models, replicas int
	// perMinute is each model's mean rate on each replica.
	perMinute float64
	// missing is the chance of a miss during the fault. At other times it is one in a thousand.
	missing func(model, replica int) float64
	// firstGoes has m0 leave the catalogue when the fault ends.
	firstGoes bool
}

func (c catalogue) scraped(random *rand.Rand, length time.Duration) *ruler.Store {
	s := ruler.NewStore()
	for at := time.Duration(0); at <= length; at += time.Minute {
		s.Named("llmload_target_replicas", "target", "t").Add(at, float64(c.replicas))
	}
	for model := range c.models {
		end := length
		if c.firstGoes && model == 0 {
			end = faultEnds
		}
		flow := []string{"target", "t", "profile", "p", "model", fmt.Sprint("m", model)}
		objective := s.Named("llmload_slo_objective_ratio", append(flow, "slo", "s")...)
		for at := time.Duration(0); at <= end; at += time.Minute {
			objective.Add(at, 0.99)
		}
		objective.Add(end+time.Minute, ruler.Stale)
		for replica := range c.replicas {
			labels := slices.Concat(flow, []string{"replica", fmt.Sprint("r", replica)})
			c.count(s, random, labels, c.missing(model, replica), end)
		}
	}
	return s
}

func (c catalogue) count(s *ruler.Store, random *rand.Rand, flow []string, inFault float64, end time.Duration) {
	named := func(name string, own ...string) *ruler.Series { return s.Named(name, slices.Concat(flow, own)...) }
	metSeries := named("llmload_slo_requests_total", "slo", "s", "result", "met")
	missedSeries := named("llmload_slo_requests_total", "slo", "s", "result", "missed")
	errors := named("llmload_requests_total", "outcome", "error")
	gap := poisson(c.perMinute / 60)
	var met, missed float64
	next := gap(random, 0)
	for at := time.Duration(0); at <= end; at += time.Minute {
		for ; next <= at; next += gap(random, next) {
			chance := 0.001
			if next >= faultBegins && next < faultEnds {
				chance = max(chance, inFault)
			}
			if random.Float64() < chance {
				missed++
			} else {
				met++
			}
		}
		metSeries.Add(at, met)
		missedSeries.Add(at, missed)
		errors.Add(at, 0)
	}
}

func TestABurnPagesForItsModelOrOnceForTheTarget(t *testing.T) {
	t.Parallel()
	first := func(count int, share float64) func(int, int) float64 {
		return func(model, _ int) float64 {
			if model < count {
				return share
			}
			return 0
		}
	}
	firstReplica := func(_, replica int) float64 { return float64(1 - min(1, replica)) }
	const wholeTarget = ""
	rules := ruler.NeededFor(loadRules(t, DefaultOptions()), fastBurn.alert)
	for name, c := range map[string]struct {
		catalogue
		// want has the model of each page, from before the fault until all have ended.
		want []string
	}{
		"none":                  {catalogue{30, 1, 6, first(0, 1), false}, nil},
		"one of thirty":         {catalogue{30, 1, 6, first(1, 1), false}, []string{"m0"}},
		"three of thirty":       {catalogue{30, 1, 6, first(3, 1), false}, []string{"m0", "m1", "m2"}},
		"one of two":            {catalogue{2, 1, 6, first(1, 1), false}, []string{"m0"}},
		"one, on both replicas": {catalogue{5, 2, 6, first(1, 1), false}, []string{"m0"}},
		"one, which then goes":  {catalogue{3, 1, 6, first(1, 1), true}, []string{"m0"}},
		"the only one":          {catalogue{1, 1, 6, first(1, 1), false}, []string{wholeTarget}},
		"all thirty":            {catalogue{30, 1, 6, first(30, 1), false}, []string{wholeTarget}},
		"twenty of thirty":      {catalogue{30, 1, 6, first(20, 1), false}, []string{wholeTarget}},
		"half of each's":        {catalogue{30, 1, 6, first(30, 0.5), false}, []string{wholeTarget}},
		"all, too few of each":  {catalogue{30, 1, 0.2, first(30, 1), false}, []string{wholeTarget}},
		"one replica's":         {catalogue{5, 3, 6, firstReplica, false}, nil},
	} {
		const length = faultEnds + 40*time.Minute
		var got []string
		for _, page := range runRules(t, rules, c.scraped(rand.New(rand.NewPCG(1, 2)), length), length).Firing {
			got = append(got, page.Labels.Get("model"))
			if page.From < faultBegins || page.From > faultEnds || page.To < faultEnds || page.To == length {
				t.Errorf("%s: %s fires from %s to %s", name, page.Labels, page.From, page.To)
			}
		}
		if slices.Sort(got); !slices.Equal(got, c.want) {
			t.Errorf("%s: pages for %q, want %q", name, got, c.want)
		}
	}
}
