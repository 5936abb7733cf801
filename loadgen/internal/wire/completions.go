package wire

// completions is OpenAI's older API: text in, text out, and no chat template.
var completions = Dialect{
	name: "completions",
	path: "/completions", modelsPath: "/models", versioned: true,
	promptKey: "prompt", capKey: "max_tokens",
	writePrompt: writeJoined,
	fixed:       streamWithUsage,
	sendsModel:  true, canIgnoreEOS: true,
	asks: asks{
		logprobs:     func(alternatives int) object { return object{"logprobs": alternatives} },
		alternatives: fewAlternatives,
		seed:         true,
	},
	framing: serverSentEvents,
	parse:   func(p *parser) { parseChoices(p, parseCompletionChoice) },
}

func parseCompletionChoice(p *parser) {
	var ours, foreign bool
	for key := range p.object() {
		switch string(key) {
		case "text":
			ours = true
			p.text(answerText)
		case "delta", "message":
			foreign = member(p.raw(), "content") != nil
		case "finish_reason":
			p.finish(p.word())
		default:
			p.other(key)
		}
	}
	p.broken = p.broken || foreign && !ours
}
