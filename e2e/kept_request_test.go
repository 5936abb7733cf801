//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"
)

func TestAKeptRequestShowsItsBackendAndPhases(t *testing.T) {
	t.Parallel()
	const backend = `<img id=injected src=x>`
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(20 * time.Millisecond)
		w.Header().Set("Content-Type", "text/event-stream")
		w.Header().Set("X-Litellm-Model-Id", backend)
		w.Header().Set("X-Litellm-Attempted-Fallbacks", "1")
		fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"hi"},"finish_reason":"stop"}],`+
			`"metrics":{"queue_time_ms":3,"time_to_first_token_ms":4}}`+"\n\ndata: [DONE]\n\n")
	}))
	t.Cleanup(gateway.Close)
	daemon := startLLMLoad(t, "--url="+gateway.URL, "--model=m", "--rate=5")
	page := startBrowser(t)
	page.visit(daemon.url)
	page.await(textOnPage(".health"), "A spare is answering")
	page.visit(daemon.url + "/status/request?kind=rerouted")
	for _, want := range []string{"Backend" + backend, "fallback", "queue3 ms", "prefill4 ms"} {
		page.await(fmt.Sprintf("%s.includes(%q)", textOnPage("#request"), want), "true")
	}
	page.await(`!document.getElementById("injected")`, "true")
}
