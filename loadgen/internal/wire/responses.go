package wire

import (
	"bytes"

	"github.com/go-faster/jx"

	"github.com/llmload/llmload/datasets"
)

// responses is OpenAI's Responses API.
var responses = Dialect{
	name: "responses",
	path: "/responses", modelsPath: "/models", versioned: true,
	promptKey: "input", capKey: "max_output_tokens",
	writePrompt: func(w *jx.Writer, messages []datasets.Message) { writeTurns(w, messages, writeInputParts) },
	// Without store: false, a provider would keep every one of the canary's replies.
	fixed:      func(stream bool) object { return object{"stream": stream, "store": false} },
	sendsModel: true, images: true, canIgnoreEOS: true,
	asks:    responsesAsks,
	framing: serverSentEvents,
	parse: func(p *parser) {
		if p.streamed {
			parseResponseEvent(p)
		} else {
			parseResponse(p)
		}
	},
}

func writeInputParts(w *jx.Writer, m datasets.Message) {
	writeTextPart(w, "input_text", m.Text)
	for _, image := range m.Images {
		w.RawStr(`,{"type":"input_image","detail":"auto","image_url":`)
		writeDataURL(w, image)
		w.ObjEnd()
	}
	w.ArrEnd()
}

func parseResponseEvent(p *parser) {
	var eventType, delta, item []byte
	for key := range p.object() {
		switch name := string(key); {
		case name == "type":
			eventType = p.word()
		case name == "delta" && p.decoder.Next() == jx.String:
			delta = p.quoted()
		case name == "item":
			item = p.raw()
		case name == "response":
			parseResponse(p)
		default:
			p.other(key)
		}
	}
	name, ours := bytes.CutPrefix(eventType, []byte("response."))
	p.recognised = p.recognised || ours
	switch {
	case string(name) == "error", string(name) == "failed":
		p.failed = true
	case !ours:
	case string(name) == "completed", string(name) == "incomplete":
		p.ended = true
	case string(name) == "output_text.delta", string(name) == "refusal.delta":
		p.emit(answerText, delta)
	case bytes.HasPrefix(name, []byte("reasoning")):
		p.summary = p.summary || bytes.HasPrefix(name, []byte("reasoning_summary"))
		p.emit(reasoningText, delta)
	case string(name) == "output_item.added" && string(member(item, "type")) == `"function_call"`:
		p.addToCall(nil, member(item, "name"), nil)
	default:
		if p.emit(toolText, delta); string(name) == "function_call_arguments.delta" {
			p.addToCall(nil, nil, delta)
		}
	}
}

func parseResponse(p *parser) {
	var status, reason []byte
	for key := range p.object() {
		switch name := string(key); {
		case name == "status":
			status = p.word()
		case name == "incomplete_details":
			reason = bytes.Trim(member(p.raw(), "reason"), `"`)
		case name == "output" && !p.streamed: // in a stream it repeats the deltas
			p.recognised = true
			for range p.array() {
				parseOutputItem(p)
			}
		default:
			p.other(key)
		}
	}
	switch string(status) {
	case "failed", "cancelled":
		p.failed = true
	case "queued", "in_progress":
		p.unfinished = true
	case "completed":
		p.finish(status)
	case "incomplete":
		if len(reason) == 0 || string(reason) == "null" { // vLLM has given none at the cap
			reason = []byte("max_output_tokens")
		}
		p.finish(reason)
	}
}

func parseOutputItem(p *parser) {
	item := p.raw()
	kind := answerText
	if string(member(item, "type")) == `"reasoning"` {
		kind = reasoningText
	}
	// The type may follow the content, so the item is read a second time.
	p.reread(item, func() {
		for key := range p.object() {
			switch string(key) {
			case "content", "summary":
				parseContent(p, kind)
			case "name":
				name := p.quoted()
				p.emit(toolText, name)
				p.addToCall(nil, name, member(item, "arguments"))
			default:
				p.skip()
			}
		}
	})
}
