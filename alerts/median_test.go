package alerts

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/llmload/llmload/alerts/internal/ruler"
	"github.com/llmload/llmload/collector"
	"github.com/llmload/llmload/internal/catalog"
	"github.com/llmload/llmload/loadgen"
)

// playSlowReplica sends the canary's rate to four replicas, of which r0 is slower by a factor from a given time.
// The same TTFTs go to a target that discovers them, and to one that has them as a gateway's backends.
func playSlowReplica(rules []ruler.Rule, seed uint64, factor float64, from, length time.Duration) *ruler.Store {
	const rate, spread = 0.07, 0.5
	store, draw := ruler.NewStore(), rand.New(rand.NewPCG(seed, 0))
	traffic, registry := collector.New(collector.HistogramConfig{Classic: true}), prometheus.NewRegistry()
	registry.MustRegister(traffic)
	replicas := make([][]loadgen.Recorder, 4)
	for i := range replicas {
		for _, target := range []string{"medians", "buckets"} {
			flow := loadgen.Flow{Target: target, Replica: fmt.Sprint("r", i), Backend: target == "buckets", Streamed: true}
			replicas[i] = append(replicas[i], traffic.Open(flow))
		}
	}
	for at := time.Duration(0); at < length; at += time.Second {
		for i, recorders := range replicas {
			ttft := float64(200*time.Millisecond) * math.Exp(spread*draw.NormFloat64())
			if i == 0 && at >= from {
				ttft *= factor
			}
			if draw.Float64() >= rate {
				continue
			}
			for _, r := range recorders {
				r.Output(loadgen.Output{Of: &loadgen.Send{Start: time.Unix(0, int64(at))}, At: time.Duration(ttft), First: true})
			}
		}
		if at%(30*time.Second) == 0 {
			families, _ := registry.Gather()
			keep(store, families, rules, at)
			keepTTFTBuckets(store, families, at)
			store.Named(catalog.TargetReplicas.Name, "target", "medians").Add(at, 4)
			store.Named(catalog.TargetReplicas.Name, "target", "buckets").Add(at, 1)
		}
	}
	return store
}

func keepTTFTBuckets(store *ruler.Store, families []*dto.MetricFamily, at time.Duration) {
	for _, family := range families {
		if family.GetName() != catalog.TTFT.Name {
			continue
		}
		for _, m := range family.GetMetric() {
			add := func(edge float64, count uint64) {
				pairs := []string{"le", fmt.Sprint(edge)}
				for _, pair := range m.GetLabel() {
					pairs = append(pairs, pair.GetName(), pair.GetValue())
				}
				store.Named(catalog.TTFT.Name+"_bucket", pairs...).Add(at, float64(count))
			}
			for _, bucket := range m.GetHistogram().GetBucket() {
				add(bucket.GetUpperBound(), bucket.GetCumulativeCount())
			}
			add(math.Inf(1), m.GetHistogram().GetSampleCount())
		}
	}
}

func TestMediansFindASlowReplicaAsSoonAsBucketsDo(t *testing.T) {
	t.Parallel()
	const from, length, seeds = 15 * time.Minute, 45 * time.Minute, 4
	rules := ruler.NeededFor(loadRules(t, DefaultOptions()), "LLMLoadReplicaSlow")
	delays := make(map[string]time.Duration)
	for seed := range uint64(seeds) {
		firing := runRules(t, rules, playSlowReplica(rules, seed, 3, from, length), length).Firing
		for _, e := range firing {
			delays[e.Labels.Get("target")] += (e.From - from) / seeds
			if e.Labels.Get("replica") != "r0" || e.From < from {
				t.Errorf("seed %d: %s fires at %s", seed, e.Labels, e.From)
			}
		}
		if len(firing) != 2 {
			t.Errorf("seed %d: %d alerts, want one for each target", seed, len(firing))
		}
	}
	if t.Log(delays); delays["medians"] > delays["buckets"]+30*time.Second {
		t.Errorf("the mean delays are %v", delays)
	}
}
