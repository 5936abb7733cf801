package wire

// tgi is the native API of Hugging Face's Text Generation Inference.
var tgi = Dialect{
	name: "tgi",
	path: "/generate_stream", unaryPath: "/generate", modelsPath: "/info",
	promptKey: "inputs", parametersKey: "parameters", capKey: "max_new_tokens",
	writePrompt: writeJoined,
	fixed:       func(bool) object { return object{"parameters": object{"details": true}} },
	framing:     serverSentEvents,
	parse:       parseTGI,
}

func parseTGI(p *parser) {
	for key := range p.object() {
		switch name := string(key); {
		case name == "token" && p.streamed:
			p.recognised = true
			parseTGIToken(p)
		case name == "generated_text":
			whole := p.quoted()
			if whole != nil {
				p.recognised, p.ended = true, true
			}
			if !p.streamed {
				p.emit(answerText, whole)
			}
		case name == "details":
			parseTGIDetails(p)
		default:
			p.other(key)
		}
	}
}

func parseTGIToken(p *parser) {
	var quoted []byte
	var special bool
	for key := range p.object() {
		switch string(key) {
		case "text":
			quoted = p.quoted()
		case "special":
			special = p.isTrue()
		default:
			p.skip()
		}
	}
	if !special { // such as </s>, which is not part of the answer
		p.emit(answerText, quoted)
	}
}

func parseTGIDetails(p *parser) {
	for key := range p.object() {
		switch string(key) {
		case "finish_reason":
			p.finish(p.word())
		case "generated_tokens":
			p.count(&p.outputTokens)
		case "input_length":
			p.count(&p.promptTokens)
		default:
			p.skip()
		}
	}
}
