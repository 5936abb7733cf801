package wire

import (
	"fmt"
	"strings"
	"testing"

	"github.com/llmload/llmload/datasets"
)

const vllmChunk = `data: {"id":"chatcmpl-35e1a6f9135245b597140a32fa52cf1c","object":"chat.completion.chunk","created":179817376%d,"model":"tiny",` +
	`"choices":[{"index":0,"delta":{"content":"%s"},"logprobs":null,"finish_reason":null,"token_ids":null}]}` + "\n\n"

type steadyStream struct {
	name    string
	dialect *Dialect
	// chunks hold two outputs.
	chunks []string
}

// steadyStreams differ from one event to the next by more than their text, but for the first two.
func steadyStreams() []steadyStream {
	first, second := fmt.Sprintf(vllmChunk, 0, " one"), fmt.Sprintf(vllmChunk, 0, `\n\u96ea`)
	varied := func(event string) []string { return []string{event, strings.Replace(event, "{", `{"n":1,`, 1)} }
	return []steadyStream{
		{"chat", &chat, []string{first, second}},
		{"chat-split", &chat, []string{first[:50], first[50:] + second[:len(second)-1], "\n"}},
		{"chat-varied", &chat, []string{first, fmt.Sprintf(vllmChunk, 1, `\n`)}},
		{"chat-usage", &chat, varied(strings.Replace(first, `]}`, `],"usage":{"prompt_tokens":18,"completion_tokens":5}}`, 1))},
		{"completions", &completions, varied(events(`{"choices":[{"text":"a","finish_reason":null}]}`))},
		{"responses", &responses, varied(responsePiece)},
		{"anthropic", &anthropic, varied(block(`"text":"a"`))},
		{"sglang", &sglang, []string{generated("a", 1, ""), generated("b", 2, "")}},
		{"tgi", &tgi, varied(events(tgiToken + "null}"))},
		{"ollama", &ollama, varied(ollamaLine)},
	}
}

// open returns a function that reads two more outputs.
func (s steadyStream) open(t testing.TB) func() {
	r := new(Reader)
	r.Begin(s.dialect, sse, Asked{Stream: true})
	var chunks [][]byte
	for _, chunk := range s.chunks {
		chunks = append(chunks, []byte(chunk))
	}
	return func() {
		r.size = 0
		outputs := 0
		for _, chunk := range chunks {
			r.Feed(chunk)
			for _, ok := r.Next(); ok; _, ok = r.Next() {
				outputs++
			}
		}
		if outputs != 2 {
			t.Fatalf("%s: %d outputs: %+v", s.name, outputs, r.Reply())
		}
	}
}

func TestAChunkAllocatesNothing(t *testing.T) {
	for _, stream := range steadyStreams() {
		if allocations := testing.AllocsPerRun(100, stream.open(t)); allocations != 0 {
			t.Errorf("%s: %v allocations for two outputs", stream.name, allocations)
		}
	}
}

func TestTheTemplateServesARealStream(t *testing.T) {
	r := new(Reader)
	r.Begin(&chat, sse, Asked{Stream: true})
	r.Feed(fmt.Appendf(nil, vllmChunk, 0, " one"))
	r.Next()
	next := strings.TrimSpace(fmt.Sprintf(vllmChunk[len("data:"):], 0, `\"two\"`))
	if got := string(r.template.match([]byte(next))); got != `"\"two\""` {
		t.Errorf("matched %q", got)
	}
}

func BenchmarkReader(b *testing.B) {
	for _, stream := range steadyStreams() {
		b.Run(stream.name, func(b *testing.B) {
			b.ReportAllocs()
			for read := stream.open(b); b.Loop(); {
				read()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(2*b.N), "ns/output")
		})
	}
}

func BenchmarkEncoder(b *testing.B) {
	e, _ := chat.NewEncoder(Options{Stream: true})
	prompt := &datasets.Prompt{Messages: []datasets.Message{{Role: "user", Text: strings.Repeat("word ", 256)}}, MaxTokens: 64}
	var body []byte
	b.ReportAllocs()
	for b.Loop() {
		body = e.Append(body[:0], "model", prompt, 0)
	}
}
