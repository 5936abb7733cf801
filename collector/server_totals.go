package collector

import (
	"slices"
	"sync"

	dto "github.com/prometheus/client_model/go"

	"github.com/llmload/llmload/collector/internal/enginepage"
	"github.com/llmload/llmload/collector/scrape"
	"github.com/llmload/llmload/internal/catalog"
)

// isAddedUp reports whether a server's metric goes into its fleet's total, and has no series of its own.
// Of the timings, only the queue's is read by replica.
func isAddedUp(server *scrape.Server, metric *catalog.Metric) bool {
	return metric.Type == catalog.Histogram && metric != catalog.ServerQueueTime && !server.KeepsBuckets()
}

// fleetTotals adds up the timings of each target's replicas. A total starts at zero and takes only what a replica
// has gained, so it neither falls nor leaps when one comes, goes or restarts.
type fleetTotals struct {
	mu    sync.Mutex
	byKey map[totalKey]amounts
}

type amounts struct{ sum, count float64 }

type totalKey struct {
	metric        *catalog.Metric
	target, model string
}

type countedKey struct {
	metric        *catalog.Metric
	model, engine string
}

type fleetTotal struct {
	totalKey
	amounts
	labels []*dto.LabelPair
}

// update returns the totals that any of the readings has a part in. The lock must be held.
func (f *fleetTotals) update(readings []serverReading) (totals []fleetTotal) {
	places := make(map[totalKey]int)
	for _, r := range readings {
		r.eachGain(func(key totalKey, gain amounts) {
			place, known := places[key]
			if !known {
				place, places[key] = len(totals), len(totals)
				totals = append(totals, fleetTotal{key, f.byKey[key], totalLabels(r.server, key.model)})
			}
			totals[place].sum += gain.sum
			totals[place].count += gain.count
		})
	}
	f.byKey = make(map[totalKey]amounts, len(totals))
	for _, total := range totals {
		f.byKey[total.totalKey] = total.amounts
	}
	return totals
}

// eachGain gives what each of a server's timings has gained since it was last asked.
func (r serverReading) eachGain(gained func(totalKey, amounts)) {
	if r.reading.Status != scrape.Up || r.reading.Mixed {
		return
	}
	before := r.kept.counted
	r.kept.counted = make(map[countedKey]amounts, len(before))
	for _, stable := range r.reading.Page.Stable {
		if !isAddedUp(r.server, stable.Metric) {
			continue
		}
		for _, series := range stable.Series {
			key := countedKey{metric: stable.Metric, model: series.Label("model"), engine: series.Label("engine")}
			now := amounts{sum: series.Value, count: series.Count}
			r.kept.counted[key] = now
			old, known := before[key]
			switch {
			case !known:
				old = now
			case now.count < old.count || now.sum < old.sum:
				old = amounts{} // it has restarted
			}
			gain := amounts{sum: now.sum - old.sum, count: now.count - old.count}
			gained(totalKey{metric: stable.Metric, target: r.server.Target, model: key.model}, gain)
		}
	}
}

func totalLabels(server *scrape.Server, model string) []*dto.LabelPair {
	labels := slices.DeleteFunc(ownLabels(server), func(label enginepage.Label) bool { return label.Name == "replica" })
	if model != "" {
		labels = append(labels, enginepage.Label{Name: "model", Value: model})
	}
	return labelPairs(nil, labels)
}
