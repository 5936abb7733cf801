// Package compare sets two reports side by side, and says which of their differences are more than chance.
package compare

import (
	"fmt"
	"math"
	"slices"

	"github.com/llmload/llmload/cmd/internal/bench/report"
	"github.com/llmload/llmload/cmd/internal/stats"
)

// finding is what a row shows.
type finding string

// The findings. A row that is not judged has none.
const (
	regression  finding = "regression"
	improvement finding = "improvement"
	noChange    finding = "no clear change"
	tooFew      finding = "too few samples"
)

// tableRow is one figure of both runs.
type tableRow struct {
	Name, Baseline, Candidate, Change, Interval string
	Finding                                     finding
}

// tableSection is the rows of one stage, or of the whole run.
type tableSection struct {
	Title string
	Rows  []tableRow
}

// Comparison is a candidate run set against a baseline.
type Comparison struct {
	// confidence is that of each interval.
	confidence float64
	sections   []tableSection
	Warnings   []string
	// Problems are why a comparison with no regression still proves nothing.
	Problems []string
}

// doubt is the chance that one figure's intervals, over all the stages, miss the truth.
const doubt = 0.01

// Reports compares two runs. A latency, throughput or capacity must change by more than the share threshold to count.
func Reports(baseline, candidate *report.Report, threshold float64) *Comparison {
	pairs := pairStages(baseline, candidate)
	test := tester{doubt: doubt / float64(max(len(pairs), 1)), threshold: threshold}
	c := &Comparison{confidence: 1 - test.doubt}
	for _, pair := range pairs {
		c.sections = append(c.sections, pair.section(test))
		c.warnOfLoads(pair)
	}
	if len(pairs) < max(len(baseline.Stages), len(candidate.Stages)) && baseline.Kind != report.KindSearch {
		c.warn("the baseline has %d stages and the candidate %d; only %d could be paired",
			len(baseline.Stages), len(candidate.Stages), len(pairs))
	}
	rows := append(c.capacityRows(baseline, candidate, test), c.accuracyRows(baseline, candidate, test)...)
	if len(rows) > 0 {
		c.sections = append(c.sections, tableSection{"Whole run", rows})
	}
	for i, run := range []*report.Report{baseline, candidate} {
		for _, problem := range run.Problems {
			c.Problems = append(c.Problems, []string{"the baseline", "the candidate"}[i]+" run failed: "+problem)
		}
	}
	switch {
	case len(c.sections) == 0:
		c.Problems = append(c.Problems, "the runs have no load in common, so nothing was compared")
	case len(pairs) > 0 && !slices.ContainsFunc(pairs, stagePair.hasInterval):
		c.Problems = append(c.Problems, "too few requests succeeded to compare any latency; run for longer")
	}
	return c
}

// Regressions counts the rows that got worse.
func (c *Comparison) Regressions() (count int) {
	for _, section := range c.sections {
		for _, row := range section.Rows {
			if row.Finding == regression {
				count++
			}
		}
	}
	return count
}

func (c *Comparison) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(c.Warnings, warning) {
		c.Warnings = append(c.Warnings, warning)
	}
}

type stagePair struct{ baseline, candidate *report.Stage }

// loadSlack is how far two rates or mean lengths may differ and still be the same load. Two sweeps of
// one server choose nearly the same rates, never quite the same.
const loadSlack = 0.02

func near(a, b, slack float64) bool { return math.Abs(a-b) <= slack*max(a, b) }

func sameLoad(a, b report.Load) bool {
	return a.Type == b.Type && a.Concurrency == b.Concurrency && near(a.Rate, b.Rate, loadSlack)
}

// pairStages matches stages by their loads, and falls back on their order if no two loads are the same.
func pairStages(baseline, candidate *report.Report) []stagePair {
	var pairs []stagePair
	taken := make([]bool, len(candidate.Stages))
	for i := range baseline.Stages {
		for j := range candidate.Stages {
			if !taken[j] && sameLoad(baseline.Stages[i].Load, candidate.Stages[j].Load) {
				pairs, taken[j] = append(pairs, stagePair{&baseline.Stages[i], &candidate.Stages[j]}), true
				break
			}
		}
	}
	if len(pairs) == 0 && len(baseline.Stages) == len(candidate.Stages) && baseline.Kind == report.KindStages {
		for i := range baseline.Stages {
			pairs = append(pairs, stagePair{&baseline.Stages[i], &candidate.Stages[i]})
		}
	}
	return pairs
}

func (p stagePair) hasInterval() bool {
	const key = stats.RequestLatency + "." + stats.GeometricMean
	return p.baseline.Estimates[key].Freedom > 0 && p.candidate.Estimates[key].Freedom > 0
}

func (c *Comparison) warnOfLoads(p stagePair) {
	const lengthSlack = 0.1
	a, b := p.baseline, p.candidate
	if !sameLoad(a.Load, b.Load) {
		c.warn("the runs had different loads: %s against %s", a.Load, b.Load)
	}
	if a.Load.Workload != b.Load.Workload {
		c.warn("the runs had different datasets or request settings")
	}
	lengths := func(kind string, a, b *stats.Distribution) {
		if a != nil && b != nil && !near(a.Mean, b.Mean, lengthSlack) {
			c.warn("stage %d: the mean %s length went from %s to %s tokens",
				p.baseline.Index, kind, report.Number(a.Mean), report.Number(b.Mean))
		}
	}
	lengths("prompt", a.Successes.PromptLen, b.Successes.PromptLen)
	lengths("output", a.Successes.OutputLen, b.Successes.OutputLen)
}

func (p stagePair) section(test tester) tableSection {
	a, b := p.baseline, p.candidate
	title := fmt.Sprintf("Stage %d: %s, %d and %d requests", a.Index, a.Load, a.LoadSummary.Count, b.LoadSummary.Count)
	section := tableSection{Title: title}
	statistics := [][2]string{
		{stats.GeometricMean, "geomean"}, {stats.Median, "p50"}, {stats.P90, "p90"}, {stats.P99, "p99"},
	}
	for _, latency := range [][2]string{{stats.TTFT, "TTFT"}, {stats.TPOT, "TPOT"}, {stats.RequestLatency, "Latency"}} {
		for _, statistic := range statistics {
			key := latency[0] + "." + statistic[0]
			if a.Estimates[key].Value > 0 || b.Estimates[key].Value > 0 {
				name := latency[1] + " " + statistic[1]
				row := test.ratio(name, a.Estimates[key], b.Estimates[key], report.Time, lowerIsBetter)
				section.Rows = append(section.Rows, row)
			}
		}
	}
	// At a set rate, throughput only follows the arrivals.
	requests := unjudged("Requests/s", a.Successes.Throughput.Requests, b.Successes.Throughput.Requests)
	if a.Load.Rate == 0 && a.Load.Concurrency > 0 {
		before := a.Estimates[stats.RequestRate]
		after := b.Estimates[stats.RequestRate]
		requests = test.ratio("Requests/s", before, after, report.Number, higherIsBetter)
	}
	section.Rows = append(section.Rows, requests,
		unjudged("Output tokens/s", a.Successes.Throughput.OutputTokens, b.Successes.Throughput.OutputTokens),
		test.difference("Errors", errorShare(a), errorShare(b), lowerIsBetter))
	section.Rows = append(section.Rows, lengthRows(a, b)...)
	for _, before := range a.SLOs {
		for _, after := range b.SLOs {
			if before.Subject(a.SLOs) == after.Subject(b.SLOs) {
				row := tableRow{
					Name:      "SLO " + before.Subject(a.SLOs),
					Baseline:  standing(before),
					Candidate: standing(after),
				}
				section.Rows = append(section.Rows, row)
			}
		}
	}
	return section
}

// lengthRows keeps a server that has stopped saying much from passing for a fast one.
func lengthRows(a, b *report.Stage) []tableRow {
	before, after := a.Successes.OutputLen, b.Successes.OutputLen
	if before == nil || after == nil || a.Load.Workload != b.Load.Workload || 2*after.Mean >= before.Mean {
		return nil
	}
	row := unjudged("Output length", before.Mean, after.Mean)
	row.Finding = regression
	return []tableRow{row}
}

func standing(v report.Verdict) string {
	if v.Standing == report.SLOMissed {
		return report.Percent(v.Attainment) + ", missed"
	}
	return report.Percent(v.Attainment)
}

func errorShare(stage *report.Stage) share {
	return share{stage.Failures.Count, stage.Failures.Count + stage.Successes.Count}
}

func (c *Comparison) accuracyRows(baseline, candidate *report.Report, test tester) []tableRow {
	var rows []tableRow
	for _, a := range baseline.Accuracy {
		differs := func(b report.Accuracy) bool { return b.Profile != a.Profile || b.Check != a.Check }
		same := slices.DeleteFunc(slices.Clone(candidate.Accuracy), differs)
		name := "Accuracy " + a.Profile + " " + a.Check
		if len(same) > 1 {
			same = slices.DeleteFunc(same, func(b report.Accuracy) bool { return b.Target != a.Target })
			name += " on " + a.Target
		}
		if len(same) == 0 {
			c.warn("only the baseline has the check %q of profile %q on target %q", a.Check, a.Profile, a.Target)
			continue
		}
		// A question that got no answer was not answered right.
		b := same[0]
		before := share{a.Pass, a.Answered() + a.Unanswered}
		after := share{b.Pass, b.Answered() + b.Unanswered}
		rows = append(rows, test.difference(name, before, after, higherIsBetter))
	}
	return rows
}

func (c *Comparison) capacityRows(baseline, candidate *report.Report, test tester) []tableRow {
	var rows []tableRow
	for _, a := range baseline.Capacity {
		at := slices.IndexFunc(candidate.Capacity, func(b report.Capacity) bool { return b.SLO == a.SLO })
		if at < 0 {
			c.warn("only the baseline has a capacity for the SLO %q", a.SLO)
			continue
		}
		b := candidate.Capacity[at]
		row := unjudged("Capacity "+a.SLO, a.Rate, b.Rate)
		switch {
		case b.MissedAt > 0 && b.MissedAt*(1+test.threshold) < a.Rate:
			row.Finding = regression
		case a.MissedAt > 0 && a.MissedAt*(1+test.threshold) < b.Rate:
			row.Finding = improvement
		default:
			row.Finding = noChange
		}
		rows = append(rows, row)
	}
	return rows
}
