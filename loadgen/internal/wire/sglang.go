package wire

import (
	"bytes"

	"github.com/go-faster/jx"
)

// sglang is SGLang's native API.
var sglang = Dialect{
	name: "sglang",
	path: "/generate", modelsPath: "/v1/models",
	promptKey: "text", parametersKey: "sampling_params", capKey: "max_new_tokens",
	writePrompt:  writeJoined,
	fixed:        streamAlone,
	canIgnoreEOS: true,
	asks: asks{
		logprobs: func(alternatives int) object {
			return object{"return_logprob": true, "top_logprobs_num": alternatives}
		},
		alternatives: manyAlternatives,
	},
	framing: serverSentEvents,
	parse:   parseSGLang,
}

// cumulativeText follows a stream in which each event holds either all the text so far or, by
// a flag of the server's that a client can't see, only what is new.
type cumulativeText struct {
	previous, current []byte
	// repeats and increments say what the events so far have shown.
	repeats, increments bool
	lastEventBytes      int
}

func parseSGLang(p *parser) {
	var quoted []byte
	tokensBefore := p.outputTokens
	for key := range p.object() {
		switch string(key) {
		case "text":
			quoted = p.quoted()
		case "meta_info":
			p.recognised = true
			parseMetaInfo(p)
		default:
			p.other(key)
		}
	}
	if p.broken || len(quoted) <= len(`""`) {
		return
	}
	// The token that stops a reply adds to the count, but not to the text.
	fresh := p.cumulative.advance(quoted, p.outputTokens > tokensBefore && p.finishReason != "stop")
	if len(fresh) > 0 {
		p.kinds, p.bytes = answerText, len(fresh) // no piece is recorded: what is new depends on more than this event
	}
	if !p.opening.sure {
		p.opening.see(fresh)
	}
	if p.keepAnswer && len(p.answer) <= maxAnswerBytes {
		if p.cumulative.repeats {
			p.answer, fresh = p.answer[:0], p.cumulative.previous
		}
		p.answer = append(p.answer, fresh...)
	}
}

// advance returns the part of an event's text that is new.
func (c *cumulativeText) advance(quoted []byte, tokensGrew bool) []byte {
	before, text := c.previous, appendUnquoted(c.current[:0], quoted)
	c.previous, c.current = text, before
	added, extends := bytes.CutPrefix(text, before)
	switch {
	case c.increments || len(before) == 0:
		return text
	case extends && len(added) > 0:
		c.repeats = true
		return added
	case extends && !c.repeats && tokensGrew: // the same token twice
		return text
	case bytes.HasPrefix(before, text) && (c.repeats || extends): // unchanged, or less a stop string
		return nil
	}
	c.repeats, c.increments = false, true
	return text
}

func parseMetaInfo(p *parser) {
	for key := range p.object() {
		switch name := string(key); {
		case name == "prompt_tokens":
			p.count(&p.promptTokens)
		case name == "completion_tokens":
			p.count(&p.outputTokens)
		case name == "output_top_logprobs":
			p.readLogprobs()
		case name == "cached_tokens":
			p.countCached()
		case name == "finish_reason" && p.decoder.Next() == jx.Object:
			reason := p.raw()
			p.finish(bytes.Trim(member(reason, "type"), `"`))
			if p.meaning == GaveUp {
				p.failed, p.cause = true, reason
			}
		case name == "finish_reason":
			p.finish(p.word())
		default:
			p.skip()
		}
	}
}
