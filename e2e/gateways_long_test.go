//go:build e2e && gateways

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// long outlasts the wait of every alert that could follow from a fault.
const long = 25 * time.Minute

// TestGatewaysInLongDrills leaves each fault in place, so that a slower alert has time to tell of it again.
func TestGatewaysInLongDrills(t *testing.T) {
	for name, run := range map[string]func(*testing.T, time.Duration){
		"slow backend behind smg":         slowBackendBehindSMG,
		"slow backend behind smg alone":   slowBackendBehindSMGAlone,
		"slow backend behind LiteLLM":     slowBackendBehindLiteLLM,
		"LiteLLM falls back":              liteLLMFallsBack,
		"LiteLLM retries":                 liteLLMRetries,
		"smg dies":                        smgDies,
		"backends of smg die":             backendsOfSMGDie,
		"vllm-router dies":                vllmRouterDies,
		"queue behind vllm-router":        queueBehindVLLMRouter,
		"smg loses the cache":             smgLosesTheCache,
		"slow decode worker":              slowDecodeWorker,
		"last prefill worker dies":        lastPrefillWorkerDies,
		"one of two prefill workers dies": oneOfTwoPrefillWorkersDies,
	} {
		t.Run(name, func(t *testing.T) { run(t, long) })
	}
}

// With no direct target, only the replies can name the backend.
func slowBackendBehindSMGAlone(t *testing.T, lasts time.Duration) {
	backends := startBackends(t, 3)
	router := startSMG(t, "round_robin", backends)
	d := startDrill(t, quick, alone(router.server, "")+chatAt(9))

	backends[1].slow(slowBy)
	d.wantOne(slowReplica(backends[1].address, lasts))
}

func slowBackendBehindLiteLLM(t *testing.T, lasts time.Duration) {
	backends := startBackends(t, 3)
	// It picks at random, so each backend needs more than its share to be sure of enough requests.
	d := startDrill(t, quick, alone(startLiteLLMOver(t, backends), liteLLMKeys)+chatAt(9))

	backends[1].slow(slowBy)
	d.wantOne(slowReplica(backends[1].name, lasts))
}

func liteLLMRetries(t *testing.T, _ time.Duration) {
	backends := startBackends(t, 2)
	gateway := startLiteLLMOver(t, backends, "router_settings: {num_retries: 2}")
	daemon := startCanaryOn(t, gateway, liteLLMKeys)
	before := daemon.awaitMetric(10, "llmload_requests_total", "outcome=success")
	if retried := before.sum("llmload_remarks_total", "reason=retried"); retried > 0 {
		t.Errorf("%v requests to healthy backends have the remark retried", retried)
	}

	backends[0].kill()
	after := daemon.awaitMetric(1, "llmload_remarks_total", "reason=retried")
	if after.sum("llmload_remarks_total", "reason=retried", "replica="+backends[1].name) > 0 {
		t.Error("a retry is counted against the backend that saved it")
	}
	if after.sum("llmload_remarks_total", "reason=fallback") > 0 {
		t.Error("a retry was taken for a fallback")
	}
}

func smgDies(t *testing.T, lasts time.Duration) {
	backends := startBackends(t, 2)
	router := startSMG(t, "cache_aware", backends)
	d := startDrill(t, quick, paired(t, router.server, "", backends)+chatAt(4))

	router.kill()
	d.wantOne(outageAt("gateway", lasts))
}

// The router's page shows the queue every third time, and the canary must not give way to that.
func queueBehindVLLMRouter(t *testing.T, lasts time.Duration) {
	backends := startBackends(t, 3)
	router := startVLLMRouter(t, "round_robin", backends)
	crowded := backends[0].engine
	startLLMLoad(t, "--config.file="+writeFile(t, "users.yml", alone(crowded, "")+`
profiles: [{load: {concurrency: 14}, dataset: {prompt_tokens: 32, output_tokens: 64}}]`))
	crowded.awaitMetric(9, "llamacpp:requests_deferred")

	d := startDrill(t, quick, alone(router.server, readsMetrics)+chatAt(4))
	d.wantQuietFor(lasts)
	d.wantNothingFromTheRoutersPage()
}

func smgLosesTheCache(t *testing.T, lasts time.Duration) {
	backends := startBackends(t, 3, "--model", writeModelOfWords(t))
	router := startSMG(t, "cache_aware", backends)
	// At this rate, misses of the default length would swamp a CPU.
	d := startDrill(t, quick, alone(router.server, "")+`
profiles: [{name: agent, load: {type: constant, rate: 2}, dataset: {type: session, prompt_tokens: 1500}}]`)
	scraped := d.daemon.awaitMetric(5, "llmload_checks_total", "check=prefix_cache", "result=pass")
	if failed := scraped.sum("llmload_checks_total", "check=prefix_cache", "result=fail"); failed > 0 {
		t.Errorf("%v turns missed the cache under cache_aware", failed)
	}

	// A real change of policy is a rolling one, with no outage.
	d.daemon.settle()
	router.restart("round_robin")
	d.daemon.must(http.MethodPost, "/-/resume")
	d.wantOne(incident{
		alert:  "LLMLoadChecksFailing",
		labels: map[string]string{"check": "prefix_cache"},
		words:  []string{"The prefix cache of gateway is lost"},
		lasts:  lasts,
	})
}

// writeModelOfWords is the tiny model with the trained one's words. Were a token a character, the first session
// would be five times as long as llmload means it to be, and overrun both the context and the budget.
func writeModelOfWords(t *testing.T) string {
	tokenizer, err := os.ReadFile(filepath.Join(trainedModel(t), "tokenizer.json"))
	if err != nil {
		t.Fatal(err)
	}
	var words []string
	for _, found := range regexp.MustCompile(`"Ġ([a-z]+)":`).FindAllSubmatch(tokenizer, -1) {
		words = append(words, string(found[1]))
	}
	return writeTinyModel(t, words...)
}

func slowDecodeWorker(t *testing.T, lasts time.Duration) {
	if !isolate(t) {
		return
	}
	frontend := startDynamo(t, "kv", dynamoPrefill, dynamoDecode, dynamoDecode)
	d := startDrill(t, quick, alone(frontend.server, "")+chatAt(9))

	slow := frontend.workers[2]
	slow.slow(500 * time.Millisecond)
	d.wantOne(slowReplica(slow.id, lasts))
}

// Dynamo fails requests for the seconds that it takes to notice. The rules run slowly enough for those to be few.
func oneOfTwoPrefillWorkersDies(t *testing.T, lasts time.Duration) {
	if !isolate(t) {
		return
	}
	frontend := startDynamo(t, "kv", dynamoPrefill, dynamoPrefill, dynamoDecode)
	config := alone(frontend.server, "") + chatAt(1)
	d := startDrill(t, 10, config)
	dead, alive := frontend.workers[0], frontend.workers[1]
	if !strings.Contains(keptNaming(d.daemon, dead, alive), dead.id) {
		dead, alive = alive, dead
	}

	dead.kill()
	d.wantQuietFor(lasts)
	scraped := d.daemon.scrape()
	t.Logf("%v of %v requests failed", scraped.sum("llmload_errors_total"), scraped.sum("llmload_requests_total"))
	// A daemon keeps few successes, and for long, so only a new one shows who is named now.
	fresh := startLLMLoad(t, "--config.file="+writeFile(t, "llmload.yml", config))
	if kept := keptNaming(fresh, alive); strings.Contains(kept, dead.id) {
		t.Errorf("the dead worker is still named:\n%s", kept)
	}
}

// keptNaming returns the kept requests, once they name any of the workers.
func keptNaming(daemon *server, workers ...*dynamoWorker) (kept string) {
	daemon.t.Helper()
	eventually(daemon.t, "a kept request to name its prefill worker", func() error {
		kept = daemon.must(http.MethodGet, "/api/v1/requests")
		if !slices.ContainsFunc(workers, func(w *dynamoWorker) bool { return strings.Contains(kept, w.id) }) {
			return fmt.Errorf("they are %s", kept)
		}
		return nil
	})
	return kept
}
