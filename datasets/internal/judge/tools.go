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
	if len(schema) == 0 || string(schema) == "null" {
		return JSON(nil)(text, "")
	}
	compiled := s.Compiled(schema)
	if compiled == nil {
		return Unknown
	}
	return JSON(compiled)(text, "")
}

// Compiled is nil for a schema that does not compile.
func (s *Schemas) Compiled(schema []byte) *Schema {
	const most = 256
	s.mu.Lock()
	defer s.mu.Unlock()
	compiled, found := s.known[string(schema)]
	if !found {
		if s.known == nil || len(s.known) == most {
			s.known = make(map[string]*Schema)
		}
		compiled, _ = NewSchema(schema)
		s.known[string(schema)] = compiled
	}
	return compiled
}

// Named finds a tool.
func (t Tools) Named(name string) (_ Tool, found bool) {
	at := slices.IndexFunc(t, func(tool Tool) bool { return tool.Name == name })
	if at < 0 {
		return Tool{}, false
	}
	return t[at], true
}

// Call tests that a function was offered, and that the arguments fit its schema.
func (s *Schemas) Call(offered Tools, name, arguments string) Finding {
	tool, found := offered.Named(name)
	if !found {
		return Wrong
	}
	return s.Fits(cmp.Or(strings.TrimSpace(arguments), "{}"), tool.Parameters)
}
