package datasets

import (
	"cmp"
	"strings"
	"unicode"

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
	config CheckConfig
	// method is nil for a check of form alone.
	method    judge.Method
	extractor *judge.Extractor
	schemas   *judge.Schemas
	// schema is nil but for the method json, if that was given one.
	schema *judge.Schema
}

// NewCheck validates config and reads its schema.
func NewCheck(config CheckConfig) (*Check, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	schema, err := config.schema()
	if err != nil {
		return nil, err
	}
	method, methodErr := config.method(schema)
	extractor, extractorErr := config.extractor()
	if err := cmp.Or(methodErr, extractorErr); err != nil {
		return nil, err
	}
	return &Check{config: config, method: method, extractor: extractor, schemas: new(judge.Schemas), schema: schema}, nil
}

// Name is the check's label.
func (c *Check) Name() string { return cmp.Or(c.config.Name, c.config.Method) }

// NeedsExpected reports whether the check needs a dataset with expected answers.
func (c *Check) NeedsExpected() bool { return c.config.compares() && c.config.Expected == "" }

// Reply is all that a check can look at.
type Reply struct {
	Answer, Reasoning string
	Calls             []Call
	// Logprobs has the likeliest tokens at each of the first positions, if they were asked for and given.
	Logprobs []map[string]float64
	// Capped says that it ended at its cap on tokens.
	Capped bool
	// Model is who the reply says it is from.
	Replica, Model string
	// Cache is what Source.JudgeTurn found.
	Cache CacheFinding
}

// Call is a tool call. Its arguments should be JSON.
type Call struct{ Name, Arguments string }

// Judge tests the reply to one of the source's prompts.
func (s *Source) Judge(c *Check, p Prompt, reply Reply) Verdict {
	if c.config.Method == TypeFingerprint {
		return s.judgeFingerprint(p, reply)
	}
	if c.config.Method == MethodPrefixCache {
		return verdictOnCache(reply.Cache)
	}
	return c.judge(p, reply)
}

func (c *Check) judge(p Prompt, reply Reply) Verdict {
	p.Expected = c.expected(p)
	if p.Expected == "" && c.config.compares() {
		return Inconclusive
	}
	reply = reply.judged()
	finding := c.findInForm(p, reply)
	if finding == judge.Right && c.method != nil {
		finding = c.findInText(p.Expected, reply)
	}
	switch {
	case finding == judge.Right:
		return Pass
	case finding == judge.Unknown, finding == judge.Lacking && reply.Capped && !reply.reasonsInGarbage():
		return Inconclusive
	default:
		return Fail
	}
}

func (c *Check) expected(p Prompt) string {
	return strings.TrimSpace(cmp.Or(c.config.Expected, p.Expected))
}

// judged is the reply within its bound, and with any reasoning moved out of the answer.
func (r Reply) judged() Reply {
	if len(r.Answer) > maxAnswerBytes {
		r.Answer, r.Capped = r.Answer[:maxAnswerBytes], true
	}
	answer := judge.WithoutReasoning(r.Answer)
	r.Reasoning += strings.TrimSuffix(r.Answer, answer)
	r.Answer = answer
	return r
}

func (c *Check) scriptsFor(p Prompt) []*unicode.RangeTable {
	if scripts := c.config.scripts(); scripts != nil {
		return scripts
	}
	return judge.ScriptsOf(joined(p.Messages))
}

// extractorFor is nil if the whole answer is tested.
func (c *Check) extractorFor(expected string) *judge.Extractor {
	if c.extractor == nil && judge.IsWorkedSum(expected) && comparisons[c.config.Method] != nil {
		return new(judge.LastNumber())
	}
	return c.extractor
}

// findInForm tests what holds whatever the words: the script, the calls and the schema.
func (c *Check) findInForm(p Prompt, reply Reply) judge.Finding {
	method, tools := c.config.Method, judge.ParseTools(p.Tools)
	switch {
	case method == methodScript:
		return judge.InScripts(reply.withCalls(false), c.scriptsFor(p))
	case method == "degenerate":
		if reply.reasonsInGarbage() || judge.HasTokenizerMarks(reply.Reasoning+"\n"+reply.Answer, joined(p.Messages)) {
			return judge.Wrong
		}
	case tools.Leaked(reply.Answer):
		return judge.Wrong
	case method == TypeFingerprint, method == methodToolCall && len(tools) == 0:
		return judge.Unknown
	case method == methodToolCall, method == "known_answer" && p.Topic == TopicToolCall:
		return c.findInCalls(tools, reply.Calls)
	case method == "known_answer" && p.Schema != nil:
		return c.schemas.Fits(reply.Answer, p.Schema)
	}
	return judge.Right
}

// reasonsInGarbage says that more tokens would not have brought an answer.
func (r Reply) reasonsInGarbage() bool {
	thought := strings.TrimPrefix(strings.TrimSpace(r.Reasoning), "<think>")
	return judge.Degenerate(strings.TrimSpace(strings.TrimSuffix(thought, "</think>")), "") == judge.Wrong
}

func (c *Check) findInCalls(offered judge.Tools, calls []Call) judge.Finding {
	finding := judge.Lacking
	for _, call := range calls {
		if finding = c.schemas.Call(offered, call.Name, call.Arguments); finding != judge.Right {
			break
		}
	}
	return finding
}

// findInText takes the arguments of calls for a part of the answer, or for json in its place.
func (c *Check) findInText(expected string, reply Reply) (finding judge.Finding) {
	if c.config.Method != "json" || len(reply.Calls) == 0 {
		return c.find(reply.withCalls(c.config.Method == "regex"), expected, reply.Capped)
	}
	for _, call := range reply.Calls {
		if finding = c.find(cmp.Or(call.Arguments, "{}"), expected, reply.Capped); finding != judge.Right {
			break
		}
	}
	return finding
}

func (r Reply) withCalls(named bool) string {
	lines := []string{r.Answer}
	for _, call := range r.Calls {
		if named {
			call.Arguments = call.Name + " " + call.Arguments
		}
		lines = append(lines, call.Arguments)
	}
	return strings.Join(lines, "\n")
}

func joined(messages []Message) string {
	var text strings.Builder
	for _, message := range messages {
		text.WriteString(message.Text)
	}
	return text.String()
}

func (c *Check) find(reply, expected string, capped bool) judge.Finding {
	if c.config.Method == "degenerate" { // to which a run of blank lines matters
		return c.method(reply, "")
	}
	if reply = strings.TrimSpace(reply); reply == "" && capped {
		return judge.Lacking
	}
	extractor := c.extractorFor(expected)
	if extractor == nil {
		return c.method(reply, expected)
	}
	answer, found := extractor.Answer(reply, !capped)
	if !found {
		return judge.Lacking
	}
	if finding := c.method(answer, extractor.Expected(expected)); finding != judge.Lacking {
		return finding
	}
	return judge.Wrong // an extracted answer is complete
}
