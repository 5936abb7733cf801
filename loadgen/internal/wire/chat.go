package wire

import (
	"github.com/go-faster/jx"

	"github.com/llmload/llmload/datasets"
)

// chat is OpenAI's Chat Completions, as nearly every server speaks it.
var chat = Dialect{
	name: "chat",
	path: "/chat/completions", modelsPath: "/models", versioned: true,
	promptKey: "messages", capKey: "max_tokens",
	writePrompt: func(w *jx.Writer, messages []datasets.Message) { writeTurns(w, messages, writeChatParts) },
	fixed:       streamWithUsage,
	sendsModel:  true, images: true, canIgnoreEOS: true,
	framing: serverSentEvents,
	parse:   func(p *parser) { parseChoices(p, parseChatChoice) },
}

func streamWithUsage(stream bool) object {
	if !stream { // vLLM refuses stream_options here
		return object{"stream": false}
	}
	return object{"stream": true, "stream_options": object{"include_usage": true}}
}

func writeChatParts(w *jx.Writer, m datasets.Message) {
	writeTextPart(w, "text", m.Text)
	for _, image := range m.Images {
		w.RawStr(`,{"type":"image_url","image_url":{"url":`)
		writeDataURL(w, image)
		w.RawStr(`}}`)
	}
	w.ArrEnd()
}

// parseChoices reads the envelope that chat and completions share.
func parseChoices(p *parser, parseChoice func(*parser)) {
	for key := range p.object() {
		switch string(key) {
		case "choices":
			p.recognised = true
			for range p.array() {
				parseChoice(p)
			}
		case "usage":
			parseUsage(p)
		default:
			p.other(key)
		}
	}
}

func parseChatChoice(p *parser) {
	var ours, foreign bool
	for key := range p.object() {
		switch name := string(key); {
		// Some servers put the whole message so far beside each delta.
		case name == "delta" && p.streamed, name == "message" && !p.streamed:
			ours = true
			parseChatMessage(p)
		case name == "text":
			foreign = len(p.quoted()) > len(`""`)
		case name == "finish_reason":
			p.finish(p.word())
		default:
			p.other(key)
		}
	}
	p.broken = p.broken || foreign && !ours
}

// parseChatMessage also serves Ollama, whose messages are a variant.
func parseChatMessage(p *parser) {
	for key := range p.object() {
		switch string(key) {
		case "content":
			parseContent(p, answerText)
		case "refusal":
			p.text(answerText)
		case "reasoning", "reasoning_content", "thinking":
			parseContent(p, reasoningText)
		case "tool_calls":
			for range p.array() {
				parseToolCall(p)
			}
		case "function_call":
			parseFunction(p)
		default:
			p.skip()
		}
	}
}

// parseContent reads a string, or an array of parts as Mistral and Anthropic send.
func parseContent(p *parser, kind textKind) {
	if p.decoder.Next() != jx.Array {
		p.text(kind)
		return
	}
	for range p.array() {
		parsePart(p, kind)
	}
}

func parsePart(p *parser, kind textKind) {
	for key := range p.object() {
		switch name := string(key); {
		case name == "text", name == "refusal":
			p.text(kind)
		case name == "thinking" && kind != reasoningText:
			parseContent(p, reasoningText)
		case name == "name":
			p.text(toolText)
		default:
			p.skip()
		}
	}
}

func parseToolCall(p *parser) {
	for key := range p.object() {
		if name := string(key); name == "function" || name == "custom" {
			parseFunction(p)
		} else {
			p.skip()
		}
	}
}

func parseFunction(p *parser) {
	for key := range p.object() {
		if name := string(key); (name == "name" || name == "arguments" || name == "input") && p.decoder.Next() == jx.String {
			p.text(toolText)
		} else {
			p.skip()
		}
	}
}

// parseUsage reads the counts of all OpenAI's APIs.
func parseUsage(p *parser) {
	for key := range p.object() {
		switch string(key) {
		case "prompt_tokens", "input_tokens":
			p.count(&p.promptTokens)
		case "completion_tokens", "output_tokens":
			p.count(&p.outputTokens)
		case "prompt_tokens_details", "input_tokens_details", "completion_tokens_details", "output_tokens_details":
			for key := range p.object() {
				parseUsageDetail(p, key)
			}
		default:
			parseUsageDetail(p, key)
		}
	}
}

func parseUsageDetail(p *parser, key []byte) {
	switch string(key) {
	case "cached_tokens", "prompt_cache_hit_tokens":
		p.countCached()
	case "reasoning_tokens", "thinking_tokens":
		p.count(&p.reasoningTokens)
	default:
		p.skip()
	}
}
