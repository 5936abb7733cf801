package report

import (
	"cmp"
	"slices"
)

// Capacity is the highest rate found to meet an SLO. The true capacity is from Rate to MissedAt.
type Capacity struct {
	SLO string `json:"slo"`
	// Rate is 0 if no rate met the SLO, and MissedAt if none missed it.
	Rate     float64 `json:"rate"`
	MissedAt float64 `json:"missed_at"`
}

// CapacityFor reads an SLO's capacity from the stages that had a rate. A rate above one that missed
// does not count, and nor does a stage with a problem, which says nothing of the server.
func CapacityFor(slo string, stages []Stage) Capacity {
	capacity := Capacity{SLO: slo}
	trials := slices.DeleteFunc(slices.Clone(stages), func(stage Stage) bool { return stage.Load.Rate == 0 || len(stage.Problems) > 0 })
	slices.SortStableFunc(trials, func(a, b Stage) int { return cmp.Compare(a.Load.Rate, b.Load.Rate) })
	for _, trial := range trials {
		judged := false
		for _, verdict := range trial.SLOs {
			if verdict.Name != slo {
				continue
			}
			if verdict.Standing == SLOMissed {
				capacity.MissedAt = trial.Load.Rate
				return capacity
			}
			judged = judged || verdict.Judged > 0
		}
		if judged {
			capacity.Rate = trial.Load.Rate
		}
	}
	return capacity
}

// SLONames lists the SLOs that judged any of the stages.
func SLONames(stages []Stage) []string {
	var names []string
	for _, stage := range stages {
		for _, verdict := range stage.SLOs {
			if !slices.Contains(names, verdict.Name) {
				names = append(names, verdict.Name)
			}
		}
	}
	return names
}

// verdicts gives the verdicts at the capacity or, if no rate met the SLO, at the lowest that missed it.
// A run that ends before any rate is judged has those of its worst stage.
func (c Capacity) verdicts(stages []Stage) []Verdict {
	if rate := cmp.Or(c.Rate, c.MissedAt); rate > 0 {
		stages = slices.DeleteFunc(slices.Clone(stages), func(stage Stage) bool { return stage.Load.Rate != rate })
	}
	return slices.DeleteFunc(worstVerdicts(stages), func(verdict Verdict) bool { return verdict.Name != c.SLO })
}

func (c Capacity) String() string {
	switch {
	case c.Rate == 0 && c.MissedAt == 0:
		return "not found"
	case c.Rate == 0:
		return "none: missed even at " + Number(c.MissedAt) + " requests/s"
	case c.MissedAt == 0:
		return "at least " + Number(c.Rate) + " requests/s"
	}
	return Number(c.Rate) + " requests/s (missed at " + Number(c.MissedAt) + ")"
}
