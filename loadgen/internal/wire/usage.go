package wire

import "github.com/go-faster/jx"

// usageHolders are the keys under which servers put their counts, in a chunk or in one of its choices.
var usageHolders = map[string]bool{
	"usage": true, "usageMetadata": true, "usage_metadata": true, "amazon-bedrock-invocationMetrics": true,
}

// parseUsage reads the counts of OpenAI's APIs, and of those that gateways let through.
func parseUsage(p *parser) {
	for key := range p.object() {
		switch string(key) {
		case "prompt_tokens", "input_tokens", "promptTokenCount", "inputTokenCount":
			p.count(&p.promptTokens)
		case "completion_tokens", "output_tokens", "candidatesTokenCount", "outputTokenCount":
			p.count(&p.outputTokens)
		case "total_tokens", "totalTokenCount":
			p.count(&p.totalTokens)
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
	case "reasoning_tokens", "thinking_tokens", "thoughtsTokenCount":
		p.count(&p.reasoningTokens)
	default:
		p.skip()
	}
}

// parseExtension reads a maker's own object, such as x_groq, which may hold the usage or an error.
func parseExtension(p *parser) {
	if p.decoder.Next() != jx.Object {
		p.skip()
		return
	}
	for key := range p.object() {
		switch string(key) {
		case "usage":
			parseUsage(p)
		case "error":
			p.errorValue()
		default:
			p.skip()
		}
	}
}

// leastBytesAToken holds for all but the oddest text.
const leastBytesAToken = 2

// generated returns all the tokens that were made, and how many of them were reasoning. Some servers
// count reasoning within the output, some beside it, and some only in the total.
func (r *Reader) generated() (all, reasoning int) {
	t := &r.parser.tally
	all, reasoning = t.outputTokens, t.reasoningTokens
	if rest := t.totalTokens - t.promptTokens; t.promptTokens > 0 && rest > all {
		return rest, max(min(reasoning, rest), rest-all)
	}
	if reasoning > all && t.totalTokens == 0 && !r.countHoldsReasoning() {
		all += reasoning
	}
	return all, min(reasoning, all)
}

// countHoldsReasoning reports whether the reasoning was shown, and the count of the output can't be the answer's
// alone: it has a token for each output, or more tokens than the answer has room for.
func (r *Reader) countHoldsReasoning() bool {
	count := r.parser.outputTokens
	if r.kinds&reasoningText == 0 || r.parser.summary || count < r.outputs {
		return false
	}
	return count == r.outputs || r.parser.answerBytes < count
}
