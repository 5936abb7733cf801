package datasets

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/llmload/llmload/datasets/internal/judge"
)

// Explanation says why a reply failed a check.
type Explanation struct {
	// Why is in llmload's own words, and holds nothing of the prompt, the reply or what was expected.
	Why string
	// Expected and Found may quote all of those. Either may be empty.
	Expected, Found string
}

// mismatches are for the methods that compare an answer with the expected one.
var mismatches = map[string]string{
	"exact_match":  "The answer is not exactly the expected one.",
	"pass_at_1":    "The answer is not exactly the expected one.",
	"string_match": "The answer is not the expected one, even if case, spacing and quotes are ignored.",
	"contains":     "The answer does not contain the expected text.",
	"known_answer": "The answer does not contain the known one.",
}

// Explain is for a reply that Judge has failed. It changes nothing that the source has learnt.
func (s *Source) Explain(c *Check, p Prompt, reply Reply) Explanation {
	switch c.config.Method {
	case TypeFingerprint:
		why, expected, found := s.fingerprints.Explain(p.fingerprint, reply.Logprobs)
		return Explanation{Why: why, Expected: expected, Found: found}
	case MethodPrefixCache:
		return Explanation{Why: "The earlier turns of this session did not come from the prefix cache, " +
			"and that now happens more often than chance explains."}
	}
	reply = reply.judged()
	if c.findInForm(p, reply) != judge.Right {
		return c.explainForm(p, reply)
	}
	return c.explainText(c.expected(p), reply)
}

// ExplainAdapter is for a reply that an AdapterCheck has failed.
func ExplainAdapter() Explanation {
	return Explanation{Why: "The adapter gives the same log-probabilities as its parent, so it is not being applied."}
}

// explainForm has the cases of findInForm, in their order.
func (c *Check) explainForm(p Prompt, reply Reply) Explanation {
	method, tools := c.config.Method, judge.ParseTools(p.Tools)
	switch {
	case method == methodScript:
		return Explanation{
			Why:      "The reply has letters of a script that is not allowed.",
			Expected: cmp.Or(strings.Join(c.config.Scripts, ", "), "Latin, and the scripts of the prompt"),
			Found:    judge.StrayLetters(reply.withCalls(false), c.scriptsFor(p)),
		}
	case method == "degenerate" && reply.reasonsInGarbage():
		return Explanation{Why: "The reasoning loops, or is not text.", Found: reply.Reasoning}
	case method == "degenerate":
		return Explanation{Why: "The reply has a chat template's tokens, or a tokenizer's signs."}
	case tools.Leaked(reply.Answer):
		return Explanation{Why: "A tool call came as text: the server's parser did not take it out."}
	case method == methodToolCall, p.Topic == TopicToolCall:
		return c.explainCalls(p, reply.Calls)
	}
	return explainJSON(reply.Answer, c.schemas.Compiled(p.Schema), string(p.Schema))
}

func (c *Check) explainCalls(p Prompt, calls []Call) Explanation {
	offered := judge.ParseTools(p.Tools)
	for _, call := range calls {
		tool, found := offered.Named(call.Name)
		if !found {
			why := "The reply calls a tool that was not offered."
			return Explanation{Why: why, Expected: string(p.Tools), Found: call.Name}
		}
		if c.schemas.Call(offered, call.Name, call.Arguments) != judge.Right {
			arguments := cmp.Or(strings.TrimSpace(call.Arguments), "{}")
			return Explanation{
				Why:      "The arguments of a call do not fit the tool's schema.",
				Expected: string(tool.Parameters),
				Found:    judge.JSONFault(arguments, c.schemas.Compiled(tool.Parameters)),
			}
		}
	}
	return Explanation{Why: "The reply calls no tool.", Expected: string(p.Tools)}
}

func (c *Check) explainText(expected string, reply Reply) Explanation {
	answer := reply.withCalls(c.config.Method == "regex")
	if c.config.Method == "json" {
		for _, call := range reply.Calls {
			if answer = cmp.Or(call.Arguments, "{}"); c.find(answer, "", reply.Capped) != judge.Right {
				break
			}
		}
	}
	var extracted string
	if extractor := c.extractorFor(expected); extractor != nil {
		var found bool
		if extracted, found = extractor.Answer(strings.TrimSpace(answer), !reply.Capped); !found {
			return Explanation{Why: "The extractor finds no answer in the reply.", Expected: expected}
		}
		answer, expected = extracted, extractor.Expected(expected)
	}
	switch c.config.Method {
	case "degenerate":
		return Explanation{Why: "The answer loops, or is not text."}
	case "regex":
		why := "Nothing in the answer matches the pattern."
		return Explanation{Why: why, Expected: c.config.Pattern, Found: extracted}
	case "json":
		return explainJSON(answer, c.schema, c.schemaText())
	case "rouge":
		least := cmp.Or(c.config.Threshold, defaultRougeThreshold)
		return Explanation{
			Why:      fmt.Sprintf("The answer's ROUGE-L score against the expected one is below %g.", least),
			Expected: expected,
			Found:    fmt.Sprintf("a score of %.2f", judge.RougeScore(answer, expected)),
		}
	}
	return Explanation{Why: mismatches[c.config.Method], Expected: expected, Found: cmp.Or(extracted, answer)}
}

func explainJSON(answer string, schema *judge.Schema, schemaText string) Explanation {
	why := "The answer does not fit the schema."
	if !json.Valid([]byte(answer)) {
		why = "The answer is not one JSON value."
	}
	return Explanation{Why: why, Expected: schemaText, Found: judge.JSONFault(answer, schema)}
}

func (c *Check) schemaText() string {
	if c.schema == nil {
		return ""
	}
	return c.schema.Source
}
