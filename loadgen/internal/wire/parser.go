package wire

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"math"
	"strconv"

	"github.com/go-faster/jx"
)

const (
	// maxCount is above any model's context. A larger count is taken as not reported.
	maxCount       = 1 << 24
	maxAnswerBytes = 1 << 20
	maxReasonBytes = 64
)

// textKind says what a piece of generated text is part of.
type textKind uint8

const (
	answerText textKind = 1 << iota
	reasoningText
	toolText
)

// A parser walks one JSON document after another, and keeps what they say of a reply.
// After an error its methods read nothing, so a dialect needn't check each step.
type parser struct {
	decoder jx.Decoder
	event
	tally
	// streamed says that a document is one event among several.
	streamed, keepAnswer       bool
	answer, reasoning, scratch []byte
	opening                    opening
	cumulative                 cumulativeText
	// calls are kept with the answer, and logprobs if they are wanted.
	calls         []call
	callBytes     int
	wantsLogprobs bool
	logprobs      []map[string]float64
}

// An event is what the latest document said.
type event struct {
	// broken is bad JSON, or a value of a type that the dialect doesn't allow.
	broken bool
	// failed is an error that the server reported, and cause the JSON that explains it, if not the whole.
	failed bool
	cause  []byte
	// finishes says that it gave a finish reason.
	finishes bool
	// kinds, pieces and bytes sum up the texts in the document. lastPiece is one of them, with its quotes.
	kinds         textKind
	pieces, bytes int
	lastPiece     []byte
}

// A tally is what all the documents so far have said. A count of zero was not reported.
type tally struct {
	// recognised says that a document had the dialect's shape, and ended that it was the end mark.
	recognised, ended bool
	// unfinished is a whole reply that says it is not the last word.
	unfinished                            bool
	embedded, hollowVector, reportsCached bool
	// summary says that reasoning came as a summary of itself.
	summary      bool
	finishReason string
	meaning      Finish
	// model and systemFingerprint are who the reply says it is from.
	model, systemFingerprint string
	// worker, prefillWorker and phases are what the server reports of its own work.
	worker, prefillWorker string
	phases                []Phase
	// id and created tell the reply from all others, if the server gives them.
	id, created string
	// answerBytes is the size of all the text but the reasoning.
	answerBytes int

	promptTokens, cachedTokens, outputTokens, reasoningTokens, totalTokens int
	// uncachedTokens and cacheWriteTokens are Anthropic's other two parts of promptTokens.
	uncachedTokens, cacheWriteTokens int
}

// read parses a document, which must be one JSON object and nothing more.
func (p *parser) read(document []byte, parse func(*parser)) {
	p.event = event{}
	p.decoder.ResetBytes(document)
	if p.decoder.Next() != jx.Object {
		p.broken = true
		return
	}
	parse(p)
	// Anything after the object either begins a value, or is refused with another error.
	if !p.broken && (p.decoder.Next() != jx.Invalid || !errors.Is(p.decoder.Skip(), io.EOF)) {
		p.broken = true
	}
}

func (p *parser) check(err error) {
	if err != nil {
		p.broken = true
	}
}

func (p *parser) skip() { p.check(p.decoder.Skip()) }

// at reports whether the next value is of the wanted type. If not it is consumed, and must be null.
func (p *parser) at(want jx.Type) bool {
	if !p.broken && p.decoder.Next() == want {
		return true
	}
	p.check(p.decoder.Null())
	return false
}

// object yields each key. The loop's body must consume the value.
func (p *parser) object() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if !p.at(jx.Object) {
			return
		}
		members, err := p.decoder.ObjIter()
		p.check(err)
		for !p.broken && members.Next() {
			if !yield(members.Key()) {
				return
			}
		}
		p.check(members.Err())
	}
}

// array yields once for each item. The loop's body must consume it.
func (p *parser) array() func(yield func() bool) {
	return func(yield func() bool) {
		if !p.at(jx.Array) {
			return
		}
		items, err := p.decoder.ArrIter()
		p.check(err)
		for !p.broken && items.Next() {
			if !yield() {
				return
			}
		}
		p.check(items.Err())
	}
}

// raw consumes a value of any type, and returns its JSON.
func (p *parser) raw() []byte {
	p.decoder.Next() // passes white space
	value, err := p.decoder.Raw()
	p.check(err)
	return value
}

// reread parses a value that raw has returned.
func (p *parser) reread(value []byte, parse func()) {
	outer := p.decoder
	p.decoder.ResetBytes(value)
	parse()
	p.decoder = outer
}

// identity consumes a value, and keeps it if it is the first short string.
func (p *parser) identity(into *string) {
	const maxBytes = 1024
	if value := p.raw(); *into == "" && len(value) <= maxBytes && bytes.HasPrefix(value, []byte(`"`)) {
		*into = string(appendUnquoted(nil, value))
	}
}

// stamp consumes a value of any type, and keeps it if it is the first short one.
func (p *parser) stamp(into *string) {
	const maxBytes = 128
	if value := p.raw(); *into == "" && len(value) <= maxBytes {
		*into = string(value)
	}
}

// quoted consumes a string or null. The string keeps its quotes and escapes: most are never decoded.
func (p *parser) quoted() []byte {
	if !p.at(jx.String) {
		return nil
	}
	return p.raw()
}

// word consumes a string that is one of a dialect's constants.
func (p *parser) word() []byte { return bytes.Trim(p.quoted(), `"`) }

func (p *parser) isTrue() bool { return string(p.raw()) == "true" }

// text consumes a string or null that the model generated.
func (p *parser) text(kind textKind) { p.emit(kind, p.quoted()) }

func (p *parser) emit(kind textKind, quoted []byte) {
	if len(quoted) <= len(`""`) {
		return
	}
	// Reasoning may come twice in an event, under two names.
	if kind != reasoningText || p.kinds&reasoningText == 0 {
		p.keep(kind, quoted)
	}
	p.kinds |= kind
	p.pieces++
	p.lastPiece = quoted
	if !p.opening.sure && kind != reasoningText {
		p.scratch = appendUnquoted(p.scratch[:0], quoted)
		p.opening.see(p.scratch)
	}
}

func (p *parser) keep(kind textKind, quoted []byte) {
	size := len(quoted) - len(`""`)
	p.bytes += size
	if kind != reasoningText {
		p.answerBytes += size
	}
	switch {
	case !p.keepAnswer:
	case kind == answerText && len(p.answer) <= maxAnswerBytes:
		p.answer = appendUnquoted(p.answer, quoted)
	case kind == reasoningText && len(p.reasoning) <= maxAnswerBytes:
		p.reasoning = appendUnquoted(p.reasoning, quoted)
	}
}

func appendUnquoted(dst, quoted []byte) []byte {
	var d jx.Decoder
	d.ResetBytes(quoted)
	dst, _ = d.StrAppend(dst) // the string has been validated
	return dst
}

// count consumes a number of tokens. One that is zero or makes no sense leaves *into as it was:
// some servers send zeros on every chunk, and a bad count is no reason to fail a good reply.
func (p *parser) count(into *int) (valid bool) {
	value := p.raw()
	if len(value) == 0 || len(value) > 24 || value[0] < '0' || value[0] > '9' {
		return false
	}
	n, err := strconv.ParseFloat(string(value), 64)
	if err != nil || n > maxCount || n != math.Trunc(n) {
		return false
	}
	if n > 0 {
		*into = int(n)
	}
	return true
}

func (p *parser) countCached() {
	if p.count(&p.cachedTokens) {
		p.reportsCached = true
	}
}

// other consumes a key that the dialect has no use for. Gateways report errors and counts in their
// own shape, so every dialect knows all of them.
func (p *parser) other(key []byte) {
	switch name := string(key); {
	case name == "error":
		p.errorValue()
	case usageHolders[name]:
		parseUsage(p)
	case name == "model":
		p.identity(&p.model)
	case name == "system_fingerprint":
		p.identity(&p.systemFingerprint)
	case name == "id":
		p.stamp(&p.id)
	case name == "created", name == "created_at":
		p.stamp(&p.created)
	case name == "logprobs":
		p.readLogprobs()
	case name == "metrics":
		p.readPhases(p.raw(), vllmPhases)
	case name == "timings":
		p.readPhases(p.raw(), llamaCppPhases)
	case name == "nvext":
		p.readNvext(p.raw())
	case name == "x_groq":
		parseExtension(p)
	case name == "native_finish_reason":
		p.finishUpstream(bytes.Trim(p.raw(), `"`))
	case name == "object", name == "type":
		if string(p.raw()) == `"error"` {
			p.failed = true
		}
	default:
		p.skip()
	}
}

func (p *parser) errorValue() {
	switch string(p.raw()) {
	case "null", "false", `""`, "{}", "":
	default:
		p.failed = true
	}
}
