package wire

import (
	"fmt"
	"strings"
	"testing"
)

// examples has replies in each dialect. Those named "healthy" are also cut short, and read as other dialects.
var examples = map[string]map[string]exchange{
	"chat": {
		"healthy":   {body: token + token + done, want: `ok aa "aa"`},
		"whole":     {body: ` {"choices":[{"message":{"content":"a","tool_calls":[]},"finish_reason":"stop"}],"usage":{"completion_tokens":4}}` + "\n", want: `ok unary "a" out=4`},
		"reasoning": {body: delta(`"reasoning":"x"`) + delta(`"reasoning":"x","reasoning_content":"x"`) + delta(`"reasoning_content":"x","content":"a"`) + done, want: `ok rra "a"`},
		"parts":     {body: delta(`"content":[{"type":"thinking","thinking":[{"text":"x"}]}]`) + delta(`"content":[{"text":"a"}]`) + done, want: `ok ra "a"`},
		"think":     {body: delta(`"content":"\n<thi"`) + delta(`"content":"nk>x</think>\n"`) + token + done, want: `ok aaa "a"`},
		"all think": {body: delta(`"content":"<think>x"`) + finish("length"), want: `ok a "" capped`},
		"refusal":   {body: delta(`"content":null,"refusal":"No"`) + done, want: `ok a "No"`},
		"tool call": {body: delta(`"tool_calls":[{"id":"1","function":{"arguments":""}}]`) + delta(`"tool_calls":[{"function":{"name":"f"}}]`) +
			delta(`"tool_calls":[{"function":{"arguments":"{}"}}]`) + done, want: `ok aa ""`},
		"message beside delta": {body: events(`{"choices":[{"delta":{"content":""},"message":{"content":"a"}}]}`) + token + done, want: `ok a "a"`},
		"empty after text":     {body: token + delta(`"content":""`) + delta(`"content":null`) + done, want: `ok a "a"`},
		"Azure's first chunk":  {body: events(`{"choices":[],"prompt_filter_results":[{}]}`) + token + done, want: `ok a "a"`},
		"invalid UTF-8":        {body: delta("\"content\":\"\xff\"") + done, want: "ok a \"\uFFFD\""},

		"zeros":             {body: token + usage(`"prompt_tokens":7,"completion_tokens":2`) + usage(`"prompt_tokens":0,"completion_tokens":0`) + done, want: `ok a "a" in=7 out=2`},
		"last count":        {body: token + usage(`"completion_tokens":9`) + usage(`"completion_tokens":3.0`) + done, want: `ok a "a" out=3`},
		"absurd counts":     {body: token + usage(`"prompt_tokens":-4,"completion_tokens":1e18,"input_tokens":"x","output_tokens":1.5`) + done, want: `ok a "a"`},
		"none cached":       {body: token + usage(`"prompt_tokens":7,"prompt_tokens_details":{"cached_tokens":0}`) + done, want: `ok a "a" in=7 cached=0`},
		"over-cached":       {body: token + usage(`"prompt_tokens":7,"prompt_tokens_details":{"cached_tokens":9}`) + done, want: `ok a "a" in=7 cached=7`},
		"hidden":            {body: token + token + reasoned(103, 100), want: `ok aa "aa" out=103 reasoning=100`},
		"all hidden":        {cap: 64, body: role + reasoned(64, 64), want: "starved", message: "output_tokens"},
		"nearly all":        {body: token + token + reasoned(10, 9), want: `ok aa "aa" out=10 reasoning=9`},
		"counted apart":     {body: token + reasoned(3, 100), want: `ok a "a" out=103 reasoning=100`},
		"not hidden":        {body: delta(`"reasoning":"x"`) + token + reasoned(9, 5), want: `ok ra "a" out=9 reasoning=5`},
		"in the total":      {cap: 16, body: token + usage(`"prompt_tokens":20,"completion_tokens":1,"total_tokens":480`) + done, want: `ok a "a" in=20 out=460 reasoning=459`},
		"all in the total":  {body: finish("length") + usage(`"prompt_tokens":20,"completion_tokens":0,"total_tokens":84`) + done, want: "starved"},
		"in the choice":     {body: token + events(`{"choices":[{"finish_reason":"stop","usage":{"prompt_tokens":7,"completion_tokens":2}}]}`), want: `ok a "a" in=7 out=2`},
		"under x_groq":      {body: token + events(`{"choices":[],"x_groq":{"id":"1","usage":{"prompt_tokens":7,"completion_tokens":2}}}`) + done, want: `ok a "a" in=7 out=2`},
		"Gemini's names":    {body: token + events(`{"usageMetadata":{"promptTokenCount":7,"candidatesTokenCount":2,"totalTokenCount":12}}`) + done, want: `ok a "a" in=7 out=5 reasoning=3`},
		"details":           {body: delta(`"reasoning_details":[{"type":"reasoning.encrypted","data":"x"}]`) + delta(`"reasoning_details":[{"text":"x"}]`) + token + done, want: `ok ra "a"`},
		"one of 64":         {cap: 64, body: token + finish("length") + usage(`"completion_tokens":1`), want: `ok a "a" out=1 capped short`},
		"one by choice":     {cap: 64, body: token + finish("stop") + usage(`"completion_tokens":1`), want: `ok a "a" out=1`},
		"ten times the cap": {cap: 2, body: token + token + finish("length") + usage(`"completion_tokens":20`), want: `ok aa "aa" out=20 capped overcounted`},
		"one over the cap":  {cap: 2, body: token + token + finish("length") + usage(`"completion_tokens":3`), want: `ok aa "aa" out=3 capped`},
		"the cap ignored":   {cap: 2, body: delta(`"content":"one two three four five six"`) + finish("stop") + usage(`"completion_tokens":6`), want: `ok a "one two three four five six" out=6`},
	},
	"completions": {
		"healthy": {body: events(`{"choices":[{"text":"a"}]}`, `{"choices":[{"text":""}]}`, `{"choices":[{"text":"b","finish_reason":"length"}]}`), want: `ok aa "ab" capped`},
		"chat":    {body: token + done, want: "malformed"},
	},
	"responses": {
		"healthy": {body: responseStart + typed("response.reasoning_summary_text.delta", `"delta":"x"`) + responsePiece +
			typed("response.function_call_arguments.delta", `"delta":"{"`) + typed("response.output_text.done", `"text":"a"`) +
			typed("response.completed", `"response":{"status":"completed",`+responseBody+`}`), want: `ok raa "a" in=7 cached=2 out=9 reasoning=5`},
		"type last": {body: events(`{"delta":"a","type":"response.output_text.delta"}`, `{"type":"response.completed"}`), want: `ok a "a"`},
		"at the cap": {body: responsePiece + typed("response.incomplete",
			`"response":{"status":"incomplete","incomplete_details":{"reason":"max_output_tokens"},`+responseBody+`}`), want: `ok a "a" in=7 cached=2 out=9 reasoning=5 capped`},
		"failed":     {body: responsePiece + typed("response.failed", `"response":{"error":{"code":"x","message":"boom"}}`), want: "stream_error", message: "boom"},
		"error":      {body: typed("error", `"message":"boom"`), want: "stream_error", message: "boom"},
		"whole":      {unary: true, body: `{"status":"completed","error":null,` + responseBody + `}`, want: `ok unary "a" in=7 cached=2 out=9 reasoning=5`},
		"unfinished": {unary: true, body: `{"status":"in_progress",` + responseBody + `}`, want: "truncated"},
		"cancelled":  {unary: true, body: `{"status":"cancelled",` + responseBody + `}`, want: "stream_error"},
	},
	"embeddings": {
		"healthy":      {contentType: plain, body: `{"data":[{"embedding":[0.1,-2e-3]}],"usage":{"prompt_tokens":7,"completion_tokens":1}}`, want: `ok unary "" in=7`},
		"base64":       {body: `{"data":[{"embedding":"AAAAAAAAgD8="}]}`, want: `ok unary ""`},
		"zeros":        {body: `{"data":[{"embedding":[0,-0.0,0.000,0e-7]}]}`, want: "empty", message: "zeros"},
		"packed zeros": {body: `{"data":[{"embedding":"AAAAAAAAAIA="}]}`, want: "empty", message: "zeros"},
		"one of zeros": {body: `{"data":[{"embedding":[0]},{"embedding":[1]}]}`, want: "empty"},
		"sparse":       {body: `{"data":[{"embedding":[0,0.001,0]}],"usage":{"total_tokens":7}}`, want: `ok unary "" in=7`},
		"no vector":    {body: `{"data":[{"embedding":[]}]}`, want: "empty"},
		"NaN":          {body: `{"data":[{"embedding":[null,0.1]}]}`, want: "malformed"},
	},
	"anthropic": {
		"healthy": {body: messageStart + typed("content_block_start", `"content_block":{"type":"thinking","thinking":""}`) + block(`"thinking":"x"`) +
			block(`"signature":"s"`) + typed("ping", `"x":1`) + block(`"text":"a"`) + block(`"partial_json":"{"`) +
			typed("message_delta", `"delta":{"stop_reason":"max_tokens"},"usage":{"input_tokens":4,"output_tokens":9}`), want: `ok raa "a" in=7 cached=2 out=9 capped`},
		"no last count": {body: messageStart + block(`"text":"a"`) + block(`"text":"b"`) + typed("message_stop", `"x":1`), want: `ok aa "ab" in=7 cached=2`},
		"hidden": {body: block(`"text":"a"`) + typed("message_delta",
			`"delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":9,"output_tokens_details":{"thinking_tokens":5}}`), want: `ok a "a" out=9 reasoning=5`},
		"overloaded": {body: messageStart + typed("error", `"error":{"type":"overloaded_error","message":"busy"}`), want: "stream_error", message: "busy"},
		"whole": {unary: true, body: `{"type":"message","content":[{"type":"thinking","thinking":"x"},{"type":"text","text":"a"}],` +
			`"stop_reason":"end_turn","usage":{"input_tokens":7,"output_tokens":9}}`, want: `ok unary "a" in=7 out=9`},
	},
	"sglang": {
		"healthy":      {body: generated("a", 1, "") + generated("ab", 2, "") + generated("ab", 3, "") + generated("ab雪", 4, "length"), want: `ok aaa "ab雪" in=7 cached=0 out=4 capped`},
		"incremental":  {body: generated("a", 1, "") + generated("a", 2, "") + generated("b", 3, "") + generated("bc", 4, "") + done, want: `ok aaaa "aabbc" in=7 cached=0 out=4`},
		"one and stop": {body: generated("a", 1, "") + generated("a", 2, "stop") + done, want: `ok a "a" in=7 cached=0 out=2`},
		"stop string":  {body: generated("a", 1, "") + generated("a#", 2, "") + generated("a", 3, "stop") + done, want: `ok aa "a" in=7 cached=0 out=3`},
		"aborted":      {body: events(`{"text":"a","meta_info":{"finish_reason":{"type":"abort","message":"no memory"}}}`) + done, want: "stream_error", message: "no memory"},
		"whole":        {unary: true, body: strings.TrimPrefix(generated("a", 1, "stop"), "data:"), want: `ok unary "a" in=7 cached=0 out=1`},
	},
	"tgi": {
		"healthy": {body: events(tgiToken+`null,"details":null}`, tgiToken+`"aa","details":{"finish_reason":"length","generated_tokens":2,"input_length":7}}`), want: `ok aa "aa" in=7 out=2 capped`},
		"special": {body: events(tgiToken+`null}`, `{"token":{"text":"</s>","special":true},"generated_text":"a"}`), want: `ok a "a"`},
		"silent":  {body: events(`{"token":{"text":"</s>","special":true},"generated_text":""}`), want: "empty"},
		"error":   {body: events(`{"error":"Input validation error","error_type":"validation"}`), want: "stream_error", message: "validation"},
		"whole":   {unary: true, body: `{"generated_text":"aa","details":{"finish_reason":"eos_token","generated_tokens":3,"tokens":[{"text":"a"}]}}`, want: `ok unary "aa" out=3`},
	},
	"triton": {
		"healthy": {body: events(`{"model_name":"m","text_output":"a"}`, `{"text_output":""}`, `{"text_output":"b"}`), want: `ok aa "ab"`},
		"error":   {body: events(`{"text_output":"a"}`, `{"error":"no memory"}`), want: "stream_error", message: "no memory"},
		"halved":  {body: events(`{"text_output":"a"}`) + `data: {"text_out`, want: "truncated"},
		"silent":  {body: events(`{"text_output":""}`), want: "empty"},
		"whole":   {unary: true, contentType: plain, body: `{"text_output":"a"}`, want: `ok unary "a"`},
	},
	"jetstream": {
		"healthy": {body: sampled("a", "1") + sampled(`}\"{`, "2, 3"), want: `ok aa "a}\"{" out=3`},
		"halved":  {body: sampled("a", "1") + `{"streamContent": {`, want: "truncated"},
		"foreign": {body: `{"choices":[]}`, want: "malformed"},
	},
	"ollama": {
		"healthy":    {contentType: ndjson, body: `{"message":{"content":"","thinking":"x"},"done":false}` + "\r\n\n" + ollamaLine + ollamaEnd, want: `ok ra "a" in=7 out=9 capped`},
		"mislabeled": {contentType: plain, body: ollamaLine + ollamaLine + ollamaEnd + "\n", want: `ok aa "aa" in=7 out=9 capped`},
		"tool call":  {contentType: ndjson, body: `{"message":{"tool_calls":[{"function":{"name":"f","arguments":{"a":1}}}]},"done":true}`, want: `ok a ""`},
		"error":      {contentType: ndjson, body: ollamaLine + `{"error":"runner died"}` + "\n", want: "stream_error", message: "runner died"},
		"whole":      {unary: true, contentType: plain, body: `{"message":{"content":"a"},"done":true}`, want: `ok unary "a"`},
		"buffered":   {contentType: plain, body: `{"message":{"content":"a"},"done":true}`, want: `ok unary "a"`},
		"indented":   {contentType: plain, body: "{\n \"message\": {\"content\": \"a\"},\n \"done\": true\n}\n", want: `ok unary "a"`},
		"not done":   {unary: true, contentType: plain, body: ollamaLine, want: "truncated"},
	},
}

const (
	responseBody = `"output":[{"summary":[{"text":"x"}],"content":[{"text":"x"}],"type":"reasoning"},{"type":"message","content":[{"type":"output_text","text":"a"}]}],` +
		`"usage":{"input_tokens":7,"input_tokens_details":{"cached_tokens":2},"output_tokens":9,"output_tokens_details":{"reasoning_tokens":5}}`
	tgiToken   = `{"index":1,"token":{"id":7,"text":"a","logprob":-0.5,"special":false},"generated_text":`
	ollamaLine = `{"model":"m","message":{"role":"assistant","content":"a"},"done":false}` + "\n"
	ollamaEnd  = `{"message":{"content":""},"done":true,"done_reason":"length","prompt_eval_count":7,"eval_count":9}`
)

var (
	responseStart = typed("response.created", `"response":{"status":"in_progress","error":null,"output":[],"usage":null}`)
	responsePiece = typed("response.output_text.delta", `"delta":"a"`)
	messageStart  = typed("message_start",
		`"message":{"content":[],"usage":{"input_tokens":4,"cache_creation_input_tokens":1,"cache_read_input_tokens":2,"output_tokens":1}}`)
)

func sampled(text, ids string) string {
	return "{\n  \"streamContent\": {\n    \"samples\": [\n      {\"text\": \"" + text + "\", \"tokenIds\": [" + ids + "]}\n    ]\n  }\n}"
}

func reasoned(total, reasoning int) string {
	return usage(fmt.Sprintf(`"completion_tokens":%d,"completion_tokens_details":{"reasoning_tokens":%d}`, total, reasoning)) + done
}

func typed(name, fields string) string {
	return "event: " + name + "\n" + events(`{"type":"`+name+`",`+fields+`}`)
}

func block(fields string) string { return typed("content_block_delta", `"delta":{`+fields+`}`) }

func generated(text string, tokens int, reason string) string {
	finished := "null"
	if reason != "" {
		finished = `{"type":"` + reason + `"}`
	}
	return events(fmt.Sprintf(`{"text":"%s","meta_info":{"finish_reason":%s,"prompt_tokens":7,"completion_tokens":%d,"cached_tokens":0}}`, text, finished, tokens))
}

func TestDialects(t *testing.T) {
	for _, d := range dialects() {
		t.Run(d.name, func(t *testing.T) { judgeAll(t, d, examples[d.name]) })
	}
}

// Each healthy example has its finish reason or end mark in its last bytes.
func TestNoPartOfAReplyIsASuccess(t *testing.T) {
	for _, d := range dialects() {
		x := examples[d.name]["healthy"]
		x.cut = true
		for end := range len(strings.TrimSpace(x.body)) {
			if got := x.read(d, x.body[:end]); got.Fault != Truncated {
				t.Fatalf("%s cut after %q: %s (%s)", d.name, x.body[:end], got.summary(), got.Message)
			}
		}
	}
}

func TestAnotherDialectsReplyIsMalformed(t *testing.T) {
	for _, d := range dialects() {
		for name, replies := range examples {
			x := replies["healthy"]
			if got := x.read(d, x.body); name != d.name && got.Fault != Malformed {
				t.Errorf("%s read as %s: %s", name, d.name, got.summary())
			}
		}
	}
}

func TestEveryDialectKnowsAGatewaysErrors(t *testing.T) {
	for _, d := range dialects() {
		for _, body := range []string{`{"error":{"message":"boom"}}`, `{"error":"boom"}`, `{"object":"error","message":"boom"}`} {
			judge(t, d, exchange{contentType: plain, body: body, want: "stream_error", message: "boom"})
			if d.framing == serverSentEvents {
				judge(t, d, exchange{body: events(body) + done, want: "stream_error", message: "boom"})
			}
		}
	}
}

func TestFinishReasonsMeanTheSameInEveryDialect(t *testing.T) {
	for reason, want := range map[string]Finish{
		"eos_token": Stopped, "STOP": Stopped, "tool_use": Stopped, "MAX_TOKENS": Capped, "content-filter": Filtered, "ERROR_TOXIC": Filtered, "novel": UnknownFinish,
		"insufficient_system_resource": GaveUp, "aborted": GaveUp, "network_error": GaveUp, "Canceled": GaveUp, "timed out": GaveUp, "repetition": GaveUp,
	} {
		for d, body := range map[*Dialect]string{
			&chat:        token + finish(reason),
			&completions: events(`{"choices":[{"text":"a","finish_reason":"` + reason + `"}]}`),
			&responses:   responsePiece + typed("response.incomplete", `"response":{"status":"incomplete","incomplete_details":{"reason":"`+reason+`"}}`),
			&anthropic:   block(`"text":"a"`) + typed("message_delta", `"delta":{"stop_reason":"`+reason+`"}`),
			&sglang:      generated("a", 1, reason),
			&tgi:         events(tgiToken + `"a","details":{"finish_reason":"` + reason + `"}}`),
			&ollama:      ollamaLine + strings.Replace(ollamaEnd, "length", reason, 1),
		} {
			if got := (exchange{}).read(d, body); got.Finish != want || (got.Fault != None) != (want == GaveUp) {
				t.Errorf("%s in %s: got %+v", reason, d.name, got.Reply)
			}
		}
	}
}

func TestBlamesAccount(t *testing.T) {
	for body, want := range map[string]bool{
		`{"error":{"type":"insufficient_quota","code":null}}`:                                           true,
		`[{"error":{"code":400,"details":[{"reason":"API_KEY_INVALID"}]}}]`:                             true,
		`{"error":{"type":"rate_limit_error","details":{"error_code":"enforced_spend_limit_reached"}}}`: true,
		`{"error":{"type":"invalid_request_error","message":"Your credit balance is too low"}}`:         true,
		`{"error":"Incorrect%20API%20key%20provided"}`:                                                  true,
		`{"error":{"type":"rate_limit_error","message":"slow down"}}`:                                   false,
		`{"error":{"message":"upstream said: Incorrect API key provided"}}`:                             false,
		`{"error":{"message":"bad","input":"insufficient_quota"}}`:                                      false,
	} {
		if BlamesAccount([]byte(body)) != want {
			t.Errorf("%s: want %t", body, want)
		}
	}
}

func TestOnlyTheLatestCumulativeEventCountsTowardsTheLimit(t *testing.T) {
	r := new(Reader)
	r.Begin(&sglang, sse, Asked{Stream: true})
	r.size = maxReplyBytes - 25_000 // the events below come to over 450 kB
	for n := 1; n <= 100; n++ {
		r.Feed([]byte(generated(strings.Repeat("x", n*90), n, "")))
		if _, ok := r.Next(); !ok {
			t.Fatalf("event %d: %+v", n, r.Reply())
		}
		r.Next()
	}
}

func TestErrorMessage(t *testing.T) {
	_, tooLong, _ := capture(t, "testdata/llama.cpp-9222/chat-stream-too-long.resp")
	if got := ErrorMessage([]byte(tooLong.body)); !strings.HasPrefix(got, "request (") {
		t.Errorf("llama.cpp: %s", got)
	}
	for body, want := range map[string]string{
		`{"error":{"message":"a\n\u001b[0mb"}}`:             "a [0mb",
		`[{"error":{"code":400,"message":"a"}}]`:            "a",
		`{"error":"Bad Request","message":"a"}`:             "Bad Request: a",
		`{"detail":[{"loc":["body","x"],"msg":"missing"}]}`: `missing at ["body","x"]`,
		`{"errors":[{"message":"a"}]}`:                      "a",
		`{"code":7}`:                                        `{"code":7}`,
		`{"error":{"message":"cut sh`:                       `{"error":{"message":"cut sh`,
		"data: {\"error\":\"a\"}\n\ndata: [DONE]\n\n":       "a",
		"<html><head><TITLE>502</TITLE></head>nginx</html>": "502",
		"<style>p{}</style><h1>Denied</h1><p>Ask</p>":       "Denied Ask",
		" no healthy\r\nupstream\xff\n":                     "no healthy upstream?",
		strings.Repeat("x", 1<<20):                          strings.Repeat("x", maxMessageBytes),
		"":                                                  "",
	} {
		if got := ErrorMessage([]byte(body)); got != want {
			t.Errorf("%.60q: got %.60q, want %.60q", body, got, want)
		}
	}
}
