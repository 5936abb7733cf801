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
	asks:    chatAsks,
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
		case "reasoning", "reasoning_content", "reasoning_text", "thinking":
			parseContent(p, reasoningText)
		case "reasoning_details":
			parseReasoningDetails(p)
		case "tool_calls":
			for range p.array() {
				parseToolCall(p)
			}
		case "function_call":
			parseFunction(p, nil)
		default:
			p.skip()
		}
	}
}

// parseReasoningDetails reads OpenRouter's and MiniMax's parts, and passes over any other shape.
func parseReasoningDetails(p *parser) {
	if p.decoder.Next() != jx.Array {
		p.skip()
		return
	}
	for range p.array() {
		for key := range p.object() {
			if name := string(key); (name == "text" || name == "summary") && p.decoder.Next() == jx.String {
				p.summary = p.summary || name == "summary"
				p.text(reasoningText)
			} else {
				p.skip()
			}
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
	var function, input []byte
	defer func() { p.addToCall(nil, function, input) }()
	for key := range p.object() {
		switch name := string(key); {
		case name == "text", name == "refusal":
			p.text(kind)
		case name == "thinking" && kind != reasoningText:
			parseContent(p, reasoningText)
		case name == "name":
			function = p.quoted()
			p.emit(toolText, function)
		case name == "input" && !p.streamed: // a stream opens with an empty one
			input = p.raw()
		case name == "logprobs":
			p.readLogprobs()
		default:
			p.skip()
		}
	}
}

func parseToolCall(p *parser) {
	// The index may follow the function.
	whole := p.raw()
	p.reread(whole, func() {
		for key := range p.object() {
			if name := string(key); name == "function" || name == "custom" {
				parseFunction(p, member(whole, "index"))
			} else {
				p.skip()
			}
		}
	})
}

func parseFunction(p *parser, index []byte) {
	var function, arguments []byte
	for key := range p.object() {
		switch name, isText := string(key), p.decoder.Next() == jx.String; {
		case name == "name" && isText:
			function = p.quoted()
			p.emit(toolText, function)
		case name == "arguments" || name == "input":
			if arguments = p.raw(); isText {
				p.emit(toolText, arguments)
			}
		default:
			p.skip()
		}
	}
	p.addToCall(index, function, arguments)
}
