package datasets

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func judgeAnswer(check *Check, answer, expected string, capped bool) Verdict {
	return check.judge(Prompt{Expected: expected}, Reply{Answer: answer, Capped: capped})
}

func newCheck(t testing.TB, config CheckConfig) *Check {
	t.Helper()
	check, err := NewCheck(config)
	if err != nil {
		t.Fatal(err)
	}
	return check
}

// verdicts holds what a reply gets when it is finished, and when it is capped.
type verdicts [2]Verdict

var (
	right   = verdicts{Pass, Pass}
	wrong   = verdicts{Fail, Fail}
	lacking = verdicts{Fail, Inconclusive}
	guessed = verdicts{Pass, Inconclusive}
	unknown = verdicts{Inconclusive, Inconclusive}
)

func TestVerdicts(t *testing.T) {
	type replies = map[string]verdicts
	person := map[string]any{
		"type":       "object",
		"required":   []any{"age"},
		"properties": map[string]any{"age": map[string]any{"type": "integer"}},
	}
	for _, c := range []struct {
		config   CheckConfig
		expected string
		replies  replies
	}{
		{CheckConfig{Method: "exact_match"}, "Paris", replies{
			"\nParis\n": right, "paris": wrong, "Paris.": wrong, "Par": lacking, "": lacking,
			"<think>Rome?</think>\nParis": right, "Rome?</think>Paris": right, "<think>Paris": lacking,
		}},
		{CheckConfig{Method: "pass_at_1"}, "", replies{"": unknown, "a": unknown}},
		{CheckConfig{Method: "string_match"}, "New York", replies{
			"**new  york**.": right,
			`"NEW YORK"`:     right,
			"New":            lacking,
			"New York City":  wrong,
		}},
		{CheckConfig{Method: "string_match"}, "5", replies{"5.": right, ".5": wrong, "-5": wrong}},
		{CheckConfig{Method: "contains"}, "68", replies{
			"It is 68.":           right,
			"168 or 68":           right,
			"168":                 lacking,
			"68.5":                lacking,
			"0.68":                lacking,
			"<think>68</think>69": lacking,
		}},
		{CheckConfig{Method: "contains", Expected: "no"}, "ignored", replies{
			"No, sorry":      right,
			"I know nothing": lacking,
		}},
		{CheckConfig{Method: "contains"}, "北京", replies{"首都是北京市": right}},
		{CheckConfig{Method: "known_answer"}, "483920", replies{
			"**483,920**":                    right,
			"483921":                         lacking,
			strings.Repeat("on and on ", 21): wrong,
		}},
		{CheckConfig{Method: "regex", Pattern: `^\d{4}$`}, "", replies{"1999\n": right, "199": lacking}},
		{CheckConfig{Method: "rouge", Threshold: 0.75}, "police killed the gunman", replies{
			"Police kill the gunman.":           right,   // 0.75
			"police killed":                     lacking, // 0.67
			"the gunman was shot by the police": wrong,   // 0.36
		}},
		{CheckConfig{Method: "rouge"}, "今天天气很好", replies{"今天的天气不错": right, "我不知道这个问题的答案是什么呢朋友们啊哈哈": wrong}},
		{CheckConfig{Method: "json"}, "", replies{
			` {"a": [1]} `:     right,
			`{"a": [1`:         lacking,
			"":                 lacking,
			`{"a": 1}}`:        wrong,
			`{a: 1}`:           wrong,
			"```json\n{}\n```": wrong,
		}},
		{CheckConfig{Method: "json", Schema: person}, "", replies{
			`{"age": 7}`:        right,
			`{"age": 7.5}`:      wrong,
			`{}`:                wrong,
			`{"age"`:            lacking,
			`{"age": 1e999999}`: wrong,
		}},
		{
			CheckConfig{
				Method: "json",
				SchemaFile: save(t, "s.json", "\ufeff{\"$ref\": \"#/$defs/a\",\r\n"+
					"\"$defs\": {\"a\": {\"type\": \"array\"}}}"),
			},
			"",
			replies{`[]`: right, `{}`: wrong},
		},
		{CheckConfig{Method: "exact_match", Extractor: "abcd"}, "b", replies{
			"B) Paris": right, "The answer is (B).": right, "**Answer:** B": right,
			`{"answer": "B"}`: right, `\boxed{\text{B}}`: right, "答案是B": right,
			"Answer: A. No, wait: the answer is B": right, "The correct option is **B**": right, "answer: b": right,
			"B": guessed, "A is tempting.\n\n**B**": guessed,
			"I pick (B) here": guessed, "B. Paris\nIt lies on the Seine.": guessed,
			"The answer is A because": wrong, "Answer: C": wrong, "Answer: A good question": lacking,
			"Bananas": lacking, "The answer is Berlin": lacking,
		}},
		{CheckConfig{Method: "exact_match", Extractor: "boxed_math_extractor"}, `\frac{1}{\sqrt{2}}`, replies{
			`So \boxed{\frac{1}{\sqrt{2}}}.`: right, `\boxed{7}, no: $\boxed{ \dfrac{1}{\sqrt{2}} }$`: right,
			`\boxed{\frac{1}}`: wrong, `\boxed{}`: wrong, `\boxed{\frac{1}{`: lacking, `\frac{1}{\sqrt{2}}`: lacking,
		}},
		{CheckConfig{Method: "exact_match", Extractor: "boxed_math"}, "Add them.\n#### 1,000", replies{
			`\boxed{1000.0}`:      right,
			`\fbox{\text{01000}}`: right,
			`\boxed{100}`:         wrong,
		}},
		{CheckConfig{Method: "exact_match", Extractor: "boxed_math"}, `Hence \boxed{\{1,2}`, replies{
			`\boxed{\{1, 2}`: right,
		}},
		{CheckConfig{Method: "degenerate"}, "", replies{"": unknown, "<think>" + strings.Repeat("hm ", 200): wrong}},
	} {
		check := newCheck(t, c.config)
		for reply, want := range c.replies {
			got := verdicts{judgeAnswer(check, reply, c.expected, false), judgeAnswer(check, reply, c.expected, true)}
			if got != want {
				t.Errorf("%s %s of %q against %q: got %v, want %v",
					check.Name(), c.config.Extractor, reply, c.expected, got, want)
			}
		}
	}
}

func TestChecksSayWhatTheyNeed(t *testing.T) {
	for want, config := range map[string]CheckConfig{
		"rouge true":    {Method: "rouge"},
		"capital false": {Name: "capital", Method: "contains", Expected: "Paris"},
		"json false":    {Method: "json"},
	} {
		if check := newCheck(t, config); fmt.Sprint(check.Name(), " ", check.NeedsExpected()) != want {
			t.Errorf("got %s %v, want %s", check.Name(), check.NeedsExpected(), want)
		}
	}
}

func TestBadChecksAreRefused(t *testing.T) {
	for want, config := range map[string]CheckConfig{
		`method: "" is not one of`:          {},
		`extractor: "last"`:                 {Method: "contains", Extractor: "last"},
		"needs a pattern":                   {Method: "regex"},
		"at most 4096 bytes":                {Method: "regex", Pattern: strings.Repeat("a", 4097)},
		"pattern: error parsing":            {Method: "regex", Pattern: "(?=a)"},
		"pattern: the method contains":      {Method: "contains", Pattern: "a"},
		"expected: the method degenerate":   {Method: "degenerate", Expected: "a"},
		"threshold: 50 is not":              {Method: "rouge", Threshold: 50},
		"not both":                          {Method: "json", Schema: map[string]any{"type": "array"}, SchemaFile: "a"},
		"schema: it isn't a valid JSON Sch": {Method: "json", Schema: map[string]any{"type": "list"}},
		"missing.json: no such file":        {Method: "json", SchemaFile: "missing.json"},
		"broken.json: it isn't valid JSON":  {Method: "json", SchemaFile: save(t, "broken.json", "{")},
		"larger than the limit of 1 MiB": {
			Method:     "json",
			SchemaFile: save(t, "big.json", strings.Repeat(" ", maxSchemaBytes+1)),
		},
	} {
		_, err := NewCheck(config)
		wantError(t, err, want)
	}
}

func TestSchemasLoadNothing(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		t.Error("a schema was fetched")
	}))
	defer server.Close()
	for _, key := range []string{"$ref", "$schema"} {
		for _, location := range []string{server.URL, "file://" + save(t, "other.json", "{}")} {
			_, err := NewCheck(CheckConfig{Method: "json", Schema: map[string]any{key: location}})
			wantError(t, err, "nothing outside the schema is loaded")
		}
	}
}

func TestAnExponentialValidationIsGivenUp(t *testing.T) {
	const branch = `{"items": {"$ref": "#"}, "minItems": 1}`
	for _, draft := range []string{
		"https://json-schema.org/draft/2020-12/schema",
		"http://json-schema.org/draft-07/schema#",
	} {
		for _, choice := range []string{`"anyOf": [$B, $B]`, `"not": {"not": {"anyOf": [$B, $B]}}`} {
			schema := `{"$schema": "` + draft + `", ` + strings.ReplaceAll(choice, "$B", branch) + "}"
			check := newCheck(t, CheckConfig{Method: "json", SchemaFile: save(t, "s.json", schema)})
			got := judgeAnswer(check, strings.Repeat("[", 60)+strings.Repeat("]", 60), "", false)
			if got != Inconclusive {
				t.Errorf("%s: got %s", schema, got)
			}
		}
	}
}

func everyCheck(t testing.TB) []*Check {
	checks := []*Check{
		newCheck(t, CheckConfig{Method: "regex", Pattern: "(a+)+b"}),
		newCheck(t, CheckConfig{Method: "json", Schema: map[string]any{"minItems": 1}}),
		newCheck(t, CheckConfig{Method: "exact_match", Extractor: "abcd"}),
		newCheck(t, CheckConfig{Method: "exact_match", Extractor: "boxed_math"}),
	}
	for _, method := range []string{"string_match", "contains", "known_answer", "rouge", "degenerate"} {
		checks = append(checks, newCheck(t, CheckConfig{Method: method}))
	}
	return checks
}

func TestOnlyTheStartOfAHugeAnswerIsJudged(t *testing.T) {
	answer := strings.Repeat("x ", maxAnswerBytes) + "Paris"
	got := judgeAnswer(newCheck(t, CheckConfig{Method: "contains"}), answer, "Paris", false)
	if got != Inconclusive {
		t.Errorf("got %s", got)
	}
}

func FuzzJudge(f *testing.F) {
	for _, seed := range []string{
		`\boxed{\{a}`, "Answer: (B)", `[{"a": 1}`, "<think>a</think>", strings.Repeat("ab", 40), "1.50\xff",
	} {
		f.Add(seed, "1.5")
	}
	checks := everyCheck(f)
	f.Fuzz(func(t *testing.T, answer, expected string) {
		for _, check := range checks {
			finished, capped := judgeAnswer(check, answer, expected, false), judgeAnswer(check, answer, expected, true)
			if finished == Pass && capped == Fail && check.extractor == nil {
				t.Errorf("%s: a cap turned a pass into a fail", check.Name())
			}
		}
	})
}

func BenchmarkJudgeTheLongestAnswer(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 1))
	var text strings.Builder
	for text.Len() < maxAnswerBytes {
		fmt.Fprintf(&text, "aaa%d ", random.IntN(1000))
	}
	for _, check := range everyCheck(b) {
		b.Run(check.Name()+check.config.Extractor, func(b *testing.B) {
			for b.Loop() {
				judgeAnswer(check, text.String(), text.String()[7:], false)
			}
		})
	}
}
