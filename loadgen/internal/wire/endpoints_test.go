package wire

import (
	"fmt"
	"net/url"
	"testing"
)

func parseURL(t *testing.T, text string) *url.URL {
	t.Helper()
	u, err := url.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return u
}

func TestResolve(t *testing.T) {
	const host = "http://h:8000"
	for _, c := range []struct{ api, typed, request, models, base string }{
		{"chat", "", "/v1/chat/completions", "/v1/models", ""},
		{"chat", "/#top", "/v1/chat/completions", "/v1/models", ""},
		{"chat", "/v1/", "/v1/chat/completions", "/v1/models", ""},
		{"chat", "/a%2Fb?k=v%20w", "/a%2Fb/v1/chat/completions?k=v%20w", "/a%2Fb/v1/models?k=v%20w", "/a%2Fb"},
		{"chat", "/team/v1/chat/completions/", "/team/v1/chat/completions", "/team/v1/models", "/team"},
		{"chat", "/chat/completions", "/chat/completions", "/models", ""},
		{"chat", "/v1/completions", "/v1/chat/completions", "/v1/models", ""},
		{"chat", "/v1/models", "/v1/chat/completions", "/v1/models", ""},
		{"chat", "/models", "/models/v1/chat/completions", "/models/v1/models", "/models"},
		{"chat", "/v100", "/v100/v1/chat/completions", "/v100/v1/models", "/v100"},
		{"chat", "/api/chat", "/v1/chat/completions", "/v1/models", ""},
		{"chat", "/api/paas/v4", "/api/paas/v4/chat/completions", "/api/paas/v4/models", "/api/paas"},
		{"chat", "/v1beta/openai/", "/v1beta/openai/chat/completions", "/v1beta/openai/models", "/v1beta/openai"},
		{"chat", "/openai", "/openai/v1/chat/completions", "/openai/v1/models", "/openai"},
		{"chat", "/openai/deployments/d?api-version=1", "/openai/deployments/d/chat/completions?api-version=1", "/openai/models?api-version=1", "/openai"},
		{"embeddings", "/openai/deployments/d/chat/completions", "/openai/deployments/d/embeddings", "/openai/models", "/openai"},
		{"completions", "/v1/chat/completions", "/v1/completions", "/v1/models", ""},
		{"responses", "/openai/responses?api-version=1", "/openai/responses?api-version=1", "/openai/models?api-version=1", "/openai"},
		{"responses", "/openai/deployments/d", "/openai/responses", "/openai/models", "/openai"},
		{"anthropic", "/anthropic", "/anthropic/v1/messages", "/anthropic/v1/models", "/anthropic"},
		{"sglang", "/p/v1", "/p/generate", "/p/v1/models", "/p"},
		{"tgi", "/p/generate", "/p/generate_stream", "/p/info", "/p"},
		{"ollama", "/api", "/api/chat", "/api/tags", ""},
		{"ollama", "/api/generate", "/api/chat", "/api/tags", ""},
		{"ollama", "/v1/chat/completions", "/api/chat", "/api/tags", ""},
	} {
		d, _ := Lookup(c.api)
		got := d.Resolve(parseURL(t, host+c.typed))
		if got.Request.String() != host+c.request || got.Models.String() != host+c.models || got.Base.String() != host+c.base {
			t.Errorf("%s at %q: got %v", c.api, c.typed, got)
		}
		if again := d.Resolve(got.Request); again.Request.String() != got.Request.String() {
			t.Errorf("%s at %s: moved to %s", c.api, got.Request, again.Request)
		}
	}
	if got := tgi.Resolve(parseURL(t, host)).Unary.Path; got != "/generate" {
		t.Errorf("TGI without a stream: %s", got)
	}
}

func TestAzure(t *testing.T) {
	if got := chat.Resolve(parseURL(t, "https://r.openai.azure.com")).Request.Path; got != "/openai/v1/chat/completions" {
		t.Errorf("a resource's address: %s", got)
	}
	if got := chat.Resolve(parseURL(t, "http://gateway/openai/deployments/gpt-4o/chat/completions")).Deployment; got != "gpt-4o" {
		t.Errorf("deployment: %q", got)
	}
}

func TestHeaders(t *testing.T) {
	for _, c := range []struct{ api, url, key, accept string }{
		{"chat", "http://h/openai/v1", "Authorization:Bearer ", sse},
		{"chat", "https://r.openai.azure.com/openai/v1", "Api-Key:", sse},
		{"embeddings", "http://gateway/openai/deployments/d", "Api-Key:", plain},
		{"anthropic", "http://h", "X-Api-Key:", sse},
		{"ollama", "http://h", "Authorization:Bearer ", ndjson},
	} {
		d, _ := Lookup(c.api)
		name, prefix := d.KeyHeader(parseURL(t, c.url))
		if name+":"+prefix != c.key || d.Headers(true).Get("Accept") != c.accept || d.Headers(false).Get("Accept") != plain {
			t.Errorf("%s at %s: %s: %s, %v", c.api, c.url, name, prefix, d.Headers(true))
		}
	}
	if anthropic.Headers(false).Get("anthropic-version") == "" {
		t.Error("no anthropic-version")
	}
}

func TestReadListing(t *testing.T) {
	_, vllm, _ := capture(t, "testdata/vllm-0.10.2/models.resp")
	_, llama, _ := capture(t, "testdata/llama.cpp-9222/models.resp")
	const refused = "{[] false false}"
	for body, want := range map[string]string{
		vllm.body: "{[tiny] false false}", llama.body: "{[tiny] false false}",
		`[{"id":"a"},{"id":"b:1"}]`:                    "{[a b:1] false false}",
		`{"models":[{"name":"a:latest"}]}`:             "{[a:latest] true true}",
		`{"data":[{"id":"a:1","owned_by":"library"}]}`: "{[a:1] true true}",
		`{"data":[{"id":"me/a:1","owned_by":"me"}]}`:   "{[me/a:1] false true}",
		`{"model_id":"a/b","max_total_tokens":2048}`:   "{[a/b] false false}",
		`{"data":null}`: "{[] false true}", `<html>`: refused, ``: refused, `{"data":[{"id":7}]}`: refused,
	} {
		if got, err := ReadListing([]byte(body)); fmt.Sprintf("{%v %t %t}", got.Names, got.Ollama, got.Tagged) != want || (err != nil) != (want == refused) {
			t.Errorf("%.60s: got %v, %v; want %s", body, got, err, want)
		}
	}
}
