package wire

import (
	"encoding/json"
	"fmt"
	"maps"
)

// These bound one value, and the tokens whose log-probabilities are kept.
const maxLogprobsBytes, maxPositions = 256 << 10, 16

// readLogprobs keeps the top log-probabilities of the first tokens.
func (p *parser) readLogprobs() {
	value := p.raw()
	if !p.wantsLogprobs || len(p.logprobs) == maxPositions || len(value) > maxLogprobsBytes {
		return
	}
	positions := positionsIn(value)
	// SGLang's events, and the last of a Responses stream, repeat all the tokens before them.
	if len(positions) > 0 && len(p.logprobs) > 0 && maps.Equal(positions[0], p.logprobs[0]) {
		positions = positions[min(len(positions), len(p.logprobs)):]
	}
	for _, position := range positions {
		if len(position) > 0 && len(p.logprobs) < maxPositions {
			p.logprobs = append(p.logprobs, position)
		}
	}
}

// positionsIn reads any of the shapes that log-probabilities come in.
func positionsIn(value []byte) []map[string]float64 {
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
	if len(chat.Top) > 0 {
		return chat.Top
	}
	positions := make([]map[string]float64, max(len(triples), len(chat.Content)))
	for i := range positions {
		positions[i] = make(map[string]float64)
	}
	for i, alternatives := range triples {
		for _, triple := range alternatives {
			if triple[0] != nil && triple[1] != nil {
				positions[i][fmt.Sprintf("%.0f", *triple[1])] = *triple[0]
			}
		}
	}
	for i, content := range chat.Content {
		for _, top := range content.Top {
			// Parts of characters all read the same.
			if _, taken := positions[i][top.Token]; !taken && top.Logprob != nil {
				positions[i][top.Token] = *top.Logprob
			}
		}
	}
	return positions
}
