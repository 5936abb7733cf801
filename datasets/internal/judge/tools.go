package judge

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Tool is a function as any API offers it: chat nests it, and Anthropic has its own name for the schema.
type Tool struct {
	Function    *Tool           `json:"function"`
	Name        string          `json:"name"`
	Parameters  json.RawMessage `json:"parameters"`
	InputSchema json.RawMessage `json:"input_schema"`
}

// Tools are those that a request offered.
type Tools []Tool

// ParseTools gives none for anything but a list of tools.
func ParseTools(text []byte) (tools Tools) {
	if len(text) == 0 || json.Unmarshal(text, &tools) != nil {
		return nil
	}
	for i, tool := range tools {
		if tools[i] = *cmp.Or(tool.Function, &tool); tool.InputSchema != nil {
			tools[i].Parameters = tool.InputSchema
		}
	}
	return tools
}

// callMarks are what models write around a call, which a server's parser should have taken out.
var callMarks = regexp.MustCompile(
	`</?tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>|<function=|<[|｜]tool.calls?.(section.)?begin[|｜]>`)

var namedFunction = regexp.MustCompile(`"name"\s*:\s*"([^"]+)"\s*,\s*"(?:arguments|parameters)"`)

// Leaked reports whether an answer holds a call as text.
func (t Tools) Leaked(answer string) bool {
	if len(t) == 0 {
		return false
	}
	named := namedFunction.FindStringSubmatch(answer)
	isNamed := func(tool Tool) bool { return tool.Name == named[1] }
	return callMarks.MatchString(answer) || named != nil && slices.ContainsFunc(t, isNamed)
}

// Schemas compiles each schema once, and keeps a bounded number.
type Schemas struct {
	mu    sync.Mutex
	known map[string]*Schema
}

// Fits tests text against a schema, which may be empty. One that does not compile says nothing of the server.
func (s *Schemas) Fits(text string, schema []byte) Finding {
	const most = 256
	if len(schema) == 0 || string(schema) == "null" {
		return JSON(nil)(text, "")
	}
	s.mu.Lock()
	compiled, found := s.known[string(schema)]
	if !found {
		if s.known == nil || len(s.known) == most {
			s.known = make(map[string]*Schema)
		}
		compiled, _ = NewSchema(schema)
		s.known[string(schema)] = compiled
	}
	s.mu.Unlock()
	if compiled == nil {
		return Unknown
	}
	return JSON(compiled)(text, "")
}

// Call tests that a function was offered, and that the arguments fit its schema.
func (s *Schemas) Call(offered Tools, name, arguments string) Finding {
	at := slices.IndexFunc(offered, func(tool Tool) bool { return tool.Name == name })
	if at < 0 {
		return Wrong
	}
	return s.Fits(cmp.Or(strings.TrimSpace(arguments), "{}"), offered[at].Parameters)
}
