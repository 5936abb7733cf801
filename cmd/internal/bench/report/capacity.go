package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/llmload/llmload/cmd/internal/stats"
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
	trials := slices.DeleteFunc(slices.Clone(stages), func(stage Stage) bool {
		return stage.Load.Rate == 0 || len(stage.Problems) > 0
	})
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

// missTable says what went wrong at the rate above each capacity.
func (r *Report) missTable() table {
	misses := table{Title: "What the next rate missed", Columns: []string{"SLO", "Requests/s", "Why"}, Words: 3}
	for _, capacity := range r.Capacity {
		for _, stage := range r.Stages {
			for _, verdict := range stage.SLOs {
				missedHere := capacity.MissedAt > 0 && stage.Load.Rate == capacity.MissedAt
				if missedHere && verdict.Name == capacity.SLO && verdict.Standing == SLOMissed {
					misses.add(verdict.Subject(stage.SLOs), Number(stage.Load.Rate), stage.whyMissed(verdict))
				}
			}
		}
	}
	return misses
}

func (s *Stage) whyMissed(v Verdict) string {
	why := []string{"The objective is " + Percent(v.Objective) + ", and " + v.Evidence()}
	for i, count := range []int{v.MissedBy.TTFT, v.MissedBy.TPOT, v.MissedBy.E2E} {
		latency := chartedLatencies[i]
		if spread := latency.spread(s.Successes.Latency); count > 0 && spread != nil {
			why = append(why, fmt.Sprintf("%s: limit %s, p99 %s, worst %s",
				latency.title, Time(latency.limit(v)), Time(spread.P99), Time(spread.Max)))
		}
	}
	if v.Attainment >= v.Objective {
		why = append(why, "The notes say why that was not enough")
	}
	return strings.Join(why, ". ")
}

// scenarioTable sets a search's offline stage beside its capacities, as MLPerf has its scenarios.
func (r *Report) scenarioTable() table {
	scenarios := table{
		Title:   "Scenarios",
		Columns: []string{"Scenario", "Verdict", "Requests/s", "Out tok/s", "TTFT p99", "TPOT p99"},
		Words:   2,
	}
	if r.Kind != KindSearch || len(r.Stages) == 0 || r.Stages[0].Load.Type != AllAtOnce {
		return scenarios
	}
	add := func(name, verdict string, stage Stage) {
		done, none := stage.Successes, new(stats.Distribution)
		ttft := cmp.Or(done.Latency.TTFT, none)
		tpot := cmp.Or(done.Latency.TPOT, none)
		scenarios.add(name, verdict, Number(done.Throughput.Requests), Number(done.Throughput.OutputTokens),
			Time(ttft.P99), Time(tpot.P99))
	}
	offline := "all answered"
	if failed := r.Stages[0].Failures.Count; failed > 0 {
		offline = counted(failed, "request", "requests") + " failed"
	}
	add("offline", offline, r.Stages[0])
	for _, capacity := range r.Capacity {
		for _, verdict := range capacity.verdicts(r.Stages) {
			stage := r.Stages[verdict.Stage]
			add(verdict.Subject(r.SLOs), verdict.Standing.String()+" at "+stage.Load.String(), stage)
		}
	}
	return scenarios
}
