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

func (b *block) unpack() [][]byte {
	var u unpacked
	u.load(b)
	return u.records
}

// unpacked is a block's records, in memory that the next load uses again.
type unpacked struct {
	plain   []byte
	records [][]byte
}

func (u *unpacked) load(b *block) {
	var err error
	if u.plain, err = blockDecoder().DecodeAll(b.packed, u.plain[:0]); err != nil {
		panic(err) // only what pack has made comes here
	}
	u.records = u.records[:0]
	for rest := u.plain; len(rest) > 0; {
		record, size := protowire.ConsumeBytes(rest)
		u.records, rest = append(u.records, record), rest[size:]
	}
}

func encode(part *prompb.TimeSeries) []byte {
	encoded, _ := part.Marshal() // It has no field that can fail.
	return encoded
}
