package collector

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	dto "github.com/prometheus/client_model/go"

	"github.com/llmload/llmload/collector/internal/work"
	"github.com/llmload/llmload/internal/catalog"
	"github.com/llmload/llmload/loadgen"
)

// Load is how full a server was at one moment.
type Load = work.Load

// Loads knows how full servers were. Servers is one. Its methods are called during replies, and must not block.
type Loads interface {
	// AskLoad says that a reading of a server would be of use now.
	AskLoad(target, replica string)
	// LoadNear returns the reading nearest to a time, or nil if the server has none of its own.
	LoadNear(target, replica string, at time.Time) *Load
}

// MeasureWork has the flows that open from now on export llmload_work_total, which tells slower from busier.
func (t *Traffic) MeasureWork(loads Loads) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.loads = loads
}

const (
	// maxFollowed replies of a flow have their gaps kept at a time, and maxGaps of each.
	maxFollowed, maxGaps = 3, 128
	firstHalfway         = 8
)

// follower keeps the gaps of a few replies, and has the server read halfway through each.
type follower struct {
	target, replica string
	loads           Loads
	meter           *work.Meter
	// halfway is the gap at which to ask for a reading, by the last reply, or 0 before there is one.
	halfway atomic.Int64
	// A place has one more than its request's Sequence, or 0. Only the request that holds it uses its gaps.
	places [maxFollowed]atomic.Int64
	gaps   [maxFollowed][]float64
}

func (f *follower) placeOf(sequence int) int {
	for i := range f.places {
		if f.places[i].Load() == int64(sequence)+1 {
			return i
		}
	}
	return -1
}

func (f *follower) output(output *loadgen.Output) {
	if !output.First {
		f.gap(output.Sequence, output.Gap)
		return
	}
	f.meter.Started(output.Of.Start.Add(output.At), output.Of.EstimatedPromptTokens)
	for i := range f.places {
		if f.places[i].CompareAndSwap(0, int64(output.Sequence)+1) {
			f.gaps[i] = f.gaps[i][:0]
			return
		}
	}
}

func (f *follower) gap(sequence int, gap time.Duration) {
	i := f.placeOf(sequence)
	if i < 0 || len(f.gaps[i]) == maxGaps {
		return
	}
	f.gaps[i] = append(f.gaps[i], gap.Seconds())
	if len(f.gaps[i]) == cmp.Or(int(f.halfway.Load()), firstHalfway) {
		f.loads.AskLoad(f.target, f.replica)
	}
}

func (f *follower) done(result *loadgen.Result) {
	i := f.placeOf(result.Sequence)
	if i < 0 {
		return
	}
	defer f.places[i].Store(0)
	if result.Outcome != loadgen.Success || result.Untimed || result.Lost > 0 {
		return
	}
	reply := work.Reply{
		FirstOutput:     result.Start.Add(result.TTFT),
		Gaps:            f.gaps[i],
		OutputsPerToken: 1,
		Connect:         (result.Connect + result.TLS).Seconds(),
		Headers:         result.Headers.Seconds(),
		TTFT:            result.TTFT.Seconds(),
	}
	if result.TPOT > 0 && result.Outputs > 1 {
		decoding := cmp.Or(result.LastOutput-result.TTFT, 1)
		reply.OutputsPerToken = result.TPOT.Seconds() * float64(result.Outputs-1) / decoding.Seconds()
	}
	halfway := len(reply.Gaps) / 2
	if !reply.Chunked() {
		halfway = max(halfway, firstHalfway)
	}
	f.halfway.Store(int64(halfway))
	reply.Load = f.loads.LoadNear(f.target, f.replica, reply.Middle())
	f.meter.Add(&reply)
}

// moments are the values of that label, in the order in which exportWork has their sums.
var moments = func() (pairs []*dto.LabelPair) {
	for _, moment := range []string{"n", "x", "y", "xx", "xy"} {
		pairs = append(pairs, pairOf("moment", moment))
	}
	return pairs
}()

// exportWork gives five series for each cell of a meter. One that is never learnt from needs no slope, and has three.
func (s *series) exportWork(out sink) {
	for cell, sums := range s.meter.Sums() {
		values := []float64{sums.N, sums.X, sums.Y, sums.XX, sums.XY}
		if cell.BatchSize == catalog.Queued {
			values = values[:3]
		}
		labels := labelsOf(catalog.Work, s.labels, string(cell.Measure), cell.BatchSize, "")
		place, _ := slices.BinarySearchFunc(labels, moments[0], byName)
		for i, value := range values {
			own := slices.Clone(labels)
			own[place] = moments[i]
			out(s.family, sample{labels: own, value: value})
		}
	}
}
