package compare

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mathext"

	"github.com/llmload/llmload/cmd/internal/bench/report"
	"github.com/llmload/llmload/cmd/internal/stats"
)

// tester judges a change by whether its confidence interval leaves out zero.
type tester struct{ doubt, threshold float64 }

// direction is the sign of a change for the worse.
type direction float64

const (
	lowerIsBetter  direction = 1
	higherIsBetter direction = -1
)

func (d direction) finding(change, low, high, least float64) finding {
	switch {
	case low <= 0 && high >= 0 || math.Abs(change) <= least:
		return noChange
	case change*float64(d) > 0:
		return regression
	}
	return improvement
}

// ratio applies Welch's test to the logarithms.
func (t tester) ratio(name string, a, b stats.Estimate, show func(float64) string, better direction) tableRow {
	row := tableRow{Name: name, Baseline: show(a.Value), Candidate: show(b.Value), Finding: tooFew}
	if a.Value <= 0 || b.Value <= 0 {
		return row
	}
	change := math.Log(b.Value / a.Value)
	row.Change = relative(change)
	if a.Freedom < 1 || b.Freedom < 1 {
		return row
	}
	reach := 0.0
	if first, second := a.LogError*a.LogError, b.LogError*b.LogError; first+second > 0 {
		freedom := (first + second) * (first + second) / (first*first/a.Freedom + second*second/b.Freedom)
		reach = stats.StudentQuantile(t.doubt, freedom) * math.Sqrt(first+second)
	}
	row.Interval = relative(change-reach) + " to " + relative(change+reach)
	row.Finding = better.finding(change, change-reach, change+reach, math.Log1p(t.threshold))
	return row
}

func relative(logRatio float64) string {
	if percent := 100 * math.Expm1(logRatio); percent < 1e4 {
		return fmt.Sprintf("%+.1f%%", percent)
	}
	return "over +9999%"
}

func unjudged(name string, a, b float64) tableRow {
	row := tableRow{Name: name, Baseline: report.Number(a), Candidate: report.Number(b)}
	if a > 0 {
		row.Change = relative(math.Log(b / a))
	}
	return row
}

// share is so many of a whole.
type share struct{ part, whole int }

func (s share) value() float64 { return float64(s.part) / float64(s.whole) }

func (s share) String() string {
	if s.whole <= 0 {
		return "-"
	}
	return report.Number(100*s.value()) + "%"
}

// difference uses Newcombe's interval, which holds at shares of 0, as error rates often are.
func (t tester) difference(name string, a, b share, better direction) tableRow {
	row := tableRow{Name: name, Baseline: a.String(), Candidate: b.String(), Finding: tooFew}
	if a.whole <= 0 || b.whole <= 0 {
		return row
	}
	z := mathext.NormalQuantile(1 - t.doubt/2)
	aBelow, aAbove := stats.Wilson(a.part, a.whole, z)
	bBelow, bAbove := stats.Wilson(b.part, b.whole, z)
	change := b.value() - a.value()
	low, high := change-math.Hypot(bBelow, aAbove), change+math.Hypot(bAbove, aBelow)
	row.Change = fmt.Sprintf("%+.2f pt", 100*change)
	row.Interval = fmt.Sprintf("%+.2f to %+.2f pt", 100*low, 100*high)
	row.Finding = better.finding(change, low, high, 0)
	return row
}
