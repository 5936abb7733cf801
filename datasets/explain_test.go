package datasets

import (
	"strings"
	"testing"
)

func TestAFailedCheckSaysWhy(t *testing.T) {
	const tools = `[{"function":{"name":"f","parameters":{"required":["city"]}}}]`
	offering := Prompt{Tools: []byte(tools)}
	says := func(answer string) Reply { return Reply{Answer: answer} }
	calls := func(name, arguments string) Reply { return Reply{Calls: []Call{{name, arguments}}} }
	schema := CheckConfig{Method: "json", Schema: map[string]any{"required": []any{"age"}}}
	for _, c := range []struct {
		config CheckConfig
		prompt Prompt
		reply  Reply
		// want has a part of each text.
		want Explanation
	}{
		{
			CheckConfig{Method: "contains", Expected: "Paris"}, Prompt{Expected: "Oslo"}, says("Rome"),
			Explanation{"does not contain", "Paris", "Rome"},
		},
		{
			CheckConfig{Method: "exact_match", Extractor: "abcd"}, Prompt{Expected: "B"}, says("Answer: C"),
			Explanation{"not exactly", "B", "C"},
		},
		{
			CheckConfig{Method: "string_match", Extractor: "abcd"}, Prompt{Expected: "B"}, says("no idea"),
			Explanation{"finds no answer", "B", ""},
		},
		{CheckConfig{Method: "regex", Pattern: `^\d+$`}, Prompt{}, says("x"), Explanation{"pattern", `^\d+$`, ""}},
		{CheckConfig{Method: "rouge"}, Prompt{Expected: "a b c"}, says("a x y"), Explanation{"0.5", "a b c", "0.33"}},
		{schema, Prompt{}, says(`{}`), Explanation{"schema", `"required"`, "missing property 'age'"}},
		{schema, Prompt{}, says(`Sure!`), Explanation{"not one JSON", `"required"`, "invalid character 'S'"}},
		{schema, Prompt{}, calls("f", `{}`), Explanation{"schema", `"required"`, "missing property 'age'"}},
		{CheckConfig{Method: "script"}, Prompt{}, says("a ภาษา"), Explanation{"script", "Latin", "ภาษ"}},
		{CheckConfig{Method: "degenerate"}, Prompt{}, says(strings.Repeat("the ", 99)), Explanation{"loops", "", ""}},
		{CheckConfig{Method: "degenerate"}, Prompt{}, says("Hi<|im_end|>"), Explanation{"template", "", ""}},
		{CheckConfig{Method: "tool_call"}, offering, says("<tool_call>"), Explanation{"as text", "", ""}},
		{CheckConfig{Method: "tool_call"}, offering, says("No."), Explanation{"no tool", tools, ""}},
		{CheckConfig{Method: "tool_call"}, offering, calls("g", ""), Explanation{"not offered", tools, "g"}},
		{CheckConfig{Method: "tool_call"}, offering, calls("f", ""), Explanation{"arguments", "city", "'city'"}},
		{
			CheckConfig{Method: "known_answer"}, Prompt{Expected: "7", Schema: []byte(`{"type":"object"}`)}, says("7"),
			Explanation{"schema", "object", "want object"},
		},
		{
			CheckConfig{Method: MethodPrefixCache}, Prompt{}, Reply{Cache: CacheFinding{Lost: true}},
			Explanation{"prefix cache", "", ""},
		},
	} {
		source, check := new(Source), newCheck(t, c.config)
		got := source.Explain(check, c.prompt, c.reply)
		has := func(text, part string) bool { return strings.Contains(text, part) && (part != "" || text == "") }
		if source.Judge(check, c.prompt, c.reply) != Fail ||
			!has(got.Why, c.want.Why) || !has(got.Expected, c.want.Expected) || !has(got.Found, c.want.Found) {
			t.Errorf("%s of %+v: got %q, want %q", c.config.Method, c.reply, got, c.want)
		}
	}
}

func TestEveryComparisonHasItsWords(t *testing.T) {
	for method := range comparisons {
		if mismatches[method] == "" {
			t.Errorf("%s has none", method)
		}
	}
}
