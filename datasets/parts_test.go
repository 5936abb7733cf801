package datasets

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestEachPartOfARowIsSentOrNamed(t *testing.T) {
	const talk = `{"conversations":[{"from":"human","value":"A"},{"from":"gpt","value":"twenty bytes of text"},` +
		`{"from":"human","value":"B"},{"from":"gpt","value":"C"}]}`
	for _, test := range []struct {
		row    string
		config Config
		want   string
	}{
		{`{"question":"Q","context":"C"}`, Config{}, `"C\n\nQ" 1 64`},
		{`{"question":"Q","context":["C"]}`, Config{}, `column "context" is not sent`},
		{
			`{"question":"Q","context":"C"}`,
			Config{Columns: Columns{Prompt: "question"}},
			`column "context" is not sent`,
		},
		{
			`{"question":"Q","choices":["x","y"],"answer":1}`,
			Config{Instruction: "I"},
			`"Q\n\n(A) x\n(B) y\n\nI" 1 64 B`,
		},
		{`{"question":"Q","choices":{"text":["x","y"]},"answerKey":"B"}`, Config{}, `(B) y" 1 64 B`},
		{`{"Question":"Q","Correct Answer":"r","Incorrect Answer 1":"w"}`, Config{}, `(A) w\n(B) r" 1 64 B`},
		{`{"prompt":"Q","max_tokens":900}`, Config{}, `1 900`},
		{`{"prompt":"Q","max_tokens":900}`, Config{OutputTokens: Length{Mean: 5}}, `1 5`},
		{`{"prompt":"Q","output_length":900}`, Config{OutputTokens: Length{Mean: 5}}, `1 5`},
		{`{"prompt":"Q","output_length":"9.0E+02"}`, Config{}, `1 900`},
		{`{"prompt":"Q","max_tokens":null,"output_length":900}`, Config{}, `1 900`},
		{`{"prompt":"Q","max_tokens":7,"output_length":900}`, Config{}, `1 7`},
		{`{"prompt":"Q","max_tokens":7,"output_length":900}`, Config{}, `column "output_length" is not sent`},
		{`{"prompt":"Q","generated_tokens":[1,2]}`, Config{}, `column "generated_tokens" is not sent`},
		{`{"body":{"prompt":"Q","temperature":0}}`, Config{}, `column "temperature" is not sent`},
		{
			`{"prompt":"Q","tools":"[{\"name\":\"f\",\"parameters\":{\"n\":1,\"s\":\"1\"}}]"}`,
			Config{},
			`[{"type":"function","function":{"name":"f","parameters":{"n":1,"s":"1"}}}]`,
		},
		{`{"turns":["A","B"]}`, Config{}, `"A" 1 64   [`},
		{`{"conversations":["{\"from\":\"human\",\"value\":\"A\"}"]}`, Config{}, `"A" 1`},
		{talk, Config{History: "none"}, `"A" 1 5`},
		{talk, Config{History: "all"}, `"C" 4 64`},
		{talk, Config{Columns: Columns{Reference: "-"}}, `"B" 3 64`},
	} {
		test.config.Path = save(t, "rows.jsonl", test.row)
		dataset := load(t, test.config)
		p := dataset.NewSource().Next()
		last := p.Messages[len(p.Messages)-1].Text
		got := fmt.Sprintf("%q %d %d %s %s %v",
			last, len(p.Messages), p.MaxTokens, p.Expected, p.Tools, dataset.Warnings())
		if !strings.Contains(got, test.want) {
			t.Errorf("%s\ngot  %s\nwant %s", test.row, got, test.want)
		}
	}
	for row, want := range map[string]string{
		`{"conversations":["hello"]}`:   "a turn needs role",
		`{"prompt":[1,2]}`:              "token ids",
		`{"prompt":"Q","max_tokens":0}`: "max_tokens",
		`{"prompt":"Q","tools":"f"}`:    "tools",
	} {
		_, err := Load(t.Context(), Config{Path: save(t, "rows.jsonl", row)})
		wantError(t, err, want)
	}
}

func TestARowTakesEachNameThatATraceHasForALength(t *testing.T) {
	for _, layout := range traceLayouts {
		names := layout.lengths
		path := save(t, "rows.csv", fmt.Sprintf("prompt,%s,%s\nQ,500,900\nR,500,0\n", names.Prompt, names.Output))
		dataset := load(t, inOrder(path))
		source := dataset.NewSource()
		if first, second := source.Next().MaxTokens, source.Next().MaxTokens; first != 900 || second != 1 {
			t.Errorf("%s: got the caps %d and %d, want 900 and 1", names.Output, first, second)
		}
		warnings := dataset.Warnings()
		if len(warnings) != 1 || !strings.Contains(warnings[0], fmt.Sprintf("column %q is not used", names.Prompt)) {
			t.Errorf("%s: got the warnings %q", names.Prompt, warnings)
		}
	}
}

func TestATracesUnitIsKnownOrAskedFor(t *testing.T) {
	const mooncake = "timestamp,input_length,output_length\n"
	for _, test := range []struct {
		text string
		unit time.Duration
		want string
	}{
		{mooncake + "0,9,9\n2000,9,9\n", 0, "2s []"},
		{mooncake + "0,9,9\n2,9,9\n", time.Second, "2s []"},
		{mooncake + "0,9,9\n0.5,9,9\n", time.Millisecond, "500µs []"},
		{mooncake + "1760000000,9,9\n1760000002.5,9,9\n", 0, "2.5s []"},
		{mooncake + "0,9,9\n1,9,9\n", 0, "failed: "},
		{mooncake + "0,9,9\n7.5,9,9\n", 0, "failed: "},
		{mooncake + "0,9,9\n10,9,9\n", 0, "10ms [as milliseconds"},
		{"Timestamp,Request tokens,Response tokens\n5,9,9\n7,9,0\n", 0, "2s []"},
	} {
		rows, warnings, err := LoadTraceIn(t.Context(), save(t, "t.csv", test.text), test.unit)
		got := fmt.Sprint("failed: ", err)
		if err == nil {
			got = fmt.Sprint(rows[1].At, " ", warnings)
		}
		if !strings.HasPrefix(got, test.want) || err != nil && !strings.Contains(got, "time_unit") {
			t.Errorf("%q: got %s", test.text, got)
		}
	}
}

func TestSmallBlocksShareOnlyTheirOwnText(t *testing.T) {
	const row = `{"timestamp":0,"input_length":320,"output_length":1,` +
		`"hash_ids":[1,2,%d,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20]}` + "\n"
	rows, warnings, err := LoadTraceIn(t.Context(), save(t, "t.jsonl", fmt.Sprintf(row+row, 3, 33)), 0)
	if err != nil || len(warnings) != 1 {
		t.Fatal(warnings, err)
	}
	source := load(t, Config{}).NewSource()
	a, b := source.NextShaped(rows[0]).Messages[0].Text, source.NextShaped(rows[1]).Messages[0].Text
	if tenth := len(a) / 10; a[:tenth*2/3] != b[:tenth*2/3] || a[:tenth*3/2] == b[:tenth*3/2] {
		t.Errorf("two blocks of twenty are shared:\n%s\n%s", a, b)
	}
}
