package wire

import (
	"github.com/go-faster/jx"

	"github.com/llmload/llmload/datasets"
)

// ollama is Ollama's native chat API.
var ollama = Dialect{
	name: "ollama",
	path: "/api/chat", modelsPath: "/api/tags",
	promptKey: "messages", parametersKey: "options", capKey: "num_predict",
	writePrompt: func(w *jx.Writer, messages []datasets.Message) { writeTurns(w, messages, writeTextAndImages) },
	fixed:       streamAlone,
	sendsModel:  true, images: true,
	asks:    ollamaAsks,
	framing: jsonLines,
	parse:   parseOllama,
}

func writeTextAndImages(w *jx.Writer, m datasets.Message) {
	writeString(w, m.Text)
	writeKey(w, "images")
	w.ArrStart()
	for _, image := range m.Images {
		separate(w)
		w.Base64(image.Data)
	}
	w.ArrEnd()
}

func parseOllama(p *parser) {
	for key := range p.object() {
		switch name := string(key); {
		case name == "message" && p.decoder.Next() == jx.Object:
			p.recognised = true
			parseChatMessage(p)
		case name == "done":
			p.ended = p.isTrue()
		case name == "done_reason":
			p.finish(p.word())
		case name == "prompt_eval_count":
			p.count(&p.promptTokens)
		case name == "eval_count":
			p.count(&p.outputTokens)
		default:
			p.other(key)
		}
	}
	p.unfinished = !p.ended
}
