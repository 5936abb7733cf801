package wire

import (
	"encoding/json"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/internal/testkit"
)

func encode(t testing.TB, d *Dialect, options Options, messages ...datasets.Message) string {
	t.Helper()
	e, err := d.NewEncoder(options)
	if err != nil {
		t.Fatal(err)
	}
	body := e.Append(nil, "m", &datasets.Prompt{Messages: messages, MaxTokens: 8}, 0)
	if !json.Valid(body) {
		t.Fatalf("not JSON: %s", body)
	}
	return string(body)
}

var (
	system   = datasets.Message{Role: "system", Text: "Be brief."}
	question = datasets.Message{Role: "user", Text: "Hi"}
	picture  = datasets.Message{Role: "user", Text: "Hi", Images: []datasets.Image{{MediaType: "image/png", Data: []byte("PNG")}}}
)

func TestBodies(t *testing.T) {
	const turns = `[{"role":"system","content":"Be brief."},{"role":"user","content":"Hi"}]`
	for api, want := range map[string]string{
		"chat":        `{"model":"m","messages":` + turns + `,"stream":true,"stream_options":{"include_usage":true},"max_tokens":8}`,
		"completions": `{"model":"m","prompt":"Be brief.\n\nHi","stream":true,"stream_options":{"include_usage":true},"max_tokens":8}`,
		"responses":   `{"model":"m","input":` + turns + `,"store":false,"stream":true,"max_output_tokens":8}`,
		"embeddings":  `{"model":"m","input":"Be brief.\n\nHi"}`,
		"anthropic":   `{"model":"m","system":"Be brief.","messages":[{"role":"user","content":"Hi"}],"stream":true,"max_tokens":8}`,
		"sglang":      `{"text":"Be brief.\n\nHi","stream":true,"sampling_params":{"max_new_tokens":8}}`,
		"tgi":         `{"inputs":"Be brief.\n\nHi","parameters":{"details":true,"max_new_tokens":8}}`,
		"ollama":      `{"model":"m","messages":` + turns + `,"stream":true,"options":{"num_predict":8}}`,
	} {
		d, _ := Lookup(api)
		if got := encode(t, d, Options{Stream: true}, system, question); got != want {
			t.Errorf("%s:\n got %s\nwant %s", api, got, want)
		}
	}
}

func TestImages(t *testing.T) {
	wants := map[string]string{
		"chat":      `[{"type":"text","text":"Hi"},{"type":"image_url","image_url":{"url":"data:image/png;base64,UE5H"}}]`,
		"responses": `[{"type":"input_text","text":"Hi"},{"type":"input_image","detail":"auto","image_url":"data:image/png;base64,UE5H"}]`,
		"anthropic": `[{"type":"text","text":"Hi"},{"type":"image","source":{"type":"base64","media_type":"image/png","data":"UE5H"}}]`,
		"ollama":    `"content":"Hi","images":["UE5H"]`,
	}
	for _, d := range dialects() {
		want, can := wants[d.name]
		if got := encode(t, d, Options{}, picture); can != d.CanSendImages() || !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s in it", d.name, got, want)
		}
	}
}

func TestOptions(t *testing.T) {
	for _, c := range []struct {
		dialect *Dialect
		options Options
		tail    string
	}{
		{&chat, Options{}, `],"stream":false,"max_tokens":8}`},
		{&chat, Options{IgnoreEOS: true, MaxTokensField: "max_completion_tokens"}, `],"ignore_eos":true,"stream":false,"max_completion_tokens":8}`},
		{&chat, Options{IgnoreEOS: true, ExtraBody: object{"ignore_eos": false, "n": 1, "stop": nil}}, `],"ignore_eos":false,"n":1,"stop":null,"stream":false,"max_tokens":8}`},
		{&chat, Options{Stream: true, ExtraBody: object{"stream_options": object{"x": 1}}}, `],"stream":true,"stream_options":{"include_usage":true,"x":1},"max_tokens":8}`},
		{&chat, Options{Stream: true, ExtraBody: object{"stream_options": nil}}, `],"stream":true,"max_tokens":8}`},
		{&sglang, Options{IgnoreEOS: true, ExtraBody: object{"sampling_params": object{"top_k": 2}}}, `"sampling_params":{"ignore_eos":true,"top_k":2,"max_new_tokens":8}}`},
		{&ollama, Options{MaxTokensField: "max_tokens", ExtraBody: object{"think": false, "options": object{"seed": 1}}}, `"think":false,"options":{"seed":1,"num_predict":8}}`},
		{&embeddings, Options{Stream: true, IgnoreEOS: true, ExtraBody: object{"dimensions": 4}}, `"input":"Hi","dimensions":4}`},
	} {
		if got := encode(t, c.dialect, c.options, question); !strings.HasSuffix(got, c.tail) {
			t.Errorf("%+v:\n got %s\nwant …%s", c.options, got, c.tail)
		}
	}
}

func TestRefusedOptions(t *testing.T) {
	for _, c := range []struct {
		dialect *Dialect
		options Options
		names   string
	}{
		{&chat, Options{ExtraBody: object{"stream": false}}, `"stream"`},
		{&chat, Options{ExtraBody: object{"model": "x"}}, `"model"`},
		{&chat, Options{ExtraBody: object{"messages": nil}}, `"messages"`},
		{&chat, Options{ExtraBody: object{"max_completion_tokens": 1}}, `"max_completion_tokens"`},
		{&chat, Options{ExtraBody: object{"n": 2}}, `"n"`},
		{&chat, Options{ExtraBody: object{"top_p": math.NaN()}}, "NaN"},
		{&completions, Options{ExtraBody: object{"echo": true}}, `"echo"`},
		{&anthropic, Options{ExtraBody: object{"system": "x"}}, `"system"`},
		{&tgi, Options{ExtraBody: object{"parameters": 1}}, `"parameters"`},
		{&ollama, Options{ExtraBody: object{"options": object{"num_predict": 1}}}, `"options.num_predict"`},
		{&ollama, Options{IgnoreEOS: true}, "ignore_eos"},
	} {
		if _, err := c.dialect.NewEncoder(c.options); err == nil || !strings.Contains(err.Error(), c.names) {
			t.Errorf("%+v: got %v, want an error that names %s", c.options, err, c.names)
		}
	}
}

func TestAnyPromptStaysText(t *testing.T) {
	testkit.CheckProperty(t, func(r *rapid.T) {
		text := rapid.String().Draw(r, "text") + string(rapid.SliceOf(rapid.Byte()).Draw(r, "bytes"))
		var body struct{ Prompt string }
		err := json.Unmarshal([]byte(encode(t, &completions, Options{}, datasets.Message{Text: text})), &body)
		if err != nil || body.Prompt != strings.ToValidUTF8(text, "\uFFFD") {
			r.Fatalf("got %q, %v", body.Prompt, err)
		}
	})
}
