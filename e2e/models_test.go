//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
)

// shortChats is the rest of a config.
const shortChats = `
profiles: [{name: chat, load: {type: constant, rate: 2}, dataset: {prompt_tokens: 32, output_tokens: 4}}]`

func startOnCatalogue(t *testing.T, at *server, more string) *server {
	return startLLMLoad(t, "--config.file="+writeFile(t, "llmload.yml", alone(at, "models: all, "+more)+shortChats))
}

func (s *server) awaitSuccesses(models ...string) {
	s.t.Helper()
	for _, model := range models {
		s.awaitMetric(3, "llmload_requests_total", "model="+model, "outcome=success")
	}
}

func TestLiteLLMsModelsComeGoAndDie(t *testing.T) {
	t.Parallel()
	sound := startSimulator(t, "--model=steady", "--model=retired", "--model=added")
	doomed := startSimulator(t, "--model=dies")
	embedder := startLlamaCpp(t, "--embeddings", "--pooling", "mean", "--ubatch-size", "2048")
	deployment := func(name string, at *server, info string) string {
		return fmt.Sprintf("\n  - {model_name: %s, model_info: {%s}, "+
			`litellm_params: {model: openai/%[1]s, api_base: "%[3]s/v1", api_key: none}}`, name, info, at.url)
	}
	lasting := deployment("steady", sound, "") + deployment("dies", doomed, "") +
		deployment("vectors", embedder, "mode: embedding") + deployment("painter", sound, "mode: image_generation")
	gateway := startLiteLLMWith(t, lasting+deployment("retired", sound, ""), noRetries)
	daemon := startOnCatalogue(t, gateway, "api_key: "+liteLLMKey)
	daemon.awaitSuccesses("steady", "dies", "vectors", "retired")
	scraped := daemon.awaitMetric(1, "llmload_blind", "model=painter", "reason=other_kind")
	if failed := scraped.sum("llmload_errors_total"); failed > 0 {
		t.Fatalf("%v requests failed before any fault", failed)
	}

	// With no database, LiteLLM takes new models only at its start.
	daemon.must(http.MethodPost, "/-/pause")
	gateway.kill()
	startLiteLLMAt(t, gateway.address, lasting+deployment("added", sound, ""), noRetries)
	daemon.must(http.MethodPost, "/-/resume")
	daemon.awaitSuccesses("added")
	eventually(t, "the series of the retired model to go", func() error {
		if daemon.scrape().sum("llmload_requests_total", "model=retired") > 0 {
			return errors.New("they are still there")
		}
		return nil
	})

	rules := startOnCall(t, 30, []string{"--threshold.schedule-delay=900ms"}, daemon)
	rules.await(`ALERTS{alertname="LLMLoadWentBlind", alertstate="firing", model="retired"}`)
	before := daemon.scrape()
	doomed.kill()
	rules.await(`ALERTS{alertstate="firing", severity="critical", model="dies"}`)
	others := rules.alertsSoFar(`severity="critical", alertstate="firing", model!="dies", target!=""`)
	if len(others) > 0 {
		t.Errorf("also paged for %v", others)
	}
	after := daemon.scrape()
	for _, family := range []string{"llmload_errors_total", "llmload_requests_skipped_total"} {
		if grown := after.sum(family, "model=steady") - before.sum(family, "model=steady"); grown > 0 {
			t.Errorf("%s of a sound model grew by %v", family, grown)
		}
	}

	page := startBrowser(t)
	page.visit(daemon.url)
	page.await(healthOnPage("gateway"), "Some models failing")
	page.shows("gateway", ".lead", "^dies is failing: server_error")
	page.shows("gateway", ".models", "Healthy: .*steady")
	page.shows("gateway", ".finding", "no longer lists retired")
	page.shows("gateway", ".finding", "none of the profiles: painter")
	page.await(textOnPage("#failures")+`.includes("gateway · dies · ")`, "true")
}

func TestOllamasModelsAreProbedWhileLoaded(t *testing.T) {
	t.Parallel()
	ollama := startOllama(t)
	tiny := writeTinyModel(t)
	ollama.create("first", tiny)
	// Ollama would serve two names for the same weights from one copy.
	ollama.create("second", quantized(t, tiny, "Q8_0"))
	daemon := startOnCatalogue(t, ollama.server, "")
	daemon.awaitMetric(2, "llmload_blind", "what=model", "reason=not_loaded")
	daemon.awaitLog("none of the models is loaded")

	for _, turn := range []struct{ used, other string }{{"first", "second"}, {"second", "first"}} {
		// A request that is on its way when a user's evicts its model would bring that back.
		daemon.settle()
		mustRun(t, llmload, "probe", "--url="+ollama.url, "--model="+turn.used)
		time.Sleep(time.Second)
		daemon.must(http.MethodPost, "/-/resume")
		daemon.awaitSuccesses(turn.used + ":latest")
		daemon.awaitMetric(1, "llmload_blind", "model="+turn.other+":latest", "reason=not_loaded")
		if loaded := ollama.must(http.MethodGet, "/api/ps"); strings.Contains(loaded, turn.other) {
			t.Errorf("while users ask for %s, Ollama has %s", turn.used, loaded)
		}
	}
	if failed := daemon.scrape().sum("llmload_errors_total"); failed > 0 {
		t.Errorf("%v requests failed", failed)
	}
}

func TestSMGIsSentToOnlyInCompany(t *testing.T) {
	t.Parallel()
	gateway := startSMG(t, "round_robin", startBackends(t, 1))
	daemon := startOnCatalogue(t, gateway.server,
		fmt.Sprintf("scale_to_zero: true, server_metrics: {url: %q}", gateway.metricsURL))
	sent := func() float64 { return daemon.scrape().sum("llmload_requests_total") }
	daemon.awaitMetric(10, "llmload_requests_skipped_total", "reason=asleep")
	if sent() > 0 {
		t.Fatalf("sent %v requests to an idle gateway", sent())
	}

	users := startLLMLoad(t, "--config.file="+writeFile(t, "users.yml", alone(gateway.server, "")+shortChats))
	daemon.awaitSuccesses("tiny")
	users.kill()
	time.Sleep(22 * time.Second)
	before := sent()
	if time.Sleep(10 * time.Second); sent() > before {
		t.Errorf("sent %v requests long after the users had left", sent()-before)
	}
}
