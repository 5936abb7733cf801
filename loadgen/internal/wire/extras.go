package wire

import (
	"encoding/json"

	"github.com/llmload/llmload/datasets"
)

// topLogprobs is within what vLLM and OpenAI allow for a chat.
const topLogprobs = 10

// extras say how a dialect asks for more than text. Each gives members of the body, and is nil if the API lacks the thing.
type extras struct {
	tools, schema func(json.RawMessage) object
	logprobs      object
}

var (
	chatExtras = extras{
		tools: nestedTools, logprobs: object{"logprobs": true, "top_logprobs": topLogprobs},
		schema: func(schema json.RawMessage) object {
			return object{"response_format": object{"type": "json_schema", "json_schema": object{"name": "answer", "strict": true, "schema": schema}}}
		},
	}
	ollamaExtras = extras{
		tools: nestedTools, logprobs: chatExtras.logprobs,
		schema: func(schema json.RawMessage) object { return object{"format": schema} },
	}
	responsesExtras = extras{
		tools:    func(tools json.RawMessage) object { return flatTools(tools, "parameters") },
		logprobs: object{"include": []string{"message.output_text.logprobs"}, "top_logprobs": topLogprobs},
		schema: func(schema json.RawMessage) object {
			return object{"text": object{"format": object{"type": "json_schema", "name": "answer", "strict": true, "schema": schema}}}
		},
	}
	anthropicExtras = extras{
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
func (d *Dialect) CanOfferTools() bool { return d.extras.tools != nil }

// CanAskForSchema reports whether a prompt's schema does.
func (d *Dialect) CanAskForSchema() bool { return d.extras.schema != nil }

// AppendPrompt is Append with whatever else the prompt asks for.
func (e *Encoder) AppendPrompt(dst []byte, model string, prompt *datasets.Prompt) []byte {
	body, asks := e.Append(dst, model, prompt.Messages, prompt.MaxTokens), e.dialect.extras
	add := func(members object) {
		if encoded, _ := encodeMembers(members); len(encoded) > 0 { // the raw parts are valid JSON
			body = append(append(append(body[:len(body)-1], ','), encoded...), '}')
		}
	}
	if prompt.Tools != nil && asks.tools != nil {
		add(asks.tools(prompt.Tools))
	}
	if prompt.Schema != nil && asks.schema != nil {
		add(asks.schema(prompt.Schema))
	}
	if prompt.Logprobs && asks.logprobs != nil {
		add(asks.logprobs)
	}
	return body
}
