//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

const (
	deadModel = "meta-llama/Llama-3.1-8B-Instruct-27"
	slowModel = "meta-llama/Llama-3.1-8B-Instruct-12"
)

// thirtyModels answers for any model. Once it is broken, one of them fails and another is slow.
type thirtyModels struct {
	url    string
	broken atomic.Bool
}

func startThirtyModels(t *testing.T) *thirtyModels {
	models := new(thirtyModels)
	service := httptest.NewServer(models)
	t.Cleanup(service.Close)
	models.url = service.URL
	return models
}

func (m *thirtyModels) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var asked struct{ Model string }
	if json.NewDecoder(r.Body).Decode(&asked) != nil {
		http.NotFound(w, r)
		return
	}
	if m.broken.Load() && asked.Model == deadModel {
		http.Error(w, `{"error":{"message":"the engine is dead"}}`, http.StatusServiceUnavailable)
		return
	}
	if m.broken.Load() && asked.Model == slowModel {
		time.Sleep(600 * time.Millisecond)
	}
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"Hi"}}]}

data: {"choices":[{"delta":{},"finish_reason":"stop"}],"usage":{"prompt_tokens":200,"completion_tokens":1}}

data: [DONE]

`)
}

// target splits a profile's load evenly among the models.
func (m *thirtyModels) target(name string) string {
	var weights []string
	for i := range 30 {
		weights = append(weights, fmt.Sprintf("meta-llama/Llama-3.1-8B-Instruct-%02d: 1", i))
	}
	return fmt.Sprintf("{name: %s, url: %q, server_metrics: {enabled: false}, prices: {prompt: 30}, models: {%s}}",
		name, m.url, strings.Join(weights, ", "))
}

func TestStatusPageNamesADeadModelOnItsFirstScreen(t *testing.T) {
	t.Parallel()
	well, sick := startThirtyModels(t), startThirtyModels(t)
	sick.broken.Store(true)
	daemon := startLLMLoad(t, "--config.file="+writeFile(t, "llmload.yml", fmt.Sprintf(`
targets: [%s, %s, %s]
profiles: [{load: {rate: 30}}]`, well.target("a"), well.target("b"), sick.target("last"))))
	page := startBrowser(t)
	onFirstScreen := fmt.Sprintf(`[...document.querySelectorAll("main span, main code")].some(element =>
		element.textContent.includes(%q) && element.getBoundingClientRect().bottom < innerHeight)`, deadModel)
	for width, height := range map[int]int{1280: 720, 320: 568} {
		page.emulate(width, height, "light")
		for _, query := range []string{"", "?target=last"} {
			page.visit(daemon.url + "/" + query)
			page.await(fmt.Sprintf("location.search == %q && %s", query, healthOnPage("last")), "Some models failing")
			page.await(onFirstScreen, "true")
			page.await(`document.documentElement.scrollWidth`, fmt.Sprint(width))
			page.await(textOnPage(".failure strong")+fmt.Sprintf(".includes(%q)", deadModel), "true")
		}
	}
	const states = `[...document.querySelectorAll('[data-target="last"] .models .health')].map(b => b.textContent)`
	page.await(states, "Failing: 1,Healthy: 29")
	daemon.kill()
	page.await(states, "Unknown,Unknown")
	if len(page.complaints) > 0 {
		t.Errorf("the browser complained: %s", page.complaints)
	}
}
