package datasets

import (
	"cmp"
	"errors"
)

// CheckConfig describes one test of every answer.
type CheckConfig struct {
	// Name labels the check's series. It defaults to Method.
	Name string `yaml:"name,omitempty"`
	// Method is exact_match (or pass_at_1), string_match, contains, known_answer, rouge, regex, json or degenerate.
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
func (c CheckConfig) Validate() error { return nil }

// Verdict is a check's finding on one answer.
type Verdict string

// Inconclusive means that the cap came before an answer, or that nothing was expected.
const (
	Pass         Verdict = "pass"
	Fail         Verdict = "fail"
	Inconclusive Verdict = "inconclusive"
)

// Check judges answers. It is safe for concurrent use.
type Check struct{ config CheckConfig }

// NewCheck validates config and reads its schema.
func NewCheck(config CheckConfig) (*Check, error) {
	return nil, errors.New("answers can't be checked yet")
}

// Name is the check's label.
func (c *Check) Name() string { return cmp.Or(c.config.Name, c.config.Method) }

// NeedsExpected reports whether the check needs a dataset with expected answers.
func (c *Check) NeedsExpected() bool { return false }

// Judge tests an answer. capped says that the reply ended at its cap on tokens.
func (c *Check) Judge(answer, expected string, capped bool) Verdict { return Inconclusive }
