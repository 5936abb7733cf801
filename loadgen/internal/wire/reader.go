package wire

import (
	"bytes"
	"strings"

	"github.com/go-faster/jx"
)

// maxPooledBytes keeps one huge reply from pinning its buffers.
const maxPooledBytes = 16 << 10

// An Output is an event that held generated text.
type Output struct {
	// Answer is false if all of the text was reasoning.
	Answer bool
	// Bytes is the size of the text, and counted the server's count of tokens so far, or 0.
	Bytes, counted int
}

// Asked is what a request asked for.
type Asked struct {
	Stream bool
	// Cap is the most output tokens.
	Cap int
	// KeepAnswer says that the text is wanted.
	KeepAnswer bool
	// Logprobs says that those of the first token are.
	Logprobs bool
}

// A Reader judges the body of one reply whose status was a success. After Begin, call Feed with each
// chunk, then Next until it returns false. Stop when Done, or else call End and drain Next once more.
//
// The body's first bytes decide whether it is read as a stream, whatever was asked for.
type Reader struct {
	dialect *Dialect
	asked   Asked
	// labelled says that the Content-Type is a stream's.
	labelled bool

	framing  framing
	bomBytes int
	size     int
	lines    lineSplitter
	liner    liner
	pending  pendingEvent
	parser   parser

	// closed says that the body has ended, and clean that it was not cut.
	closed, clean, done       bool
	documents, outputs, bytes int
	kinds                     textKind
	// stray is the first thing in the reply that meant nothing.
	stray   string
	failure Failure

	template template
}

// Begin starts a reply, in the buffers of the last one. That one's Reply stays valid.
func (r *Reader) Begin(d *Dialect, contentType string, asked Asked) {
	contentType = strings.ToLower(contentType)
	asked.Stream = asked.Stream && d.CanStream()
	*r = Reader{
		dialect: d, asked: asked,
		labelled: strings.Contains(contentType, "event-stream") ||
			strings.Contains(contentType, "ndjson") || d.unseparated,
		lines:   lineSplitter{partial: recycled(r.lines.partial)},
		pending: pendingEvent{buffer: recycled(r.pending.buffer)},
		parser: parser{
			keepAnswer: asked.KeepAnswer, wantsLogprobs: asked.Logprobs,
			answer:  recycled(r.parser.answer),
			scratch: recycled(r.parser.scratch),
			opening: opening{text: recycled(r.parser.opening.text)},
		},
	}
}

func recycled(buffer []byte) []byte {
	if cap(buffer) > maxPooledBytes {
		return nil
	}
	return buffer[:0]
}

// Feed takes the bytes of one read. They must stay unchanged until Next returns false.
func (r *Reader) Feed(chunk []byte) {
	if r.done || r.closed {
		return
	}
	if r.size += len(chunk); r.size > maxReplyBytes {
		r.fail(TooLarge, "the reply is over 64 MiB")
		return
	}
	if r.framing == undecided {
		chunk = r.sniff(chunk)
	}
	if r.dialect.unseparated {
		chunk = r.liner.lines(chunk)
	}
	r.lines.feed(chunk)
}

// sniff passes a byte order mark and white space, and picks the framing from the byte after them.
func (r *Reader) sniff(chunk []byte) []byte {
	for len(chunk) > 0 && r.bomBytes < len(byteOrderMark) && chunk[0] == byteOrderMark[r.bomBytes] {
		chunk = chunk[1:]
		r.bomBytes++
	}
	if len(chunk) > 0 {
		r.bomBytes = len(byteOrderMark)
	}
	if chunk = bytes.TrimLeft(chunk, " \t\r\n"); len(chunk) == 0 {
		return nil
	}
	switch first := chunk[0]; {
	case first == '{' && r.dialect.framing == jsonLines && (r.asked.Stream || r.labelled):
		r.framing = jsonLines
	case first == '{' || first == '[':
		r.framing = wholeBody
	case first == '<' || r.dialect.framing != serverSentEvents:
		r.failAsForeign(ErrorMessage(chunk))
	default:
		r.framing = serverSentEvents
	}
	r.parser.streamed = r.framing == serverSentEvents || r.framing == jsonLines
	return chunk
}

// End says that the body is over: clean if by a proper end, rather than a cut.
func (r *Reader) End(clean bool) { r.closed, r.clean = true, clean }

// Done reports whether the verdict is in: the end mark has come, or a fault.
func (r *Reader) Done() bool { return r.done }

// Next returns the next output of a stream, or false if it needs more bytes or is Done.
func (r *Reader) Next() (Output, bool) {
	for !r.done {
		before := r.outputs
		if !r.step() {
			break
		}
		if r.outputs > before && r.parser.streamed {
			return Output{
				Answer:  r.parser.kinds != reasoningText,
				Bytes:   r.parser.bytes,
				counted: r.parser.outputTokens,
			}, true
		}
	}
	return Output{}, false
}

// step reads at most one document, and reports false if it needs more bytes.
func (r *Reader) step() bool {
	if r.parser.streamed {
		if line, ok := r.lines.next(); ok {
			r.readLine(line)
			return true
		}
	}
	r.pending.keep()
	r.lines.keepRest()
	if r.parser.streamed && !r.fits(r.lines.partial) {
		return false
	}
	if r.closed {
		r.readRemainder()
		endedWithBody := r.dialect.endsWithBody && r.clean && r.liner.depth == 0 && len(r.pending.data) == 0
		r.parser.ended = r.parser.ended || endedWithBody
		r.conclude()
	}
	return r.closed
}

// fits fails the reply if the line takes its event past the limit.
func (r *Reader) fits(line []byte) bool {
	if len(r.pending.data)+len(line) > maxEventBytes {
		r.fail(TooLarge, "an event is over 8 MiB")
	}
	return !r.done
}

func (r *Reader) readLine(line []byte) {
	switch {
	case !r.fits(line):
	case r.framing == jsonLines:
		r.readJSONLine(line)
	case len(line) == 0:
		r.dispatch()
	case !r.pending.addField(line):
		r.readStrayLine(line)
	}
}

func (r *Reader) readJSONLine(line []byte) {
	if r.documents == 0 && !r.labelled && string(member(line, "done")) != "false" {
		// One JSON body, perhaps indented, in answer to a request for a stream.
		r.framing, r.parser.streamed = wholeBody, false
		r.lines.partial = append(append(r.lines.partial, line...), '\n')
		return
	}
	r.readDocument(line)
}

// readStrayLine ignores an unknown field, as the standard asks, unless it shows that this is no
// event stream, or is an error that the server wrote without framing it.
func (r *Reader) readStrayLine(line []byte) {
	if line[0] == '{' {
		var alone parser
		if alone.read(line, r.dialect.parse); alone.failed {
			r.failOnError(line)
		}
	}
	r.noteStray(line)
	if !r.labelled && r.documents == 0 {
		r.failAsForeign(r.stray)
	}
}

func (r *Reader) noteStray(text []byte) {
	if r.stray == "" && !r.parser.recognised {
		r.stray = ErrorMessage(text)
	}
}

func (r *Reader) dispatch() {
	switch data := bytes.TrimSpace(r.pending.data); {
	case r.pending.isError:
		r.failOnError(data)
	case r.pending.isPing:
	case string(data) == "[DONE]":
		r.parser.ended = true
		r.conclude()
	default:
		r.readDocument(data)
	}
	r.pending.reset()
}

// readRemainder reads what the end of the body left unterminated.
func (r *Reader) readRemainder() {
	rest := r.lines.partial
	switch r.framing {
	case serverSentEvents:
		if len(rest) > 0 && !r.pending.addField(rest) {
			r.readStrayLine(rest)
		}
		// Half an event is the mark of a cut, not of bad JSON.
		data := bytes.TrimSpace(r.pending.data)
		if !r.done && (r.pending.isError || string(data) == "[DONE]" || isJSON(data)) {
			r.dispatch()
		}
	case jsonLines:
		if isJSON(rest) {
			r.parser.streamed = r.documents > 0 || r.labelled
			r.readDocument(rest)
		}
	case wholeBody:
		if r.clean || isJSON(rest) {
			r.readDocument(rest)
			r.parser.ended = !r.parser.unfinished
		}
	case undecided:
		if r.clean && !r.asked.Stream {
			r.failAsForeign("the body is empty")
		}
	}
}

func isJSON(data []byte) bool { return jx.DecodeBytes(data).Validate() == nil }

func (r *Reader) readDocument(document []byte) {
	p, finished := &r.parser, r.Finished()
	if quoted := r.template.match(document); quoted != nil {
		p.event = event{finishes: r.template.finishes}
		p.emit(r.template.kind, quoted)
	} else if len(bytes.TrimSpace(document)) == 0 || !r.parse(document) {
		return
	}
	r.documents++
	if p.kinds != 0 {
		// Some servers give a finish reason with every piece of text.
		if finished && !p.finishes {
			r.fail(Malformed, "more text came after the finish reason")
			return
		}
		r.outputs, r.bytes, r.kinds = r.outputs+1, r.bytes+p.bytes, r.kinds|p.kinds
	}
	if p.ended {
		r.conclude()
	}
}

// parse reports whether the document was free of faults.
func (r *Reader) parse(document []byte) bool {
	p := &r.parser
	p.read(document, r.dialect.parse)
	switch {
	case p.failed && p.cause != nil:
		r.failOnError(p.cause)
	case p.failed:
		r.failOnError(document)
	case p.broken:
		r.failAsForeign(oneLine(string(document[:min(len(document), maxMessageBytes)])))
	case p.meaning == GaveUp:
		r.failOnFinish(StreamError, "the server gave up: the finish reason is ")
	default:
		r.noteStray(document)
		r.template.learn(document, &p.event)
		if p.cumulative.repeats {
			// Only the latest of events that repeat all before them counts towards the reply's size.
			r.size -= p.cumulative.lastEventBytes
			p.cumulative.lastEventBytes = len(document)
		}
	}
	return !r.done
}
