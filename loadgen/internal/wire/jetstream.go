package wire

import (
	"cmp"
	"strings"

	"github.com/go-faster/jx"

	"github.com/llmload/llmload/datasets"
)

// jetstream is the HTTP server of Google's JetStream. It always streams: JSON objects, one straight after another.
var jetstream = Dialect{
	name: "jetstream",
	locate: func(typed, model string) (base, streamed, unary, name string) {
		base = strings.TrimSuffix(strings.TrimSuffix(typed, "/generate"), "/v1")
		return base, base + "/v1/generate", base + "/v1/generate", cmp.Or(model, "jetstream")
	},
	promptKey: "text_content", capKey: "max_tokens",
	writePrompt: func(w *jx.Writer, messages []datasets.Message) {
		w.RawStr(`{"text":`)
		writeJoined(w, messages)
		w.ObjEnd()
	},
	fixed:   func(bool) object { return object{} },
	framing: jsonLines, unseparated: true, endsWithBody: true,
	parse: parseJetStream,
}

func parseJetStream(p *parser) {
	for key := range p.object() {
		if name := string(key); name != "streamContent" && name != "stream_content" {
			p.other(key)
			continue
		}
		p.recognised = true
		for key := range p.object() {
			if string(key) != "samples" {
				p.skip()
				continue
			}
			for range p.array() {
				parseJetStreamSample(p)
			}
		}
	}
	p.pieces = 0 // an event adds to the count, so none may be spared its parse
}

func parseJetStreamSample(p *parser) {
	for key := range p.object() {
		switch string(key) {
		case "text":
			p.text(answerText)
		case "tokenIds", "token_ids":
			for range p.array() {
				p.outputTokens = min(p.outputTokens+1, maxCount)
				p.skip()
			}
		default:
			p.skip()
		}
	}
}

// liner puts each of a run of JSON objects on a line of its own, as soon as it closes.
type liner struct {
	depth           int
	quoted, escaped bool
}

func (l *liner) lines(chunk []byte) (out []byte) {
	for _, c := range chunk {
		if c != '\n' && c != '\r' {
			out = append(out, c)
		}
		switch {
		case l.escaped:
			l.escaped = false
		case l.quoted:
			l.quoted, l.escaped = c != '"', c == '\\'
		case c == '"':
			l.quoted = true
		case c == '{':
			l.depth++
		case c == '}':
			if l.depth--; l.depth == 0 {
				out = append(out, '\n')
			}
		}
	}
	return out
}
