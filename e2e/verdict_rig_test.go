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

// ward is a server whose replies depend on the first step of the path, the replica and the model.
// Its faults are far past verdictConfig's limits, so that a busy machine can't blur them.
type ward struct {
	// second is the address of the replica large-2.
	second      string
	sick, cured atomic.Bool
	fifths      atomic.Int64
}

func (s *ward) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var asked struct {
		Model  string
		Stream bool
	}
	if json.NewDecoder(r.Body).Decode(&asked) != nil {
		http.NotFound(w, r)
		return
	}
	fault, onSecond := "", r.Host == s.second
	if s.sick.Load() {
		fault = strings.Split(r.URL.Path, "/")[1]
	}
	var ttft, tpot time.Duration
	switch {
	case fault == "hung":
		<-r.Context().Done()
	case fault == "refused":
		http.Error(w, `{"error":{"message":"no such key"}}`, http.StatusUnauthorized)
		return
	case fault == "dead", fault == "replica" && onSecond, fault == "models" && asked.Model == "qwen",
		fault == "corner" && asked.Model == "qwen" && onSecond, fault == "mended" && !s.cured.Load():
		http.Error(w, `{"error":{"message":"the engine is dead"}}`, http.StatusInternalServerError)
		return
	case fault == "prefill", fault == "whole", fault == "fifth" && s.fifths.Add(1)%5 == 0:
		ttft = 3 * time.Second
	case fault == "decode" && onSecond:
		tpot = 700 * time.Millisecond
	case fault == "spare":
		w.Header().Set("X-Litellm-Attempted-Fallbacks", "1")
	case strings.HasPrefix(r.URL.Path, "/gateway"):
		w.Header().Set("X-Litellm-Model-Id", fmt.Sprint("pod-", time.Now().UnixMicro()%2))
	}
	time.Sleep(ttft)
	const usage = `"usage":{"prompt_tokens":20,"completion_tokens":4}`
	if !asked.Stream {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"choices":[{"message":{"content":"It is so."},"finish_reason":"length"}],`+usage+`}`)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, word := range []string{"It", " is", " so", "."} {
		fmt.Fprintf(w, `data: {"choices":[{"delta":{"content":%q}}]}`+"\n\n", word)
		_ = http.NewResponseController(w).Flush()
		time.Sleep(max(tpot, 15*time.Millisecond))
	}
	fmt.Fprint(w, `data: {"choices":[{"delta":{},"finish_reason":"length"}],`+usage+"}\n\ndata: [DONE]\n\n")
}

const verdictConfig = `
targets:
  - {name: well, url: WARD/well/v1, model: m, backoff: {max_waiting: 8}, baseline: first}
  - {name: fifth, url: WARD/fifth/v1, model: m}
  - {name: hung, url: WARD/hung/v1, model: m}
  - {name: refused, url: WARD/refused/v1, model: m}
  - {name: prefill, url: WARD/prefill/v1, model: m}
  - {name: mended, url: WARD/mended/v1, model: m}
  - {name: whole, url: WARD/whole/v1, model: m}
  - {name: spare, url: WARD/spare/v1, model: m}
  - {name: gateway, url: WARD/gateway/v1, model: m}
  - {name: front, url: WARD/dead/v1, model: m, backends: well}
  - {name: sleeper, url: WARD/well/v1, model: m, scale_to_zero: true, discovery: {file_sd_configs: [{files: [NOBODY]}]}}
  - {name: decode, url: WARD/decode/v1, model: m, discovery: &two {file_sd_configs: [{files: [REPLICAS]}]}}
  - {name: replica, url: WARD/replica/v1, model: m, discovery: *two}
  - {name: zoo, url: WARD/models/v1, models: {llama: 1, qwen: 1}, discovery: *two}
  - {name: corner, url: WARD/corner/v1, models: {llama: 1, qwen: 1}, discovery: *two}
profiles:
  - name: chat
    targets: [well, fifth, hung, refused, prefill, mended, spare, gateway, front, sleeper, decode, replica, zoo, corner]
    load: &load {type: constant, rate: 2, max_in_flight: 500}
    dataset: &short {prompt_tokens: 20, output_tokens: 4}
    request: {first_token_timeout: 9m, timeout: 10m}
    slos: [interactive]
  - {name: unlimited, targets: [well], load: *load, dataset: *short, slos: []}
  - {name: whole, targets: [whole], load: *load, dataset: *short, request: {stream: false}, slos: [complete]}
slos:
  - {name: interactive, ttft: 2s, tpot: 400ms}
  - {name: complete, e2e: 2s}
`

// verdictRig is one daemon with a target for each kind of fault, and one browser.
type verdictRig struct {
	*ward
	*browser
	daemon           *server
	config, settings string
}

func startVerdictRig(t *testing.T) *verdictRig {
	r := &verdictRig{ward: new(ward), browser: startBrowser(t)}
	first, second := httptest.NewServer(r.ward), httptest.NewUnstartedServer(r.ward)
	r.second = second.Listener.Addr().String()
	second.Start()
	t.Cleanup(first.Close)
	t.Cleanup(second.Close)
	replicas := fmt.Sprintf("[{targets: [%q], labels: {replica: large-1}}, {targets: [%q], labels: {replica: large-2}}]",
		first.Listener.Addr(), r.second)
	r.settings = strings.NewReplacer(
		"WARD", first.URL,
		"REPLICAS", writeFile(t, "replicas.yml", replicas),
		"NOBODY", writeFile(t, "nobody.yml", "[]"),
	).Replace(verdictConfig)
	r.config = writeFile(t, "llmload.yml", r.settings)
	r.daemon = startLLMLoad(t, "--config.file="+r.config)
	return r
}

// shows waits until what can be seen of a part of a target's card matches a pattern of JavaScript's.
func (b *browser) shows(target, part, pattern string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`[...document.querySelectorAll('[data-target=%q] %s')].some(part =>
		new RegExp(%q).test(part.innerText.replace(/\s+/g, " ")))`, target, part, pattern), "true")
}

// coloured is an expression for how many elements under a selector are painted in any of the tones.
func coloured(selector string, tones ...string) string {
	return fmt.Sprintf(`(paints => [...document.querySelectorAll("%s *")]
		.filter(element => paints.includes(getComputedStyle(element).color)).length
	)(%q.split(" ").map(tone => {
		const sample = document.body.appendChild(Object.assign(document.createElement("i"), { className: tone }));
		const { color } = getComputedStyle(sample);
		sample.remove();
		return color;
	}))`, selector, strings.Join(tones, " "))
}

func inSight(selector string) string {
	return fmt.Sprintf(`(box => box.height > 0 && box.top >= 0 && box.bottom <= innerHeight)(
		document.querySelector(%q).getBoundingClientRect())`, selector)
}
