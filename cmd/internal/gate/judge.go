package gate

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/llmload/llmload/cmd/internal/bench/report"
	"github.com/llmload/llmload/cmd/internal/stats"
	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen"
)

// Verdict is what a run showed of the candidate.
type Verdict string

// The verdicts.
const (
	NoWorse   Verdict = "no worse"
	Worse     Verdict = "worse"
	Undecided Verdict = "cannot tell"
)

// doubt is the chance of failing a candidate that is as good, and that of passing one that is worse by the margin.
const doubt = 0.01

// measure is one way in which the candidate could be worse. Each pair gives it a value from -1 to 1, where above 0 is worse.
type measure struct {
	name        string
	isTime      bool
	worse, fine stats.Bet
	pairs       int
	// sums are of each side's logarithms for a time, and else of its bad replies.
	sums [2]float64
}

// Judge takes pairs of results, the baseline's first.
type Judge struct {
	margin   float64
	measures []*measure
	// doubtEach shares the doubt among all the measures that there could be.
	doubtEach float64
}

// NewJudge is told how many profiles and checks will be sent.
func NewJudge(margin float64, profiles, checks int) *Judge {
	const eachProfile = 3
	return &Judge{margin: margin, doubtEach: doubt / float64(1+eachProfile*profiles+checks)}
}

func (j *Judge) add(name string, isTime bool, margin, value float64, sides [2]float64) {
	at := slices.IndexFunc(j.measures, func(m *measure) bool { return m.name == name })
	if at < 0 {
		added := &measure{name: name, isTime: isTime, fine: stats.Bet{Bar: -margin}}
		if isTime { // a hair's difference would show in the end, and is none
			added.worse.Bar = margin / 2
		}
		at, j.measures = len(j.measures), append(j.measures, added)
	}
	m := j.measures[at]
	m.worse.Add(value)
	m.fine.Add(-value)
	m.pairs, m.sums = m.pairs+1, [2]float64{m.sums[0] + sides[0], m.sums[1] + sides[1]}
}

// addTimes counts a ratio beyond two as two, so that one stray request decides nothing.
func (j *Judge) addTimes(name string, baseline, candidate float64) {
	if baseline > 0 && candidate > 0 {
		j.add(name, true, math.Log2(1+j.margin), max(-1, min(1, math.Log2(candidate/baseline))), [2]float64{math.Log(baseline), math.Log(candidate)})
	}
}

func (j *Judge) addFaults(name string, margin float64, baseline, candidate bool) {
	var sides [2]float64
	for i, bad := range [...]bool{baseline, candidate} {
		if bad {
			sides[i] = 1
		}
	}
	j.add(name, false, margin, sides[1]-sides[0], sides)
}

// Add judges one pair. timed is false for a profile whose replies are too unlike to time.
func (j *Judge) Add(flow loadgen.Flow, timed bool, a, b *loadgen.Result) {
	const failuresMatterMore = 5
	j.addFaults("failures", j.margin/failuresMatterMore, a.Outcome != loadgen.Success, b.Outcome != loadgen.Success)
	if a.Outcome != loadgen.Success || b.Outcome != loadgen.Success {
		return
	}
	for i, check := range flow.Checks {
		j.addFaults(flow.Profile+": fails "+check, j.margin, a.Checks[i] == datasets.Fail, b.Checks[i] == datasets.Fail)
	}
	if !timed || a.Untimed || b.Untimed {
		return
	}
	j.addFaults(flow.Profile+": under half as long", j.margin, 2*a.OutputTokens < b.OutputTokens, 2*b.OutputTokens < a.OutputTokens)
	if !flow.Streamed {
		j.addTimes(flow.Profile+": time for a token", a.Duration.Seconds()/float64(max(a.OutputTokens, 1)), b.Duration.Seconds()/float64(max(b.OutputTokens, 1)))
		return
	}
	// A stream that was held back has no TTFT or TPOT worth the name, but its user waits all the same.
	j.addTimes(flow.Profile+": TTFT", cmp.Or(a.TTFT, a.Duration).Seconds(), cmp.Or(b.TTFT, b.Duration).Seconds())
	j.addTimes(flow.Profile+": TPOT", a.TPOT.Seconds(), b.TPOT.Seconds())
}

func (j *Judge) verdictOn(m *measure) Verdict {
	switch {
	case m.worse.Won(j.doubtEach):
		return Worse
	case m.fine.Won(doubt):
		return NoWorse
	}
	return Undecided
}

// Verdict is Worse if any measure is, and NoWorse once all are, and something besides failures has been compared.
func (j *Judge) Verdict() Verdict {
	is := func(verdict Verdict) bool {
		return slices.ContainsFunc(j.measures, func(m *measure) bool { return j.verdictOn(m) == verdict })
	}
	switch {
	case is(Worse):
		return Worse
	case is(Undecided) || len(j.measures) < 2:
		return Undecided
	}
	return NoWorse
}

// String is a table of the measures.
func (j *Judge) String() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "MEASURE\tPAIRS\tBASELINE\tCANDIDATE\tVERDICT")
	for _, m := range j.measures {
		show := func(sum float64) string {
			if m.isTime {
				return report.Time(math.Exp(sum / float64(m.pairs)))
			}
			return report.Percent(sum / float64(m.pairs))
		}
		fmt.Fprintf(table, "%s\t%d\t%s\t%s\t%s\n", m.name, m.pairs, show(m.sums[0]), show(m.sums[1]), j.verdictOn(m))
	}
	_ = table.Flush() // a Builder takes all
	return text.String()
}
