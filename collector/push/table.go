package push

import (
	"math"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/prometheus/prometheus/model/value"
	"github.com/prometheus/prometheus/prompb"
)

const (
	// seriesInALane is Prometheus's own default for a write, and so what receivers expect.
	seriesInALane = 2000
	// An ended series keeps its place while any of its samples may be unsent, so that it is in order if it returns.
	keepEnded = maxWriteAge + time.Minute
)

// table gives each series a place in one lane, and notices when a series ends.
type table struct {
	lanes []*lane
	// places is by the hash of a series' labels.
	places map[uint64]place
}

type place struct{ lane, slot int32 }

// lane is the series that travel in one write. Its slices, and the records of its labels, are all in one order.
type lane struct {
	// Native histograms go apart, so that a receiver which refuses them still gets the rest.
	native bool
	slots  []slot
	// labels lacks the newest series, which are in newLabels.
	labels    *block
	newLabels [][]byte
	// points are those put since the last take.
	points [][]byte
}

type slot struct {
	hash uint64
	// endedAt is the time of the stale marker, or zero while the series goes on.
	endedAt time.Time
}

// put notes a series' next point. It keeps neither argument.
func (t *table) put(labels []prompb.Label, point *prompb.TimeSeries) {
	hash := hashOf(labels)
	at, known := t.places[hash]
	if !known {
		at = t.admit(hash, labels, len(point.Histograms) > 0)
	}
	t.lanes[at.lane].points[at.slot] = encode(point)
}

func (t *table) admit(hash uint64, labels []prompb.Label, native bool) place {
	i := slices.IndexFunc(t.lanes, func(l *lane) bool { return l.native == native && len(l.slots) < seriesInALane })
	if i < 0 {
		i = len(t.lanes)
		t.lanes = append(t.lanes, &lane{native: native, labels: pack(nil)})
	}
	l := t.lanes[i]
	at := place{lane: int32(i), slot: int32(len(l.slots))}
	if t.places == nil {
		t.places = make(map[uint64]place)
	}
	t.places[hash] = at
	l.slots = append(l.slots, slot{hash: hash})
	l.points = append(l.points, nil)
	l.newLabels = append(l.newLabels, encode(&prompb.TimeSeries{Labels: labels}))
	if len(l.slots) == seriesInALane {
		l.packLabels()
	}
	return at
}

// take returns what has been put, with a stale marker for each series that was there last time and is not now.
func (t *table) take(now time.Time) (readings []reading) {
	for i, l := range t.lanes {
		l.packLabels()
		l.markEnded(now)
		if slices.ContainsFunc(l.points, func(point []byte) bool { return point != nil }) {
			readings = append(readings, reading{lane: i, at: now, labels: l.labels, points: pack(l.points)})
		}
		clear(l.points)
		t.forgetEnded(l, now)
	}
	return readings
}

func (l *lane) packLabels() {
	if len(l.newLabels) > 0 {
		l.labels = pack(append(l.labels.unpack(), l.newLabels...))
		l.newLabels = nil
	}
}

func (l *lane) markEnded(now time.Time) {
	marker := staleMarker(l.native, now)
	for i := range l.slots {
		switch {
		case l.points[i] != nil:
			l.slots[i].endedAt = time.Time{}
		case l.slots[i].endedAt.IsZero():
			l.slots[i].endedAt = now
			l.points[i] = marker
		}
	}
}

func (t *table) forgetEnded(l *lane, now time.Time) {
	longGone := func(s slot) bool { return !s.endedAt.IsZero() && now.Sub(s.endedAt) > keepEnded }
	if !slices.ContainsFunc(l.slots, longGone) {
		return
	}
	var kept [][]byte
	for i, labels := range l.labels.unpack() {
		s := l.slots[i]
		if longGone(s) {
			delete(t.places, s.hash)
			continue
		}
		t.places[s.hash] = place{lane: t.places[s.hash].lane, slot: int32(len(kept))}
		kept = append(kept, labels)
	}
	l.slots = slices.DeleteFunc(l.slots, longGone)
	l.points = l.points[:len(kept)]
	l.labels = pack(kept)
}

// A histogram's marker is a histogram too, since a receiver takes all of a series' floats before its histograms.
func staleMarker(native bool, at time.Time) []byte {
	stale := math.Float64frombits(value.StaleNaN)
	if !native {
		return encode(&prompb.TimeSeries{Samples: []prompb.Sample{{Value: stale, Timestamp: at.UnixMilli()}}})
	}
	return encode(&prompb.TimeSeries{Histograms: []prompb.Histogram{{
		Timestamp: at.UnixMilli(),
		Sum:       stale,
		Count:     &prompb.Histogram_CountInt{},
		ZeroCount: &prompb.Histogram_ZeroCountInt{},
	}}})
}

func hashOf(labels []prompb.Label) uint64 {
	const separator = "\xff" // never in UTF-8
	var digest xxhash.Digest
	digest.Reset()
	for _, label := range labels {
		for _, part := range [...]string{label.Name, separator, label.Value, separator} {
			_, _ = digest.WriteString(part) // It never fails.
		}
	}
	return digest.Sum64()
}
