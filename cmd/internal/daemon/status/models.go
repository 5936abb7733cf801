package status

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// modelVerdict is the worst that can be said of a model, in any of its target's profiles.
type modelVerdict struct {
	name string
	finding
}

// judgeModels judges each model's flows alone. The caller holds the profile's lock.
func (p *profile) judgeModels(rates map[*flow]float64, now time.Duration) []modelVerdict {
	var verdicts []modelVerdict
	for m, own := range byModel(rates) {
		verdict := m.judge(takeCensus(own, now), now)
		verdicts = append(verdicts, modelVerdict{m.name, verdict.in(p.profile)})
	}
	return verdicts
}

// byModel leaves out the flows that wait for the server to list a model.
func byModel(rates map[*flow]float64) map[*model]map[*flow]float64 {
	split := make(map[*model]map[*flow]float64)
	for f, rate := range rates {
		if f.Model == "" {
			continue
		}
		if split[f.model] == nil {
			split[f.model] = make(map[*flow]float64)
		}
		split[f.model][f] = rate
	}
	return split
}

// worstOfEach keeps one verdict for each model, and puts the worst first.
func worstOfEach(verdicts []modelVerdict) []modelVerdict {
	slices.SortStableFunc(verdicts, func(a, b modelVerdict) int {
		return cmp.Or(cmp.Compare(a.health, b.health), cmp.Compare(a.name, b.name))
	})
	seen := make(map[string]bool)
	return slices.DeleteFunc(verdicts, func(v modelVerdict) bool {
		repeated := seen[v.name]
		seen[v.name] = true
		return repeated
	})
}

// judgeTarget weighs the verdict on all of a target's traffic against those on its models, which come worst first.
// The first can miss one model among many, and the others a fault that is spread thinly over all.
func judgeTarget(whole finding, models []modelVerdict) finding {
	if len(models) < 2 {
		return whole
	}
	first := models[0]
	var alike []string
	for _, m := range models {
		if m.health == first.health {
			alike = append(alike, m.name)
		}
	}
	some := fmt.Sprintf("%d of %d models: %s", len(alike), len(models), nameSome(alike))
	isWell := func(m modelVerdict) bool { return m.health.isWell() }
	switch {
	case len(alike) == len(models):
		return worst([]finding{whole, first.finding})
	case whole.health < first.health:
		return whole
	case first.health == failing:
		return finding{modelsFailing, some}
	case first.health.isTrouble():
		return finding{first.health, some}
	case first.health == asleep && slices.ContainsFunc(models, isWell):
		return found(remarked, "%d of %d models asleep: %s", len(alike), len(models), nameSome(alike))
	default:
		return whole
	}
}
