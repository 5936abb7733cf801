package wire

import (
	"bytes"

	"github.com/go-faster/jx"
)

const maxTemplateBytes = 1024

// A template spares most events a parse. Successive events of a stream tend to be the same bytes
// but for one string, the text. If the last event parsed had one text, then an event that differs
// only by another text there says the same of everything else.
type template struct {
	// event[:size] is the event, and event[start:end] its text, with the quotes.
	size, start, end int
	kind             textKind
	finishes         bool
	event            [maxTemplateBytes]byte
}

// learn replaces the template after a full parse, so that it never outlives what that parse said.
func (t *template) learn(document []byte, e *event) {
	t.size = 0
	if e.pieces != 1 || e.kinds == toolText || len(document) > maxTemplateBytes {
		return
	}
	t.size = copy(t.event[:], document)
	t.start = cap(document) - cap(e.lastPiece) // lastPiece is a slice of document
	t.end, t.kind, t.finishes = t.start+len(e.lastPiece), e.kinds, e.finishes
}

// match returns the document's text, with its quotes, or nil if it needs a full parse.
func (t *template) match(document []byte) []byte {
	end := len(document) - (t.size - t.end)
	if t.size == 0 || end-t.start <= len(`""`) ||
		!bytes.Equal(document[:t.start+1], t.event[:t.start+1]) || !bytes.Equal(document[end:], t.event[t.end:t.size]) {
		return nil
	}
	var d jx.Decoder
	d.ResetBytes(document[t.start:end])
	if quoted, err := d.Raw(); err == nil && len(quoted) == end-t.start {
		return quoted
	}
	return nil
}
