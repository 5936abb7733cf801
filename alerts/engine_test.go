package alerts

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/prometheus/model/labels"

	"github.com/llmload/llmload/alerts/internal/ruler"
	"github.com/llmload/llmload/collector"
	"github.com/llmload/llmload/internal/testkit"
	"github.com/llmload/llmload/loadgen"
	"github.com/llmload/llmload/loadgen/config"
)

// These tests run the real engine and collector on a fake clock, and give what they export to the real rules.

// hangs stands for a status that never comes.
const hangs = -1

// incident is a platform on which some requests get a status from one time to another.
type incident struct {
	load             config.Load
	models, replicas int
	// hits is a pattern of words, such as "m1 m2" or "r0". Empty means all requests.
	hits             string
	status           int
	from, to, length time.Duration
	// restart is when llmload starts afresh, if it does.
	restart time.Duration
}

func (i incident) config() config.Config {
	var target config.Target
	var profile config.Profile
	target.SetDefaults()
	target.Name, target.URL, target.Discovered = "t", "http://server", i.replicas > 0
	target.Models = make(map[string]float64)
	for n := range max(1, i.models) {
		target.Models[fmt.Sprint("m", n)] = 1
	}
	profile.SetDefaults()
	profile.Load, profile.Dataset.PromptTokens.Mean = i.load, 8
	slo := config.SLO{Name: "up", E2E: time.Minute, Objective: 0.99}
	return config.Config{Targets: []config.Target{target}, Profiles: []config.Profile{profile}, SLOs: []config.SLO{slo}}
}

func (i incident) server(start time.Time) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var body struct{ Model string }
		text, _ := io.ReadAll(r.Body)
		_ = json.Unmarshal(text, &body)
		replica, _, _ := strings.Cut(r.Host, ":")
		hits, at := strings.Fields(i.hits), time.Since(start)
		hit := len(hits) == 0 || slices.Contains(hits, body.Model) || slices.Contains(hits, replica)
		switch {
		case !hit || at < i.from || at >= i.to:
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"a"},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n")
		case i.status == hangs:
			<-r.Context().Done()
		default:
			if i.status == http.StatusServiceUnavailable {
				w.Header().Set("Retry-After", "30")
			}
			w.WriteHeader(i.status)
		}
	}
}

// play returns what was scraped, and the delay that llmload check gives for the first model.
func (i incident) play(t *testing.T, rules []ruler.Rule) (store *ruler.Store, promised time.Duration) {
	store = ruler.NewStore()
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		dial := testkit.Serve(t, i.server(start))
		for _, until := range []time.Duration{i.restart, i.length} {
			traffic, registry := collector.New(collector.HistogramConfig{Classic: true}), prometheus.NewRegistry()
			registry.MustRegister(traffic)
			engine := loadgen.New(loadgen.Options{Observer: traffic, Dial: dial})
			plan, err := engine.Prepare(t.Context(), i.config())
			if err != nil {
				t.Fatal(err)
			}
			outlook := plan.Outlooks("t")[0]
			promised = PageDelay(outlook.First, outlook.Second, outlook.Neighbour)
			if until > 0 {
				engine.Commit(plan)
			}
			var replicas []loadgen.Replica
			for n := range i.replicas {
				replicas = append(replicas, loadgen.Replica{Name: fmt.Sprint("r", n), Address: fmt.Sprintf("r%d:1", n)})
			}
			engine.SetReplicas("t", replicas)
			for time.Since(start) < until {
				synctest.Wait()
				families, _ := registry.Gather()
				keep(store, families, rules, time.Since(start))
				store.Named("llmload_target_replicas", "target", "t").Add(time.Since(start), float64(max(1, i.replicas)))
				time.Sleep(30 * time.Second)
			}
			ended, end := context.WithCancel(t.Context())
			end()
			engine.Shutdown(ended)
		}
	})
	return store, promised
}

// keep stores the series that the rules read, and ends those that have gone. No count of errors shows a zero, which
// is the worst that a replica's can do.
func keep(store *ruler.Store, families []*dto.MetricFamily, rules []ruler.Rule, at time.Duration) {
	add := func(name string, m *dto.Metric, value float64, more ...string) {
		if !slices.ContainsFunc(rules, func(r ruler.Rule) bool { return r.Uses(name) }) {
			return
		}
		set := labels.NewBuilder(labels.FromStrings(append(more, "__name__", name)...))
		for _, pair := range m.GetLabel() {
			set.Set(pair.GetName(), pair.GetValue())
		}
		if value > 0 || name != "llmload_errors_total" {
			store.Series(set.Labels()).Add(at, value)
		}
	}
	for _, family := range families {
		for _, m := range family.GetMetric() {
			if h := m.GetHistogram(); h != nil {
				add(family.GetName()+"_count", m, float64(h.GetSampleCount()))
				add(family.GetName()+"_sum", m, h.GetSampleSum())
			} else if s := m.GetSummary(); s != nil {
				add(family.GetName()+"_count", m, float64(s.GetSampleCount()))
				for _, median := range s.GetQuantile() {
					add(family.GetName(), m, median.GetValue(), "quantile", "0.5")
				}
			} else {
				add(family.GetName(), m, m.GetCounter().GetValue()+m.GetGauge().GetValue())
			}
		}
	}
	for _, s := range store.ByName["llmload_errors_total"] {
		if s.Times[len(s.Times)-1] < at.Milliseconds() {
			s.Add(at, ruler.Stale)
		}
	}
}

func TestAnIncidentRaisesOneAlertAtAnyRate(t *testing.T) {
	const m, h = time.Minute, time.Hour
	rare := func(every time.Duration) config.Load { return config.Load{Every: every} }
	plain := func(gap time.Duration) config.Load { return config.Load{Every: gap}.AsRate() }
	busy := config.Load{Rate: 1, Seed: 1}
	rules := ruler.NeededFor(loadRules(t, DefaultOptions()), targetDown, "LLMLoadKeyRefused", "LLMLoadReplicaDown",
		"LLMLoadRequestsFailing", "LLMLoadReplicaFailing", "LLMLoadSkipping", "LLMLoadBackedOff")
	for name, c := range map[string]struct {
		incident
		// want has each alert, without LLMLoad, and then its model or replica.
		want []string
		// late is how much longer than the promised delay it may take.
		late time.Duration
	}{
		"503 for one model": {incident{busy, 3, 0, "m0", 503, 3 * m, 22 * m, 26 * m, 0}, []string{"TargetDown m0"}, 0},
		"404 for two of thirty": {
			incident{busy, 30, 0, "m0 m1", 404, 3 * m, 9 * m, 12 * m, 0}, []string{"TargetDown m0", "TargetDown m1"}, 0,
		},
		"401 for one model": {incident{busy, 2, 0, "m0", 401, 3 * m, 16 * m, 22 * m, 0}, []string{"TargetDown m0"}, 0},
		"one model hangs":   {incident{busy, 2, 0, "m0", hangs, 3 * m, 20 * m, 24 * m, 0}, []string{"TargetDown m0"}, 0},
		"one model on all replicas": {
			incident{busy, 2, 2, "m0", 500, 3 * m, 12 * m, 15 * m, 0}, []string{"TargetDown m0"}, 0,
		},
		"all of thirty": {incident{busy, 30, 0, "", 500, 3 * m, 8 * m, 13 * m, 0}, []string{"TargetDown"}, 0},
		"all of thirty hang": {
			incident{busy, 30, 0, "", hangs, 3 * m, 8 * m, 13 * m, 0}, []string{"TargetDown"}, 0,
		},
		"the key for all of ten": {
			incident{plain(m), 10, 0, "", 401, 12 * m, 40 * m, 55 * m, 0}, []string{"KeyRefused"}, 0,
		},

		"every 15m, through a restart": {
			incident{rare(15 * m), 1, 0, "", 503, 16 * m, 60 * m, 80 * m, 50 * m}, []string{"TargetDown"}, 0,
		},
		"every 15m, hung": {
			incident{rare(15 * m), 1, 0, "", hangs, 16 * m, 46 * m, 65 * m, 0}, []string{"TargetDown"}, 2 * m,
		},
		"every 15m, 400": {incident{rare(15 * m), 1, 0, "", 400, 16 * m, 46 * m, 65 * m, 0}, []string{"TargetDown"}, 0},
		"every 2h":       {incident{rare(2 * h), 1, 0, "", 500, 0, 4 * h, 4 * h, 0}, []string{"TargetDown"}, 0},
		"every 30m, a refused key": {
			incident{rare(30 * m), 1, 0, "", 401, 0, h, 95 * m, 0}, []string{"KeyRefused"}, 2 * m,
		},
		"every 5m, one model of three": {
			incident{rare(5 * m), 3, 0, "m0", 500, 16 * m, 46 * m, 65 * m, 0}, []string{"TargetDown m0"}, 0,
		},
		"every 5m, 403 for one of three": {
			incident{rare(5 * m), 3, 0, "m0", 403, 16 * m, 46 * m, 65 * m, 0}, []string{"TargetDown m0"}, 3 * m,
		},
		"every 2m, all of ten": {
			incident{rare(2 * m), 10, 0, "", 500, 21 * m, 50 * m, 75 * m, 0}, []string{"TargetDown"}, 0,
		},
		"every 15m, one replica of two": {
			incident{rare(15 * m), 1, 2, "r0", 500, 16 * m, 46 * m, 65 * m, 0}, []string{"ReplicaDown r0"}, 3 * m,
		},
		"every 15m, both replicas": {
			incident{rare(15 * m), 1, 2, "", 500, 16 * m, 46 * m, 65 * m, 0},
			[]string{"ReplicaDown r1", "TargetDown"}, 0,
		},

		"a plain hourly rate": {incident{plain(h), 1, 0, "", 500, m, 4 * h, 200 * m, 0}, []string{"TargetDown"}, 0},
		"a plain rate of one in 190s": {
			incident{plain(190 * time.Second), 1, 0, "", 500, 4 * m, 20 * m, 25 * m, 0}, []string{"TargetDown"}, 0,
		},
		"a plain rate, and a refused key": {
			incident{plain(30 * m), 1, 0, "", 401, m, 100 * m, 125 * m, 0}, []string{"KeyRefused"}, 2 * m,
		},
		"a plain rate, and one failure": {incident{plain(15 * m), 1, 0, "", 500, m, 16 * m, 40 * m, 0}, nil, 0},
		"thirty share a slow rate, and all fail": {
			incident{plain(15 * m), 30, 0, "", 500, m, 65 * m, 95 * m, 0}, []string{"TargetDown"}, 0,
		},
		"three share a slow rate, and one fails": {
			incident{plain(5 * m), 3, 0, "m0", 500, m, 50 * m, 65 * m, 0}, []string{"TargetDown m0"}, 0,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			store, promised := c.play(t, rules)
			var got []string
			for _, e := range runRules(t, rules, store, c.length).Firing {
				part := e.Labels.Get("model") + e.Labels.Get("replica")
				alert := strings.TrimPrefix(e.Rule.Alert, "LLMLoad") + " " + part
				got = append(got, strings.TrimSpace(alert))
				t.Logf("%s from %s to %s, and %s was promised", alert, e.From-c.from, e.To-c.from, promised)
				if e.From < c.from || e.From > c.from+promised+c.late {
					t.Errorf("%s fires after %s, want %s at most", alert, e.From-c.from, promised+c.late)
				}
				// The first replica to fail is a warning, until the second shows that all have.
				overtaken := c.hits == "" && e.Labels.Has("replica")
				endsInTime := e.To >= min(c.to, c.length) && (e.To == c.length) == (c.to >= c.length)
				if !endsInTime && !overtaken {
					t.Errorf("%s ends at %s, and the incident at %s", alert, e.To, c.to)
				}
			}
			if slices.Sort(got); !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestConfirmationsSpendNoErrorBudget(t *testing.T) {
	t.Parallel()
	rules := ruler.NeededFor(loadRules(t, DefaultOptions()), "LLMLoadSLOFastBurn")
	// One probe in four fails, with its three confirmations.
	const length = time.Hour
	i := incident{load: config.Load{Every: length / 4}, status: 500, from: length / 4, to: length / 2, length: length}
	store, _ := i.play(t, rules)
	outcome := runRules(t, rules, store, length)
	missed, err := outcome.Query(`sum(llmload:slo_missed:increase{window="1h"})`, length, length, time.Second)
	if err != nil || len(missed) != 1 || missed[0].Floats[0].F < 1 || missed[0].Floats[0].F > 1.1 {
		t.Errorf("the misses are %v (%v), want one", missed, err)
	}
}

// The same number of errors before and after a restart must not be taken for none.
func TestErrorsThatAppearAboveZeroAreCountedOnce(t *testing.T) {
	t.Parallel()
	const m, length = time.Minute, 30 * time.Minute
	rules := ruler.NeededFor(loadRules(t, DefaultOptions()), "LLMLoadStreamsStalling", targetDown)
	for name, c := range map[string]struct {
		// scrapes has a sign for each minute: the count of errors, or "-" for a scrape that failed.
		scrapes string
		// from is the minute at which the alert is due, or 0 for never.
		from time.Duration
	}{
		"the first":             {scrapes: "000000000000000000003333333333", from: 21},
		"soon after a start":    {scrapes: "-----------------0003333333333", from: 21},
		"again after a restart": {scrapes: "333333333333333333003333333333", from: 21},
		"old, after a gap":      {scrapes: "333--------------3333333333333"},
	} {
		store := ruler.NewStore()
		flow := []string{"target", "t", "model", "m", "profile", "p", "replica", "r"}
		failed := store.Named("llmload_requests_total", append(slices.Clip(flow), "outcome", "error")...)
		stalls := store.Named("llmload_errors_total", append(slices.Clip(flow), "class", "stall")...)
		for i, sign := range c.scrapes {
			at, count := time.Duration(i)*m, float64(sign-'0')
			store.Named("llmload_target_replicas", "target", "t").Add(at, 1)
			switch sign {
			case '-':
				failed.Add(at, ruler.Stale)
				stalls.Add(at, ruler.Stale)
			case '0':
				failed.Add(at, 0)
				stalls.Add(at, ruler.Stale)
			default:
				failed.Add(at, count)
				stalls.Add(at, count)
			}
		}
		outcome := runRules(t, rules, store, length)
		var from time.Duration
		for _, e := range outcome.Firing {
			from = e.From / m
		}
		if from != c.from {
			t.Errorf("%s: the alert fires at minute %d, want %d", name, from, c.from)
		}
		recent, err := outcome.Query(`llmload:flow_failures:increase3m`, 22*m, 22*m, time.Second)
		if c.from > 0 && (err != nil || len(recent) != 1 || recent[0].Floats[0].F != 3) {
			t.Errorf("%s: the recent failures are %v (%v), want 3", name, recent, err)
		}
	}
}
