package gate

import (
	"math"

	"github.com/llmload/llmload/cmd/internal/stats"
)

// reading is what a pair shows of one measure, where more is worse: two times in seconds, or 1 for a fault and else 0.
type reading struct{ baseline, candidate float64 }

// measure is one way in which the candidate could be worse. It begins undecided, and only pairs that it could compare
// can change that.
type measure struct {
	name string
	// workload is empty for a measure of all workloads together.
	workload string
	isTime   bool
	// secondary is a probe's wait. It adds to what the timed profiles show, and is no verdict on speed without them.
	secondary bool
	margin    float64
	// whyBlind says why the pair has no reading, or returns "".
	whyBlind func(*pair) string
	read     func(*pair) reading

	worse, within stats.Bet
	// sum is of the readings, or of their logarithms for a time.
	sum                            reading
	compared, missed, missedInARow int
	lastMiss                       string
}

// newShare compares how often a fault occurs. Its margin is a difference between the shares.
func newShare(name string, margin float64, whyBlind func(*pair) string, read func(*pair) reading) *measure {
	return &measure{name: name, margin: margin, whyBlind: whyBlind, read: read, within: stats.Bet{Bar: -margin}}
}

// newRatio compares times by their geometric means. Its margin is a share of the baseline's.
func newRatio(name string, margin float64, read func(*pair) reading) *measure {
	return &measure{name: name, isTime: true, margin: margin, whyBlind: (*pair).whyNoTimes, read: read}
}

func (m *measure) add(p *pair) {
	if why := m.whyBlind(p); why != "" {
		m.missed++
		m.missedInARow++
		m.lastMiss = why
		return
	}
	m.compared++
	m.missedInARow = 0
	if m.isTime {
		m.addTimes(m.read(p))
	} else {
		m.addFaults(m.read(p))
	}
}

func (m *measure) addFaults(faults reading) {
	m.worse.Add(faults.candidate - faults.baseline)
	m.within.Add(faults.baseline - faults.candidate)
	m.sum.baseline += faults.baseline
	m.sum.candidate += faults.candidate
}

// addTimes clips a ratio to a factor of two, so that one stray request decides nothing. Each bet clips around the
// ratio that it tests, since clipping around 1 would make a noisy candidate seem nearer to the baseline than it is.
func (m *measure) addTimes(times reading) {
	const leastSeconds = 1e-9
	baseline := math.Log2(max(times.baseline, leastSeconds))
	candidate := math.Log2(max(times.candidate, leastSeconds))
	allowed := math.Log2(1 + m.margin)
	// Against a bar of 0, a hair's difference would show in the end.
	m.worse.Add(clip(candidate - baseline - allowed/2))
	m.within.Add(clip(baseline + allowed - candidate))
	m.sum.baseline += baseline
	m.sum.candidate += candidate
}

func clip(value float64) float64 { return max(-1, min(1, value)) }

// mostlyBlind measures cannot pass: the few pairs that they compared may be unlike the rest.
func (m *measure) mostlyBlind() bool { return m.missed > m.compared }

// verdict is given this measure's part of the chance of failing a good candidate. The chance of passing a bad one
// needs no sharing out, since a pass needs every measure, and so the bad one too.
func (m *measure) verdict(doubtOfWorse float64) Verdict {
	switch {
	case m.worse.Won(doubtOfWorse):
		return Worse
	case m.within.Won(doubt) && !m.mostlyBlind():
		return noWorse
	}
	return undecided
}
