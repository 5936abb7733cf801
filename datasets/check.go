package datasets

import (
	"cmp"
	"strings"

	"github.com/llmload/llmload/datasets/internal/judge"
)

// maxAnswerBytes is as much of a reply as is judged. A longer one counts as capped there.
const maxAnswerBytes = 1 << 20

// Verdict is a check's finding on one answer.
type Verdict string

// Inconclusive means that the cap came before an answer, or that nothing was expected.
const (
	Pass         Verdict = "pass"
	Fail         Verdict = "fail"
	Inconclusive Verdict = "inconclusive"
)

// Check judges answers. It is safe for concurrent use.
type Check struct {
	config    CheckConfig
	method    judge.Method
	extractor *judge.Extractor
}

// NewCheck validates config and reads its schema.
func NewCheck(config CheckConfig) (*Check, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	method, methodErr := config.method()
	extractor, extractorErr := config.extractor()
	if err := cmp.Or(methodErr, extractorErr); err != nil {
		return nil, err
	}
	return &Check{config: config, method: method, extractor: extractor}, nil
}

// Name is the check's label.
func (c *Check) Name() string { return cmp.Or(c.config.Name, c.config.Method) }

// NeedsExpected reports whether the check needs a dataset with expected answers.
func (c *Check) NeedsExpected() bool { return c.config.compares() && c.config.Expected == "" }

// Judge tests an answer. capped says that the reply ended at its cap on tokens.
func (c *Check) Judge(answer, expected string, capped bool) Verdict {
	expected = strings.TrimSpace(cmp.Or(c.config.Expected, expected))
	if expected == "" && c.config.compares() {
		return Inconclusive
	}
	if len(answer) > maxAnswerBytes {
		answer, capped = answer[:maxAnswerBytes], true
	}
	switch finding := c.find(judge.WithoutReasoning(answer), expected, capped); {
	case finding == judge.Right:
		return Pass
	case finding == judge.Unknown, finding == judge.Lacking && capped:
		return Inconclusive
	default:
		return Fail
	}
}

func (c *Check) find(reply, expected string, capped bool) judge.Finding {
	if c.config.Method == "degenerate" { // to which a run of blank lines matters
		return c.method(reply, "")
	}
	if reply = strings.TrimSpace(reply); reply == "" && capped {
		return judge.Lacking
	}
	if c.extractor == nil {
		return c.method(reply, expected)
	}
	answer, found := c.extractor.Answer(reply, !capped)
	if !found {
		return judge.Lacking
	}
	if finding := c.method(answer, c.extractor.Expected(expected)); finding != judge.Lacking {
		return finding
	}
	return judge.Wrong // an extracted answer is complete
}
