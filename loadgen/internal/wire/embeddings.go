package wire

import "github.com/go-faster/jx"

// embeddings is OpenAI's Embeddings API.
var embeddings = Dialect{
	name: "embeddings",
	path: "/embeddings", modelsPath: "/models", versioned: true,
	promptKey:   "input",
	writePrompt: writeJoined,
	fixed:       func(bool) object { return object{} },
	sendsModel:  true,
	framing:     wholeBody,
	parse:       parseEmbeddings,
}

func parseEmbeddings(p *parser) {
	for key := range p.object() {
		switch string(key) {
		case "data":
			p.recognised = true
			for range p.array() {
				parseEmbedding(p)
			}
		case "usage":
			parseUsage(p)
			p.outputTokens, p.reasoningTokens = 0, 0
		default:
			p.other(key)
		}
	}
}

func parseEmbedding(p *parser) {
	for key := range p.object() {
		switch {
		case string(key) != "embedding":
			p.skip()
		case p.decoder.Next() == jx.String: // encoding_format: base64
			p.embedded = len(p.quoted()) > len(`""`) || p.embedded
		default:
			for range p.array() {
				// A model that computes NaN is written as null.
				p.embedded, p.broken = true, p.decoder.Next() != jx.Number
				p.skip()
			}
		}
	}
}
