package wire

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"math"
	"slices"

	"github.com/go-faster/jx"
)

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
			p.promptTokens = cmp.Or(p.promptTokens, p.totalTokens)
			p.outputTokens, p.reasoningTokens, p.totalTokens = 0, 0, 0
		default:
			p.other(key)
		}
	}
}

func parseEmbedding(p *parser) {
	for key := range p.object() {
		var length int
		var hollow bool
		switch {
		case string(key) != "embedding":
			p.skip()
		case p.decoder.Next() == jx.String:
			length, hollow = parsePackedVector(p)
		default:
			length, hollow = parseVector(p)
		}
		if length > 0 {
			p.embedded, p.hollowVector = true, p.hollowVector || hollow
		}
	}
}

func parseVector(p *parser) (length int, hollow bool) {
	hollow = true
	for range p.array() {
		// A model that computes NaN is written as null.
		length, p.broken = length+1, p.decoder.Next() != jx.Number
		if number := p.raw(); hollow {
			digits := bytes.TrimLeft(number, "-0.")
			hollow = len(digits) == 0 || digits[0] == 'e' || digits[0] == 'E'
		}
	}
	return length, hollow
}

// parsePackedVector reads what encoding_format: base64 asks for.
func parsePackedVector(p *parser) (length int, hollow bool) {
	packed, err := base64.StdEncoding.AppendDecode(nil, appendUnquoted(nil, p.quoted()))
	p.check(err)
	for word := range slices.Chunk(packed, 4) {
		var whole [4]byte
		copy(whole[:], word)
		value := float64(math.Float32frombits(binary.LittleEndian.Uint32(whole[:])))
		if value != 0 && !math.IsNaN(value) {
			return len(packed), false
		}
	}
	return len(packed), true
}
