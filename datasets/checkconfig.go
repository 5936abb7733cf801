package datasets

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/llmload/llmload/datasets/internal/judge"
	"github.com/llmload/llmload/datasets/internal/table"
	"github.com/llmload/llmload/internal/settings"
)

const (
	defaultRougeThreshold = 0.5
	maxPatternBytes       = 4096
	maxSchemaBytes        = 1 << 20

	methodScript, methodToolCall = "script", "tool_call"
)

// comparisons are the methods that need an expected answer, and no setting of their own.
var comparisons = map[string]judge.Method{
	"exact_match":  judge.Exact,
	"pass_at_1":    judge.Exact,
	"string_match": judge.Loose,
	"contains":     judge.Contains,
	"known_answer": judge.KnownAnswer,
}

var takeNoExtractor = []string{"degenerate", methodScript, methodToolCall, TypeFingerprint, MethodPrefixCache}

// CheckConfig describes one test of every answer.
type CheckConfig struct {
	// Name labels the check's series. It defaults to Method.
	Name string `yaml:"name,omitempty"`
	// Method is exact_match (or pass_at_1), string_match, contains, known_answer, rouge, regex, json, degenerate,
	// script, tool_call, fingerprint or prefix_cache.
	Method string `yaml:"method"`
	// Extractor picks the part of the answer to test: identity (the default), abcd or boxed_math.
	Extractor string `yaml:"extractor,omitempty"`
	// Expected is one right answer for all prompts, in place of each row's own.
	Expected string `yaml:"expected,omitempty"`
	// Pattern is the RE2 expression that regex looks for.
	Pattern string `yaml:"pattern,omitempty"`
	// Schema, or the file SchemaFile, is a JSON Schema for json.
	Schema     map[string]any `yaml:"schema,omitempty"`
	SchemaFile string         `yaml:"schema_file,omitempty"`
	// Threshold is the lowest ROUGE-L F1 score that passes rouge. It defaults to 0.5.
	Threshold float64 `yaml:"threshold,omitempty"`
	// Scripts are those of Unicode that script allows. They default to the prompt's, and Latin.
	Scripts []string `yaml:"scripts,omitempty"`
}

// SetDefaults changes nothing: every default depends on the method, and NewCheck applies it.
func (c *CheckConfig) SetDefaults() {}

// SetDirectory resolves a relative path against dir.
func (c *CheckConfig) SetDirectory(dir string) { c.SchemaFile = resolve(dir, c.SchemaFile) }

// Files lists the local files that the check is read from.
func (c CheckConfig) Files() []string {
	if c.SchemaFile == "" {
		return nil
	}
	return []string{c.SchemaFile}
}

// Validate reports the first fault that can be seen without reading a file.
func (c CheckConfig) Validate() error {
	if _, err := c.extractor(); err != nil {
		return err
	}
	if _, err := c.method(nil); err != nil {
		return err
	}
	if c.Method == "json" && c.SchemaFile == "" {
		if _, err := c.schema(); err != nil {
			return err
		}
	}
	for _, key := range []struct {
		name         string
		set, applies bool
	}{
		{"expected", c.Expected != "", c.compares()},
		{
			"extractor",
			c.Extractor != "" && c.Extractor != "identity",
			!slices.Contains(takeNoExtractor, c.Method),
		},
		{"scripts", len(c.Scripts) > 0, c.Method == methodScript},
		{"pattern", c.Pattern != "", c.Method == "regex"},
		{"threshold", c.Threshold != 0, c.Method == "rouge"},
		{"schema", len(c.Schema) > 0, c.Method == "json"},
		{"schema_file", c.SchemaFile != "", c.Method == "json"},
	} {
		if key.set && !key.applies {
			return settings.Errorf(key.name, "the method %s doesn't use this key", c.Method)
		}
	}
	if len(c.Schema) > 0 && c.SchemaFile != "" {
		return settings.Errorf("schema_file", "give schema or schema_file, not both")
	}
	return nil
}

func (c CheckConfig) compares() bool { return comparisons[c.Method] != nil || c.Method == "rouge" }

func (c CheckConfig) scripts() (tables []*unicode.RangeTable) {
	for _, name := range c.Scripts {
		tables = append(tables, judge.Script(name))
	}
	return tables
}

// extractor is nil for identity.
func (c CheckConfig) extractor() (*judge.Extractor, error) {
	switch strings.TrimSuffix(c.Extractor, "_extractor") {
	case "", "identity":
		return nil, nil
	case "abcd":
		return new(judge.Choice()), nil
	case "boxed_math":
		return new(judge.BoxedMath()), nil
	default:
		return nil, settings.Errorf("extractor", "%q is not one of identity, abcd, boxed_math", c.Extractor)
	}
}

// method takes the schema for json, or nil.
func (c CheckConfig) method(schema *judge.Schema) (judge.Method, error) {
	switch c.Method {
	case methodScript, methodToolCall, TypeFingerprint, MethodPrefixCache:
		if unknown := slices.Index(c.scripts(), nil); unknown >= 0 {
			return nil, settings.Errorf("scripts",
				"%q is not one of Unicode's scripts, such as Latin, Cyrillic, Han, Hiragana or Hangul",
				c.Scripts[unknown])
		}
		return nil, nil
	case "degenerate":
		return judge.Degenerate, nil
	case "json":
		return judge.JSON(schema), nil
	case "regex":
		if c.Pattern == "" || len(c.Pattern) > maxPatternBytes {
			return nil, settings.Errorf("pattern",
				"the method regex needs a pattern of at most %d bytes", maxPatternBytes)
		}
		pattern, err := judge.NewPattern(c.Pattern)
		return judge.Matches(pattern), settings.Under("pattern", err)
	case "rouge":
		if !(c.Threshold >= 0 && c.Threshold <= 1) {
			return nil, settings.Errorf("threshold", "%v is not a score between 0 and 1", c.Threshold)
		}
		return judge.Rouge(cmp.Or(c.Threshold, defaultRougeThreshold)), nil
	}
	if method, ok := comparisons[c.Method]; ok {
		return method, nil
	}
	return nil, settings.Errorf("method",
		"%q is not one of %s, rouge, regex, json, degenerate, script, tool_call, fingerprint, prefix_cache",
		c.Method, strings.Join(slices.Sorted(maps.Keys(comparisons)), ", "))
}

// schema is nil if none is given.
func (c CheckConfig) schema() (schema *judge.Schema, err error) {
	var text []byte
	switch {
	case c.SchemaFile != "":
		if text, err = table.ReadSmall(c.SchemaFile, maxSchemaBytes); err == nil {
			schema, err = judge.NewSchema(text)
		}
		if err != nil {
			return nil, settings.Under("schema_file", fmt.Errorf("reading %s: %w", c.SchemaFile, err))
		}
	case len(c.Schema) > 0:
		if text, err = json.Marshal(c.Schema); err == nil {
			schema, err = judge.NewSchema(text)
		}
	}
	return schema, settings.Under("schema", err)
}
