//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
)

func TestATrainedModelDirectlyAndThroughGateways(t *testing.T) {
	ollama := startOllama(t)
	llama := startLlamaCpp(t, "--model", ollama.create("smol", trainedModel(t)), "--alias", "smol")
	gateway := startLiteLLM(t, llama, "smol", noRetries)
	target := func(name string, at *server, more string) string {
		return fmt.Sprintf("{name: %s, url: %q, %s}", name, at.url, more)
	}
	daemon, scraped := watch(t,
		target("llama", llama, ""), target("ollama", ollama.server, "api: ollama"), target("litellm", gateway, "api_key: "+liteLLMKey),
		target("streaming", startNginx(t, ollama.server, "off"), ""), target("buffering", startNginx(t, ollama.server, "on"), ""))

	for _, name := range []string{"llama", "ollama", "litellm", "streaming", "buffering"} {
		requests, buffered := scraped.sum("llmload_requests_total", "target="+name), scraped.sum("llmload_remarks_total", "target="+name, "reason=buffered")
		if (2*buffered > requests) != (name == "buffering") {
			t.Errorf("%s: %v of %v streams are said to be buffered", name, buffered, requests)
		}
		if counted := scraped.sum("llmload_token_counts_total", "target="+name, "source=server"); counted != requests {
			t.Errorf("%s: the server's count was read in %v of %v replies", name, counted, requests)
		}
	}
	if said := regexp.MustCompile(`(?m)^.*proxy_buffering off.*target=buffering`).FindAllString(daemon.log(), -1); len(said) != 1 {
		t.Errorf("the log tells of the buffering %d times", len(said))
	}

	// A wrong key is the canary's trouble, and a dead engine the server's, whatever the gateway makes of each.
	if said := runProgram(t, llmload, "probe", "--url="+gateway.url, "--model=smol", "--api-key=sk-wrong").stdout; !strings.Contains(said, "class auth") {
		t.Errorf("with a wrong key:\n%s", said)
	}
	llama.kill()
	if said := runProgram(t, llmload, "probe", "--url="+gateway.url, "--api-key="+liteLLMKey).stdout; !strings.Contains(said, "class server_error") {
		t.Errorf("with a dead engine:\n%s", said)
	}
}

func TestOllamaKeepsTheModelThatIsInUse(t *testing.T) {
	ollama := startOllama(t)
	ollama.create("in-use", trainedModel(t))
	ollama.create("just-pulled", writeTinyModel(t))
	for _, api := range []string{"chat", "ollama"} {
		if said := runProgram(t, llmload, "probe", "--url="+ollama.url, "--api="+api).stdout; !strings.Contains(said, "set model") {
			t.Errorf("%s, with none loaded:\n%s", api, said)
		}
	}
	mustRun(t, llmload, "probe", "--url="+ollama.url, "--model=in-use")
	for _, api := range []string{"chat", "ollama"} {
		said := mustRun(t, llmload, "probe", "--url="+ollama.url, "--api="+api)
		if loaded := ollama.must(http.MethodGet, "/api/ps"); !strings.Contains(said, "in-use") || strings.Contains(loaded, "just-pulled") {
			t.Errorf("%s: Ollama has %s after:\n%s", api, loaded, said)
		}
	}
}
