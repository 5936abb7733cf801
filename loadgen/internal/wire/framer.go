package wire

import "bytes"

const (
	maxEventBytes = 8 << 20
	maxReplyBytes = 64 << 20
	byteOrderMark = "\xef\xbb\xbf"
)

// framing is how a reply is divided into JSON documents.
type framing uint8

const (
	undecided framing = iota
	serverSentEvents
	jsonLines
	wholeBody
)

// A lineSplitter cuts chunks at LF, CRLF or CR. It copies only a line that spans chunks.
type lineSplitter struct {
	chunk []byte
	// partial is the start of a line, from earlier chunks.
	partial []byte
	// hasCR says that the chunk needs the slower search; afterCR, that an LF now would end no line.
	hasCR, afterCR bool
}

func (s *lineSplitter) feed(chunk []byte) {
	s.chunk, s.hasCR = chunk, bytes.IndexByte(chunk, '\r') >= 0
}

// next returns a line, which is valid until keepRest is called.
func (s *lineSplitter) next() ([]byte, bool) {
	if s.afterCR && len(s.chunk) > 0 {
		s.chunk, s.afterCR = bytes.TrimPrefix(s.chunk, []byte("\n")), false
	}
	var end int
	if s.hasCR {
		end = bytes.IndexAny(s.chunk, "\r\n")
	} else {
		end = bytes.IndexByte(s.chunk, '\n')
	}
	if end < 0 {
		return nil, false
	}
	line := s.chunk[:end]
	s.chunk, s.afterCR = s.chunk[end+1:], s.chunk[end] == '\r'
	if len(s.partial) > 0 {
		line = append(s.partial, line...)
		s.partial = line[:0]
	}
	return line, true
}

// keepRest copies what is left of the chunk, which its owner is about to overwrite.
func (s *lineSplitter) keepRest() {
	s.partial, s.chunk = append(s.partial, s.chunk...), nil
}

// A pendingEvent gathers the fields of a server-sent event, until the blank line that ends it.
type pendingEvent struct {
	// data points into a line if borrowed, else into buffer.
	data, buffer      []byte
	hasData, borrowed bool
	// isError and isPing come from the event's name.
	isError, isPing bool
}

// addField reports whether the line was a comment or a field that it knows.
func (e *pendingEvent) addField(line []byte) bool {
	name, value, _ := bytes.Cut(line, []byte(":"))
	switch string(name) {
	case "data":
		e.addData(value)
	case "error": // llama.cpp until late 2025
		e.isError = true
		e.addData(value)
	case "event":
		switch string(bytes.TrimSpace(value)) {
		case "error":
			e.isError = true
		case "ping", "keepalive", "keep-alive", "heartbeat":
			e.isPing = true
		}
	case "", "id", "retry":
	default:
		return false
	}
	return true
}

func (e *pendingEvent) addData(value []byte) {
	if !e.hasData {
		e.data, e.hasData, e.borrowed = value, true, true
		return
	}
	e.keep()
	e.buffer = append(append(e.buffer, '\n'), value...)
	e.data = e.buffer
}

// keep copies borrowed data, before the line that holds it is overwritten.
func (e *pendingEvent) keep() {
	if e.borrowed {
		e.buffer = append(e.buffer[:0], e.data...)
		e.data, e.borrowed = e.buffer, false
	}
}

func (e *pendingEvent) reset() { *e = pendingEvent{buffer: e.buffer[:0]} }
