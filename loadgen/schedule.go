package loadgen

import (
	"cmp"
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/llmload/llmload/loadgen/config"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen/internal/pace"
)

// By default a sender may have this long of its peak rate in flight, and at least minInFlight.
const (
	inFlightWindow = 30 * time.Second
	minInFlight    = 8
)

// schedule is one load, running from its start until it ends or is halted.
type schedule struct {
	// pacer is nil for a fixed concurrency, of which this shard has streams.
	pacer   pace.Pacer
	trace   []datasets.TraceRow
	streams int
	start   time.Time
	// every is the period of steady traffic that confirms its failures. turns is then how many of this shard's
	// sends the wall clock had room for before the start.
	every time.Duration
	turns int64
	// length and sends bound a batch. No sends means any number.
	length time.Duration
	sends  int

	stop, done chan struct{}
	stopOnce   sync.Once
}

// newSchedule plans a shard's part of a load. Its first send comes after phase mean gaps, and stream
// keeps its random gaps apart from those of others with the same seed.
func newSchedule(load config.Load, of trace, part Shard, phase float64, stream uint64) *schedule {
	s := &schedule{
		trace:  of.rows,
		start:  time.Now(),
		length: pace.Never,
		stop:   make(chan struct{}),
		done:   make(chan struct{}),
	}
	random := rand.New(rand.NewPCG(cmp.Or(load.Seed, rand.Uint64()), stream+uint64(part.Index)))
	switch load.Kind() {
	case config.LoadConcurrency:
		s.streams = part.partOf(min(load.Concurrency, cmp.Or(load.MaxInFlight, load.Concurrency)))
	case config.LoadTrace:
		s.pacer = pace.NewTrace(of.times, cmp.Or(load.Speed, 1), part.Index, part.Count)
	case config.LoadConstant:
		s.pacer = pace.NewRate(stagesFor(load, part), pace.Even, phase)
	case config.LoadPairs:
		s.pacer = pace.NewRate(stagesFor(load, part), pace.Pairs(load.Rate/float64(part.Count)), phase)
	case config.LoadGamma:
		s.pacer = pace.NewRate(stagesFor(load, part), pace.Gamma(random, cmp.Or(load.Burstiness, 1)), phase)
	default:
		s.pacer = pace.NewRate(stagesFor(load, part), random.ExpFloat64, phase)
	}
	return s
}

func stagesFor(l config.Load, part Shard) (stages []pace.Stage) {
	l = l.AsRate()
	if len(l.Stages) == 0 {
		l.Stages = []config.Stage{{Rate: l.Rate, Duration: time.Second}}
	}
	for _, stage := range l.Stages {
		stage.Rate *= 1 / float64(part.Count)
		stages = append(stages, pace.Stage(stage))
	}
	return stages
}

// steadySchedule spreads the first sends of all senders over spread, and takes over from old, which may be nil.
func steadySchedule(
	of *profile, part Shard, stream uint64, spread time.Duration, old *schedule, returning bool,
) *schedule {
	load, now := of.Load, time.Now()
	offset := float64(stream>>11) / (1 << 53)
	if kind := load.Kind(); kind == config.LoadConcurrency || kind == config.LoadTrace {
		s := newSchedule(load, of.trace, part, 0, stream)
		if (old == nil || returning) && spread == pace.Never {
			s.start = s.start.Add(time.Duration(offset * float64(time.Second)))
		}
		return s
	}
	rate := pace.NewRate(stagesFor(load, part), pace.Even, 0).RateAt(0)
	phase := offset * min(1, rate*spread.Seconds())
	turn := offset + float64(part.Index)/float64(part.Count) - rate*float64(now.UnixNano())/1e9
	if part.Count > 1 || load.Every > 0 {
		// Shards share only the wall clock. On it each takes its turn, whenever it was started. So does a rare
		// probe, which a restart must neither repeat nor put off.
		phase = turn - math.Floor(turn)
	} else if old != nil {
		// Keeping the place in the gap means that frequent reloads, or a flapping replica, add no sends.
		if before, paced := old.pacer.(*pace.Rate); paced && (!returning || before.PhaseAt(now.Sub(old.start)) > 0) {
			phase = before.PhaseAt(now.Sub(old.start))
		}
	}
	s := newSchedule(load, of.trace, part, phase, stream)
	if load.Every > 0 {
		s.every, s.turns = load.Every, int64(-math.Floor(turn))
	}
	return s
}

// rate is nil for a load with no rate.
func (s *schedule) rate() func() float64 {
	if s.pacer == nil {
		return nil
	}
	return func() float64 { return s.pacer.RateAt(time.Since(s.start)) }
}

// maxInFlight is the limit of steady traffic, or zero for none.
func (s *schedule) maxInFlight(load config.Load, part Shard) int {
	switch {
	case load.MaxInFlight > 0:
		return max(1, part.partOf(load.MaxInFlight))
	case s.pacer == nil:
		return 0
	}
	_, peak := s.pacer.Rates()
	return max(minInFlight, int(math.Ceil(peak*inFlightWindow.Seconds())))
}

// halt returns once no more sends will be planned.
func (s *schedule) halt() {
	s.stopOnce.Do(func() { close(s.stop) })
	<-s.done
}

func (s *schedule) wants(planned int) bool { return s.sends == 0 || planned < s.sends }

// sleep reports false if the schedule is halted before the time comes.
func (s *schedule) sleep(timer *time.Timer, until time.Time) bool {
	timer.Reset(time.Until(until))
	select {
	case <-timer.C:
		return true
	case <-s.stop:
		return false
	}
}
