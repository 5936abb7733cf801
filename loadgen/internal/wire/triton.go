package wire

import (
	"net/url"
	"regexp"
	"strings"
)

// triton is the generate extension of NVIDIA's Triton. Its stream has no counts, and no end mark but the body's.
var triton = Dialect{
	name:      "triton",
	locate:    locateTriton,
	promptKey: "text_input", capKey: "max_tokens",
	writePrompt: writeJoined,
	fixed:       streamAlone,
	framing:     serverSentEvents, endsWithBody: true,
	parse: func(p *parser) {
		for key := range p.object() {
			if string(key) == "text_output" {
				p.recognised = true
				p.text(answerText)
			} else {
				p.other(key)
			}
		}
	},
}

var tritonPath = regexp.MustCompile(`^(.*)/v2/models/([^/]+)(/versions/[^/]+)?(?:/generate(?:_stream)?)?$`)

// locateTriton takes the model from the URL if that has one.
func locateTriton(typed, model string) (base, streamed, unary, name string) {
	base, version := strings.TrimSuffix(typed, "/v2"), ""
	if parts := tritonPath.FindStringSubmatch(typed); parts != nil {
		base, version = parts[1], parts[3]
		model, _ = url.PathUnescape(parts[2]) // an escaped path is always valid
	}
	unary = base + "/v2/models/" + url.PathEscape(model) + version + "/generate"
	return base, unary + "_stream", unary, model
}
