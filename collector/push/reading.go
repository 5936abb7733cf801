package push

import (
	"slices"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/prometheus/prometheus/prompb"
	"google.golang.org/protobuf/encoding/protowire"
)

// reading is one lane at one time. Labels are most of a write and seldom change, so readings share them.
type reading struct {
	lane int
	at   time.Time
	// Each has a record for every series of the lane: a part of its prompb.TimeSeries, encoded. A point may be empty.
	labels, points *block
}

// block is a list of records, compressed. It never changes.
type block struct{ packed []byte }

// One encoder and one decoder serve all lanes in turn, which keeps their memory small. Their options are valid.
var (
	blockEncoder = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest),
			zstd.WithWindowSize(128<<10), zstd.WithLowerEncoderMem(true))
		return encoder
	})
	blockDecoder = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
		return decoder
	})
)

func pack(records [][]byte) *block {
	size := 0
	for _, record := range records {
		size += protowire.SizeBytes(len(record))
	}
	plain := make([]byte, 0, size)
	for _, record := range records {
		plain = protowire.AppendBytes(plain, record)
	}
	// The clone leaves the encoder's spare room behind.
	return &block{packed: slices.Clone(blockEncoder().EncodeAll(plain, nil))}
}

func (b *block) unpack() (records [][]byte) {
	plain, err := blockDecoder().DecodeAll(b.packed, nil)
	if err != nil {
		panic(err) // only what pack has made comes here
	}
	for len(plain) > 0 {
		record, size := protowire.ConsumeBytes(plain)
		records, plain = append(records, record), plain[size:]
	}
	return records
}

func encode(part *prompb.TimeSeries) []byte {
	encoded, _ := part.Marshal() // It has no field that can fail.
	return encoded
}

// message is a prompb.WriteRequest, with the two methods by which the library encodes one. Protobuf merges parts that
// follow each other, so a series is its labels and then its point from each reading.
type message struct {
	labels [][]byte
	// points is by reading, and then by series.
	points [][][]byte
}

const timeSeriesField = 1

// newMessage takes readings that share their labels, oldest first.
func newMessage(readings []reading) message {
	m := message{labels: readings[0].labels.unpack()}
	for _, r := range readings {
		m.points = append(m.points, r.points.unpack())
	}
	return m
}

// seriesSize is 0 for a series with no point, which is left out.
func (m message) seriesSize(series int) (size int) {
	for _, points := range m.points {
		size += len(points[series])
	}
	if size == 0 {
		return 0
	}
	return size + len(m.labels[series])
}

func (m message) Size() (total int) {
	for series := range m.labels {
		if size := m.seriesSize(series); size > 0 {
			total += protowire.SizeTag(timeSeriesField) + protowire.SizeBytes(size)
		}
	}
	return total
}

func (m message) MarshalToSizedBuffer(buffer []byte) (int, error) {
	out := buffer[:0]
	for series, labels := range m.labels {
		size := m.seriesSize(series)
		if size == 0 {
			continue
		}
		out = protowire.AppendTag(out, timeSeriesField, protowire.BytesType)
		out = protowire.AppendVarint(out, uint64(size))
		out = append(out, labels...)
		for _, points := range m.points {
			out = append(out, points[series]...)
		}
	}
	return len(out), nil
}
