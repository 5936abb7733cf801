package wire

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/llmload/llmload/datasets"
)

func replyOf(d *Dialect, body string) Reply {
	r := new(Reader)
	r.Begin(d, "", Asked{Stream: true, KeepAnswer: true, Logprobs: true})
	r.Feed([]byte(body))
	for r.End(true); !r.Done(); {
		r.Next()
	}
	return r.Reply()
}

func TestCallsArePutTogetherFromTheirPieces(t *testing.T) {
	piece := func(call string) string { return delta(`"tool_calls":[` + call + `]`) }
	const f, g = `{f {"a":1}}`, `{g {}}`
	for name, test := range map[string]struct {
		d          *Dialect
		body, want string
	}{
		"interleaved": {&chat, piece(`{"index":0,"function":{"name":"f","arguments":""}}`) + piece(`{"function":{"name":"g"},"index":1}`) +
			piece(`{"index":0,"function":{"arguments":"{\"a\""}}`) + piece(`{"index":1,"function":{"arguments":"{}"}}`) + piece(`{"index":0,"function":{"arguments":":1}"}}`) + done, f + " " + g},
		"one index for all": {&chat, piece(`{"index":0,"function":{"arguments":"{\"a\":1}","name":"f"}}`) + piece(`{"index":0,"function":{"name":"g","arguments":"{}"}}`) + done, f + " " + g},
		"the name repeated": {&chat, piece(`{"function":{"name":"f","arguments":"{\"a\""}}`) + piece(`{"function":{"name":"f","arguments":":1}"}}`) + done, f},
		"whole chat":        {&chat, `{"choices":[{"message":{"tool_calls":[{"function":{"name":"f","arguments":"{\"a\":1}"}}]},"finish_reason":"tool_calls"}]}`, f},
		"ollama":            {&ollama, `{"message":{"tool_calls":[{"function":{"name":"f","arguments":{"a":1}}}]},"done":true}`, f},
		"anthropic": {&anthropic, typed("content_block_start", `"content_block":{"type":"tool_use","name":"f","input":{}}`) +
			block(`"partial_json":"{\"a\""`) + block(`"partial_json":":1}"`) + typed("message_stop", `"x":1`), f},
		"whole anthropic": {&anthropic, `{"type":"message","content":[{"input":{"a":1},"name":"f"}],"stop_reason":"tool_use"}`, f},
		"responses": {&responses, typed("response.output_item.added", `"item":{"type":"function_call","name":"f","arguments":""}`) +
			typed("response.function_call_arguments.delta", `"delta":"{\"a\":1}"`) + typed("response.completed", `"x":1`), f},
		"whole responses": {&responses, `{"status":"completed","output":[{"type":"function_call","arguments":"{\"a\":1}","name":"f"}]}`, f},
	} {
		if reply := replyOf(test.d, test.body); reply.Fault != None || fmt.Sprint(reply.Calls) != "["+test.want+"]" {
			t.Errorf("%s: got %+v", name, reply)
		}
	}
}

func TestLogprobsAreReadInEachShape(t *testing.T) {
	const list = `[{"token":"1","logprob":-1,"top_logprobs":[{"token":"1","logprob":-1},{"token":"2","logprob":-2.5},{"token":"3","logprob":null}]}]`
	for body, d := range map[string]*Dialect{
		events(`{"choices":[{"delta":{"role":"assistant"},"logprobs":null}]}`, `{"choices":[{"delta":{"content":"1"},"logprobs":{"content":`+list+`}}]}`) + done: &chat,
		`{"choices":[{"text":"1","logprobs":{"tokens":["1"],"top_logprobs":[{"1":-1,"2":-2.5}]}}]}`:                                                              &completions,
		`{"choices":[{"text":"1","logprobs":{"content":` + list + `}}]}`:                                                                                         &completions,
		`{"message":{"content":"1"},"logprobs":` + list + `,"done":true}`:                                                                                        &ollama,
		typed("response.output_text.delta", `"delta":"1","logprobs":`+list) + typed("response.completed", `"x":1`):                                               &responses,
		`{"text":"1","meta_info":{"output_top_logprobs":[[[-1,1,null],[-2.5,2,"two"]]]}}`:                                                                        &sglang,
	} {
		if reply := replyOf(d, body); fmt.Sprint(reply.Logprobs) != "[map[1:-1 2:-2.5]]" {
			t.Errorf("%s: got %+v", body, reply)
		}
	}
}

func TestEachDialectAsksForExtrasInItsOwnWords(t *testing.T) {
	prompt := datasets.Prompt{
		Messages: []datasets.Message{{Role: "user", Text: "a"}}, Logprobs: true,
		Tools: []byte(`[{"type":"function","function":{"name":"f","parameters":{"title":"P"}}}]`), Schema: []byte(`{"title":"S"}`),
	}
	for d, wants := range map[*Dialect][]string{
		&chat:      {string(prompt.Tools), `"schema":{"title":"S"}`, `"logprobs":true,"top_logprobs":10`},
		&responses: {`[{"name":"f","parameters":{"title":"P"},"type":"function"}]`, `"text":{"format":{`, "output_text.logprobs"},
		&anthropic: {`[{"input_schema":{"title":"P"},"name":"f"}]`, `"output_config":{"format":{"schema":{"title":"S"}`},
		&ollama:    {`"format":{"title":"S"}`},
		&jetstream: {`{"text_content":{"text":"a"}}`},
	} {
		encoder, _ := d.NewEncoder(Options{})
		body := encoder.Append(nil, "m", &prompt, 0)
		for _, want := range wants {
			if !json.Valid(body) || !strings.Contains(string(body), want) {
				t.Errorf("%s lacks %s: %s", d.name, want, body)
			}
		}
	}
}

func TestTheModelCanBeAPartOfTheURL(t *testing.T) {
	for typed, want := range map[string]string{
		"http://h": "http://h/v2/models/a%2Fb/generate_stream a/b",
		"http://h/p/v2/models/x/versions/2/generate": "http://h/p/v2/models/x/versions/2/generate_stream x",
	} {
		u, _ := url.Parse(typed)
		if got := triton.ResolveFor(u, "a/b"); got.Request.String()+" "+got.Deployment != want {
			t.Errorf("%s: got %+v", typed, got)
		}
	}
}

func TestAFingerprintNeedsNoAnswerAfterItsReasoning(t *testing.T) {
	const logprobs = `"logprobs":{"content":[{"token":"a","logprob":-1,"top_logprobs":[{"token":"a","logprob":-1}]}]}`
	for choice, want := range map[string]Fault{
		`"delta":{"reasoning":"a"},` + logprobs: None,
		`"delta":{"reasoning":"a"}`:             Empty,
		`"delta":{},` + logprobs:                Empty,
	} {
		if got := replyOf(&chat, events(`{"choices":[{`+choice+`}]}`)+finish("stop")+done); got.Fault != want {
			t.Errorf("%s: got %+v", choice, got)
		}
	}
}
