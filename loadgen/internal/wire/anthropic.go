package wire

import (
	"github.com/go-faster/jx"

	"github.com/llmload/llmload/datasets"
)

// anthropic is Anthropic's Messages API.
var anthropic = Dialect{
	name: "anthropic",
	path: "/messages", modelsPath: "/models", versioned: true,
	keyHeader: "X-Api-Key",
	headers:   map[string]string{"Anthropic-Version": "2023-06-01"},
	promptKey: "messages", systemKey: "system", capKey: "max_tokens",
	writePrompt: func(w *jx.Writer, messages []datasets.Message) { writeTurns(w, messages, writeBlocks) },
	fixed:       streamAlone,
	sendsModel:  true, images: true, canIgnoreEOS: true,
	asks:    anthropicAsks,
	framing: serverSentEvents,
	parse:   parseAnthropic,
}

func streamAlone(stream bool) object { return object{"stream": stream} }

func writeBlocks(w *jx.Writer, m datasets.Message) {
	writeTextPart(w, "text", m.Text)
	for _, image := range m.Images {
		w.RawStr(`,{"type":"image","source":{"type":"base64","media_type":`)
		writeString(w, image.MediaType)
		writeKey(w, "data")
		w.Base64(image.Data)
		w.RawStr(`}}`)
	}
	w.ArrEnd()
}

// writeCachedTurns marks the last turn, without which nothing is cached. The server looks back from there for a hit.
func writeCachedTurns(w *jx.Writer, messages []datasets.Message) {
	w.ArrStart()
	for i, m := range messages {
		separate(w)
		w.RawStr(`{"role":`)
		writeString(w, m.Role)
		w.RawStr(`,"content":[{"type":"text","text":`)
		writeString(w, m.Text)
		if i == len(messages)-1 {
			w.RawStr(`,"cache_control":{"type":"ephemeral"}`)
		}
		w.RawStr(`}]}`)
	}
	w.ArrEnd()
}

func parseAnthropic(p *parser) {
	for key := range p.object() {
		switch name := string(key); {
		case name == "type":
			parseAnthropicType(p)
		case name == "message" && p.decoder.Next() == jx.Object:
			parseMessageStart(p)
		case name == "content" && !p.streamed:
			p.recognised = p.recognised || p.decoder.Next() == jx.Array
			parseContent(p, answerText)
		case name == "content_block":
			parsePart(p, answerText)
		case name == "delta":
			parseAnthropicDelta(p)
		case name == "stop_reason":
			p.finish(p.word())
		case name == "usage":
			parseAnthropicUsage(p)
		default:
			p.other(key)
		}
	}
}

func parseAnthropicType(p *parser) {
	switch string(p.word()) {
	case "error":
		p.failed = true
	case "message_stop":
		p.recognised, p.ended = true, true
	case "message", "message_start", "message_delta", "content_block_start", "content_block_delta":
		p.recognised = true
	}
}

func parseMessageStart(p *parser) {
	for key := range p.object() {
		if string(key) != "usage" {
			p.other(key)
			continue
		}
		parseAnthropicUsage(p)
		p.outputTokens = 0 // a placeholder, until message_delta
	}
}

func parseAnthropicDelta(p *parser) {
	for key := range p.object() {
		switch string(key) {
		case "text":
			p.text(answerText)
		case "thinking":
			p.text(reasoningText)
		case "partial_json":
			piece := p.quoted()
			p.emit(toolText, piece)
			p.addToCall(nil, nil, piece)
		case "stop_reason":
			p.finish(p.word())
		default:
			p.skip()
		}
	}
}

func parseAnthropicUsage(p *parser) {
	for key := range p.object() {
		switch string(key) {
		case "input_tokens":
			p.count(&p.uncachedTokens)
		case "cache_creation_input_tokens":
			p.count(&p.cacheWriteTokens)
		case "cache_read_input_tokens":
			p.countCached()
		case "output_tokens":
			p.count(&p.outputTokens)
		case "output_tokens_details":
			for key := range p.object() {
				parseUsageDetail(p, key)
			}
		default:
			p.skip()
		}
	}
	p.promptTokens = p.uncachedTokens + p.cacheWriteTokens + p.cachedTokens
}
