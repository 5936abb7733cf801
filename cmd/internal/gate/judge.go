package gate

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/llmload/llmload/loadgen"
)

// Verdict is what a run showed of the candidate.
type Verdict string

// The verdicts.
const (
	noWorse   Verdict = "no worse"
	Worse     Verdict = "worse"
	undecided Verdict = "cannot tell"
)

const (
	// doubt is the chance of failing a candidate that is as good, and that of passing one that is worse by the margin.
	doubt = 0.01
	// maxMissedInARow pairs end the run. It is above maxPairs, which one freeze of llmload can spoil.
	maxMissedInARow = 40
)

// Judge weighs pairs. It knows all of its measures before the first, so one that no pair shows cannot go unnoticed.
type Judge struct {
	measures []*measure
	// failures is the measure of all workloads together.
	failures *measure
	// candidateServed is whether it has served any request, and keyRefusal is the latest failure for its key.
	candidateServed bool
	keyRefusal      string
}

func newJudge(margin float64, workloads []workload) *Judge {
	j := &Judge{failures: newFailures(margin / failuresMatterMore)}
	j.measures = append(j.measures, j.failures)
	for _, w := range workloads {
		j.measures = append(j.measures, w.measures(margin)...)
	}
	return j
}

func (j *Judge) add(p *pair) {
	timedYet := slices.ContainsFunc(j.measures, func(m *measure) bool { return m.isTime && m.compared > 0 })
	for _, m := range j.measures {
		concerned := m.workload == "" || m.workload == p.workload
		if concerned && (timedYet || !m.secondary) {
			m.add(p)
		}
	}
	if p.candidate.askedToWait() && p.baseline.served() {
		// A user would have been turned away, so this tells against a pass. It is no proof of worse, since one
		// Retry-After holds back many requests.
		j.failures.within.Add(-1)
	}
	j.candidateServed = j.candidateServed || p.candidate.served()
	if p.candidate.Class == loadgen.ClassAuth {
		j.keyRefusal = p.candidate.Message
	}
}

func (j *Judge) verdictOn(m *measure) Verdict { return m.verdict(doubt / float64(len(j.measures))) }

// Verdict is Worse if any measure is, and noWorse only while every measure is.
func (j *Judge) Verdict() Verdict {
	verdict := noWorse
	for _, m := range j.measures {
		switch j.verdictOn(m) {
		case Worse:
			return Worse
		case undecided:
			verdict = undecided
		case noWorse:
		}
	}
	return verdict
}

// done reports whether more pairs would be of no use. The error is set if the run has no verdict to trust.
func (j *Judge) done() (bool, error) {
	switch verdict := j.Verdict(); {
	case verdict == Worse && !j.candidateServed && j.keyRefusal != "":
		// The key may be llmload's own mistake.
		return true, fmt.Errorf("the candidate never took the key: %s", j.keyRefusal)
	case verdict != undecided:
		return true, nil
	}
	for _, m := range j.measures {
		if m.missedInARow >= maxMissedInARow {
			return true, fmt.Errorf("%q had nothing to compare in %d pairs in a row: %s",
				m.name, m.missedInARow, m.lastMiss)
		}
	}
	return false, nil
}

// whyUndecided explains a run whose time ran out. It advises a longer one only if that would help.
func (j *Judge) whyUndecided() error {
	for _, m := range j.measures {
		if m.mostlyBlind() {
			return fmt.Errorf("%q had nothing to compare in %d of %d pairs: %s",
				m.name, m.missed, m.missed+m.compared, m.lastMiss)
		}
	}
	return fmt.Errorf("the time ran out with no verdict on %s; raise --max-duration, --rate or --margin",
		j.Names(undecided))
}

// Names lists the first few measures that have the verdict.
func (j *Judge) Names(verdict Verdict) string {
	const mostNamed = 3
	var names []string
	for _, m := range j.measures {
		if j.verdictOn(m) == verdict {
			names = append(names, strconv.Quote(m.name))
		}
	}
	if len(names) > mostNamed {
		names = append(names[:mostNamed], fmt.Sprintf("%d more", len(names)-mostNamed))
	}
	return strings.Join(names, ", ")
}
