package push

import (
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
)

// timeSeriesField is the field of a prompb.WriteRequest that holds its series.
const timeSeriesField = 1

// message is a prompb.WriteRequest, with the two methods by which the library encodes one. Protobuf merges parts that
// follow each other, so a series is its labels and then its point from each reading.
type message struct {
	// readings share their labels, and the oldest is first.
	readings []reading
	space    *workspace
}

// workspace is where all messages are unpacked, in turn, so that catching up makes little garbage.
type workspace struct {
	sync.Mutex
	labels unpacked
	points [readingsInAWrite]unpacked
}

func (m message) Size() (total int) {
	m.eachSeries(func(size int, _ [][]byte) {
		total += protowire.SizeTag(timeSeriesField) + protowire.SizeBytes(size)
	})
	return total
}

func (m message) MarshalToSizedBuffer(buffer []byte) (int, error) {
	out := buffer[:0]
	m.eachSeries(func(size int, parts [][]byte) {
		out = protowire.AppendTag(out, timeSeriesField, protowire.BytesType)
		out = protowire.AppendVarint(out, uint64(size))
		for _, part := range parts {
			out = append(out, part...)
		}
	})
	return len(out), nil
}

// eachSeries leaves out those that have no point.
func (m message) eachSeries(visit func(size int, parts [][]byte)) {
	m.space.Lock()
	defer m.space.Unlock()
	m.space.labels.load(m.readings[0].labels)
	for i, r := range m.readings {
		m.space.points[i].load(r.points)
	}
	parts := make([][]byte, 1+len(m.readings))
	for series, labels := range m.space.labels.records {
		parts[0] = labels
		size := 0
		for i := range m.readings {
			parts[1+i] = m.space.points[i].records[series]
			size += len(parts[1+i])
		}
		if size > 0 {
			visit(len(labels)+size, parts)
		}
	}
}
