package wire

import (
	"encoding/json"

	"github.com/go-faster/jx"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen/internal/learn"
)

// manyAlternatives is within what vLLM and OpenAI allow for a chat, and fewAlternatives within what TGI does.
const manyAlternatives, fewAlternatives = 10, 5

// asks say how a dialect asks for more than text. Each gives members of the body, and is nil if the API lacks it.
type asks struct {
	tools, schema func(json.RawMessage) object
	logprobs      func(alternatives int) object
	// alternatives is how many log-probabilities to ask for, for each token.
	alternatives int
	// seed says that the API has a parameter of that name.
	seed bool
}

func chatLogprobs(alternatives int) object {
	return object{"logprobs": true, "top_logprobs": alternatives}
}

var (
	chatAsks = asks{
		tools: nestedTools, logprobs: chatLogprobs, alternatives: manyAlternatives, seed: true,
		schema: func(schema json.RawMessage) object {
			format := object{"name": "answer", "strict": true, "schema": schema}
			return object{"response_format": object{"type": "json_schema", "json_schema": format}}
		},
	}
	ollamaAsks = asks{
		tools: nestedTools, logprobs: chatLogprobs, alternatives: manyAlternatives, seed: true,
		schema: func(schema json.RawMessage) object { return object{"format": schema} },
	}
	responsesAsks = asks{
		tools: func(tools json.RawMessage) object { return flatTools(tools, "parameters") },
		logprobs: func(alternatives int) object {
			return object{"include": []string{"message.output_text.logprobs"}, "top_logprobs": alternatives}
		},
		alternatives: manyAlternatives,
		schema: func(schema json.RawMessage) object {
			format := object{"type": "json_schema", "name": "answer", "strict": true, "schema": schema}
			return object{"text": object{"format": format}}
		},
	}
	anthropicAsks = asks{
		tools: func(tools json.RawMessage) object { return flatTools(tools, "input_schema") },
		schema: func(schema json.RawMessage) object {
			return object{"output_config": object{"format": object{"type": "json_schema", "schema": schema}}}
		},
	}
)

func nestedTools(tools json.RawMessage) object { return object{"tools": tools} }

// flatTools lifts each function out of chat's wrapping. A tool in any other form goes as it is.
func flatTools(tools json.RawMessage, schemaKey string) object {
	var list []map[string]json.RawMessage
	_ = json.Unmarshal(tools, &list) // a dataset has only lists of objects
	for i, tool := range list {
		var function map[string]json.RawMessage
		if json.Unmarshal(tool["function"], &function) != nil || function == nil {
			continue
		}
		schema := function["parameters"]
		if delete(function, "parameters"); schema == nil {
			schema = json.RawMessage(`{"type":"object"}`)
		}
		if function[schemaKey] = schema; schemaKey == "parameters" {
			function["type"] = tool["type"]
		}
		list[i] = function
	}
	return object{"tools": list}
}

// CanOfferTools reports whether a prompt's tools reach the server.
func (d *Dialect) CanOfferTools() bool { return d.asks.tools != nil }

// CanAskForSchema reports whether a prompt's schema does.
func (d *Dialect) CanAskForSchema() bool { return d.asks.schema != nil }

func (a *asks) write(w *jx.Writer, prompt *datasets.Prompt, without learn.Extras) {
	add := func(members object) {
		encoded, _ := encodeMembers(members) // the raw parts are valid JSON
		writeMembers(w, encoded)
	}
	if prompt.Tools != nil && a.tools != nil && !without.Has(learn.Tools) {
		add(a.tools(prompt.Tools))
	}
	if prompt.Schema != nil && a.schema != nil && !without.Has(learn.Schema) {
		add(a.schema(prompt.Schema))
	}
	switch {
	case !prompt.Logprobs || a.logprobs == nil || without.Has(learn.Logprobs):
	case without.Has(learn.ManyAlternatives):
		add(a.logprobs(fewAlternatives))
	default:
		add(a.logprobs(a.alternatives))
	}
}
