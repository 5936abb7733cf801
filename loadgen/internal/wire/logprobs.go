package wire

import (
	"encoding/json"
	"fmt"
)

const maxLogprobsBytes = 64 << 10

// readLogprobs keeps the top log-probabilities of the first token, from any of the shapes that they come in.
func (p *parser) readLogprobs() {
	value := p.raw()
	if !p.wantsLogprobs || len(p.logprobs) > 0 || len(value) > maxLogprobsBytes {
		return
	}
	type position struct {
		Top []struct {
			Token   string
			Logprob *float64
		} `json:"top_logprobs"`
	}
	var (
		chat struct {
			Content []position
			Top     []map[string]float64 `json:"top_logprobs"` // of completions
		}
		triples [][][2]*float64 // SGLang's log-probability and token id
	)
	// Each shape fills only its own variable.
	_, _, _ = json.Unmarshal(value, &chat), json.Unmarshal(value, &chat.Content), json.Unmarshal(value, &triples)
	p.logprobs = make(map[string]float64)
	switch {
	case len(chat.Top) > 0:
		p.logprobs = chat.Top[0]
	case len(triples) > 0 && len(triples[0]) > 0:
		for _, triple := range triples[0] {
			if triple[0] != nil && triple[1] != nil {
				p.logprobs[fmt.Sprintf("%.0f", *triple[1])] = *triple[0]
			}
		}
	case len(chat.Content) > 0:
		for _, top := range chat.Content[0].Top {
			// Parts of characters all read the same.
			if _, taken := p.logprobs[top.Token]; !taken && top.Logprob != nil {
				p.logprobs[top.Token] = *top.Logprob
			}
		}
	}
}
