//go:build e2e && pictures

package e2e

import (
	"fmt"
	"net/http"
	"testing"
	"time"
)

// TestPicturesOfARequest draws one that waited behind a burst of other users' requests.
func TestPicturesOfARequest(t *testing.T) {
	page, simulator := startBrowser(t), startSimulator(t, "--max-batch=4")
	daemon := startLLMLoad(t, "--config.file="+writeFile(t, "llmload.yml", fmt.Sprintf(`
targets: [{name: llama, url: %q}]
profiles: [{name: chat, load: {type: constant, rate: 1}, dataset: {prompt_tokens: 64, output_tokens: 16}}]
slos: [{name: interactive, ttft: 450ms, tpot: 40ms}]`, simulator.url)))
	daemon.awaitMetric(8, "llmload_requests_total")
	simulator.must(http.MethodPut, "/-/fault?kind=busier&factor=20")
	time.Sleep(2 * time.Second)
	simulator.must(http.MethodDelete, "/-/fault")
	daemon.awaitMetric(20, "llmload_requests_total")

	page.emulate(1100, 1010, "light")
	page.visit(daemon.url + "/?target=llama")
	page.says(".kept", "^slowTTFT")
	page.evaluate(`document.querySelector(".kept").click()`)
	page.says("#load", "While it waited")
	page.photograph("request")
}
