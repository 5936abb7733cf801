package work

import (
	"cmp"
	"math"
	"time"

	"github.com/llmload/llmload/internal/catalog"
)

// crowded is the share of the time in others' prefills above which too few of ours have a step to themselves.
const crowded = 0.35

// Reply is a successful request. Its times are in seconds.
type Reply struct {
	FirstOutput time.Time
	// Connect is the time to open a connection, if one was opened. Headers and TTFT include it.
	Connect, Headers, TTFT float64
	// Gaps are the first ones between its outputs, and OutputsPerToken turns them into times for a token.
	Gaps            []float64
	OutputsPerToken float64
	// Load is the reading nearest to the middle of Gaps. It is nil for a server without metrics.
	Load *Load
}

// Middle is when a reading would say most about the reply.
func (r *Reply) Middle() time.Time { return r.FirstOutput.Add(duration(sum(r.Gaps) / 2)) }

func duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

// start is a first output, which ends a step that held the prefill of so many tokens.
type start struct {
	at     time.Time
	tokens int
}

// Started takes note of each request's first output, as it comes.
func (m *Meter) Started(at time.Time, promptTokens int) {
	const memory = 4
	m.mu.Lock()
	defer m.mu.Unlock()
	m.starts = append(m.starts[max(0, len(m.starts)-memory+1):], start{at, promptTokens})
}

// Add measures all that a reply shows.
func (m *Meter) Add(r *Reply) {
	beat := rhythmOf(r.Gaps)
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case r.Chunked():
		m.addChunks(r)
		m.addAcceptance(r)
	case beat.step > 0:
		m.step, m.gap = beat.step, beat.step
		m.noteInterrupted(beat.interrupted)
		m.addStep(r, beat)
		m.addAcceptance(r)
	}
	// Behind a queue, TTFT says how long the queue is, and most steps hold a prefill.
	if r.Load == nil || r.Load.Waiting == 0 {
		m.addFirstToken(r)
		m.addOverlaps(r)
	}
}

func (m *Meter) noteInterrupted(share float64) {
	const weight = 0.1
	m.interrupted += weight * (share - m.interrupted)
}

func (m *Meter) addStep(r *Reply, beat rhythm) {
	const least = 0.01
	// Under speculation an output is one step, however many tokens that kept.
	step := m.step
	if !r.speculative() {
		step *= r.OutputsPerToken
	}
	if r.Load == nil {
		// With no reading, the time that others' prefills take is the only sign of how many they are.
		others := m.interrupted/(1-m.interrupted) + least
		m.countStep(sample{Cell: Cell{catalog.MeasureBlindStep, allSizes}, x: others, y: step})
	} else if r.readDuring() && m.isPlain(beat, r.Load) {
		m.countStep(loadedSample(catalog.MeasureStep, r.Load, step))
	}
}

// readDuring says that the reply's load was read while it ran.
func (r *Reply) readDuring() bool {
	return r.Load.At.Sub(r.Middle()).Abs() <= duration(sum(r.Gaps)/2)
}

func loadedSample(measure catalog.Measure, load *Load, step float64) sample {
	s := sample{Cell: Cell{measure, load.batchSize()}, x: load.fullness(), y: step}
	if load.Waiting > 0 {
		s.BatchSize = catalog.Queued
	}
	return s
}

func (m *Meter) countStep(s sample) {
	usual := m.steps.passes(s.y, 2)
	if usual && s.y > 0 {
		m.count(s)
	}
}

// isPlain says that a reply's step held no prefill. On a crowded server most gaps hold one, and behind a queue all
// may hold as much as a step can take, which looks like an even, slow pace.
func (m *Meter) isPlain(beat rhythm, load *Load) bool {
	if load.Waiting == 0 {
		return beat.shortest || m.interrupted <= crowded
	}
	return m.batch.isCapped(load) || beat.shortest && beat.interrupted > 0
}

// batchCap finds a queue that waits for a place in the batch, which leaves the steps as they are.
type batchCap struct {
	running float64
	seen    int
}

func (c *batchCap) isCapped(queueing *Load) bool {
	const sure = 4
	if queueing.Running != c.running {
		*c = batchCap{running: queueing.Running}
	}
	c.seen++
	return c.seen >= sure
}

func (m *Meter) addFirstToken(r *Reply) {
	outside := r.Connect
	if m.headers.early(r, m.step, m.gap) {
		outside = r.Headers
	}
	if outside > 0 {
		best, picked := m.nearest.add(sample{Cell: Cell{catalog.MeasureNetwork, allSizes}, x: 1, y: outside}, outside)
		if picked {
			m.count(best)
		}
	}
	// A first token waits for the step under way, and then takes one of its own.
	s := sample{Cell: Cell{catalog.MeasureFirstToken, allSizes}, x: m.step, y: r.TTFT - outside}
	switch {
	case m.step > 0 && r.Load == nil:
		s.Measure = catalog.MeasureBlindFirstToken
	case m.step == 0 && r.Load == nil:
		s.Cell, s.x = Cell{catalog.MeasureBlindFirstToken, "1"}, 1
	case m.step == 0:
		s.Cell, s.x = Cell{catalog.MeasureBlindFirstToken, r.Load.batchSize()}, r.Load.fullness()
	case m.interrupted > crowded:
		s.BatchSize = catalog.Queued
	}
	best, picked := m.quickest.add(s, s.y-m.step)
	if !picked || best.y <= 0 {
		return
	}
	usual := m.firstTokens.passes(best.y, 1.5)
	if usual {
		m.count(best)
	}
}

// addOverlaps finds the prefills of this flow's later requests in the reply's gaps. They are
// the only prefills whose size is known, and they show there with no network or queue in them.
func (m *Meter) addOverlaps(r *Reply) {
	const tolerance = 0.25
	if r.Load == nil || r.Chunked() || m.interrupted > crowded {
		return
	}
	for _, later := range m.starts {
		since, ended := later.at.Sub(r.FirstOutput).Seconds(), 0.0
		for i := 0; i+1 < len(r.Gaps) && ended < since; i++ {
			ended += r.Gaps[i]
			if math.Abs(ended-since) <= tolerance*m.step {
				m.addOverlap(r.Gaps, i, float64(cmp.Or(later.tokens, 1)))
				break
			}
		}
	}
}

// addOverlap takes the gap at i, which held the prefill of so many tokens.
func (m *Meter) addOverlap(gaps []float64, i int, tokens float64) {
	const around, leastShare = 10, 0.45
	step := rhythmOf(gaps[max(0, i-around):min(len(gaps), i+around)]).step
	merged := gaps[i+1] < together
	// Whoever came during a long step shares the next one.
	followsAPrefill := i > 0 && gaps[i-1] > heldUp*step
	if step == 0 || merged || followsAPrefill {
		return
	}
	// A prefill that is small beside a step, or is done elsewhere, is lost in the step's noise.
	extra := gaps[i] - step
	passed := m.prefills.passes(extra/tokens, 1.5)
	usual := m.prefills.usual * tokens
	if passed && usual > leastShare*step && extra > usual/2 {
		// A short prompt of someone else's passes the screen, but seldom twice in a row.
		shorter := min(extra, cmp.Or(m.lastPrefill*tokens, extra))
		m.count(sample{Cell: Cell{catalog.MeasurePrefill, allSizes}, x: tokens, y: shorter})
		m.lastPrefill = extra / tokens
	}
}
