//go:build e2e && pictures

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
)

// TestPicturesOfTheStatusPage draws the manual's, with one replica slow and one failing.
func TestPicturesOfTheStatusPage(t *testing.T) {
	var replicas []*server
	var groups []string
	for i := range 4 {
		replicas = append(replicas, startSimulator(t, "--model=llama"))
		groups = append(groups, fmt.Sprintf("{targets: [%q], labels: {replica: vllm-%d}}", replicas[i].address, i))
	}
	daemon := startLLMLoad(t, "--config.file="+writeFile(t, "llmload.yml", fmt.Sprintf(`
targets: [{name: production, url: %q, discovery: {file_sd_configs: [{files: [%q]}]}}]
profiles: [{name: chat, load: {rate: 1}, dataset: {prompt_tokens: 200, output_tokens: 32}}]
slos: [{name: interactive, ttft: 450ms, tpot: 40ms}]`,
		replicas[0].url, writeFile(t, "replicas.yml", "["+strings.Join(groups, ", ")+"]"))))
	time.Sleep(60 * time.Second)
	replicas[1].must(http.MethodPut, "/-/fault?kind=slow_decode&factor=5")
	time.Sleep(20 * time.Second)
	replicas[2].must(http.MethodPut, "/-/fault?kind=server_error")
	page := startBrowser(t)
	page.emulate(1200, 740, "light")
	time.Sleep(25 * time.Second)
	page.visit(daemon.url)
	page.shows("production", ".finding", "vllm-1 is slow")
	page.photograph("status-page")
}
