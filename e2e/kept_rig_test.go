//go:build e2e

package e2e

import (
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"
)

// stage is a server with a part for each target, which is the first step of its path.
type stage struct {
	mu sync.Mutex
	// counts are by part.
	counts map[string]int
}

const stageKey = "sk-stage-0123456789"

func (s *stage) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	part := strings.Split(r.URL.Path, "/")[1]
	body, _ := io.ReadAll(r.Body)
	refuse := func(status int, message string) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"error":{"message":%q}}`, message)
	}
	switch {
	case r.TLS != nil && r.Header.Get("Authorization") != "Bearer "+stageKey:
		refuse(http.StatusUnauthorized, "no key")
	case part == "listing":
		refuse(http.StatusServiceUnavailable, "cannot "+r.Method+" "+r.URL.Path)
	case r.Method == http.MethodGet:
		http.NotFound(w, r)
	case part == "refusing", part == "long" && len(body) > 64<<10:
		refuse(http.StatusInternalServerError, fmt.Sprintf("died of %x", sha256.Sum224(body)))
	default:
		s.answer(w, part)
	}
}

// answer repeats its odd requests, since llmload times none during which a busy machine has frozen it.
func (s *stage) answer(w http.ResponseWriter, part string) {
	s.mu.Lock()
	s.counts[part]++
	request := fmt.Sprint(part, " ", s.counts[part]%12)
	s.mu.Unlock()
	ttft, tpot := 30*time.Millisecond, 10*time.Millisecond
	switch request {
	case "odd 1":
		ttft = 2 * time.Second
	case "odd 4":
		ttft, tpot = 3*time.Second, 500*time.Millisecond
	case "odd 6":
		ttft = 8 * time.Second
	case "decode 3":
		tpot = 500 * time.Millisecond
	}
	w.Header().Set("Content-Type", "text/event-stream")
	time.Sleep(ttft)
	for _, word := range []string{"It", " is", " in", " Rome", "."} {
		fmt.Fprintf(w, `data: {"choices":[{"delta":{"content":%q}}]}`+"\n\n", word)
		_ = http.NewResponseController(w).Flush()
		time.Sleep(tpot)
	}
	fmt.Fprint(w, `data: {"choices":[{"delta":{},"finish_reason":"stop"}],`+
		`"usage":{"prompt_tokens":20,"completion_tokens":5}}`+"\n\ndata: [DONE]\n\n")
}

// keptRig is one daemon with a target for each kind of fault, and one browser.
type keptRig struct {
	*stage
	daemon, queue, model *server
	page                 *browser
}

func startKeptRig(t *testing.T) *keptRig {
	r := &keptRig{
		stage: &stage{counts: map[string]int{}},
		queue: startSimulator(t, "--max-batch=1"),
		model: startSimulator(t),
		page:  startBrowser(t),
	}
	plain, private := httptest.NewServer(r.stage), httptest.NewTLSServer(r.stage)
	t.Cleanup(plain.Close)
	t.Cleanup(private.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: private.Certificate().Raw})
	var replicas []string
	for i := range 30 {
		replica := httptest.NewServer(r.stage)
		t.Cleanup(replica.Close)
		group := fmt.Sprintf("{targets: [%q], labels: {replica: pod-%d}}", replica.Listener.Addr(), i)
		replicas = append(replicas, group)
	}
	r.daemon = startLLMLoad(t, "--config.file="+writeFile(t, "llmload.yml", strings.NewReplacer(
		"PLAIN", plain.URL, "PRIVATE", private.URL, "QUEUE", r.queue.url, "MODEL", r.model.url, "KEY", stageKey,
		"AUTHORITY", writeFile(t, "ca.pem", string(authority)),
		"REPLICAS", writeFile(t, "replicas.yml", "["+strings.Join(replicas, ", ")+"]"),
		"ROWS", writeFile(t, "rows.jsonl", `{"prompt": "Jane `+privateMark+` is in arrears."}`),
	).Replace(`
targets:
  - {name: odd, url: PLAIN/odd/v1, model: m}
  - {name: decode, url: PLAIN/decode/v1, model: m}
  - {name: wrong, url: PLAIN/wrong/v1, model: m}
  - {name: busy, url: PLAIN/refusing/v1, model: m}
  - {name: long, url: PLAIN/long/v1, model: m}
  - {name: own, url: PLAIN/refusing/v1, model: m}
  - {name: listing, url: PLAIN/listing/v1}
  - name: tls
    url: PRIVATE/refusing/v1
    model: m
    api_key: KEY
    http: {tls_config: {ca_file: AUTHORITY, server_name: example.com}}
  - {name: fleet, url: PLAIN/fleet/v1, model: m, discovery: {file_sd_configs: [{files: [REPLICAS]}]}}
  - {name: queue, url: QUEUE}
  - {name: model, url: MODEL}
profiles:
  - {name: serial, targets: [odd, decode], load: {concurrency: 1}}
  - {name: first, targets: [busy], load: {type: constant, rate: 4}}
  - {name: second, targets: [busy], load: {type: constant, rate: 20}}
  - {name: short, targets: [listing, tls, queue], load: {type: constant, rate: 2}, dataset: {output_tokens: 4}}
  - {name: long, targets: [long], load: {type: constant, rate: 1}, dataset: {prompt_tokens: 16000}}
  - {name: own, targets: [own], load: {type: constant, rate: 1}, dataset: {path: ROWS}}
  - {name: identity, targets: [model], load: {concurrency: 2}, dataset: {type: fingerprint, output_tokens: 2}}
  - {name: a, targets: [fleet], load: {type: constant, rate: 0.25}}
  - {name: b, targets: [fleet], load: {type: constant, rate: 0.25}}
  - {name: c, targets: [fleet], load: {type: constant, rate: 0.25}}
  - name: checked
    targets: [wrong]
    load: {type: constant, rate: 1}
    checks:
      - {method: contains, expected: Paris}
      - {method: regex, pattern: '^\d+$'}
      - {method: json, schema: {required: [city]}}
      - {method: degenerate}
`)))
	return r
}

// pause leaves what is kept of the targets as it is.
func (r *keptRig) pause(targets ...string) {
	r.daemon.must(http.MethodPost, "/-/pause?target="+strings.Join(targets, "&target="))
}

// open shows a target's list, at a width.
func (r *keptRig) open(target string, width int) {
	r.page.emulate(width, 800, "light")
	r.page.visit(r.daemon.url + "/?target=" + target)
	r.page.await(`location.search == "?target=`+target+`" && document.querySelector(".kept") != null`, "true")
}

// openLatest shows the latest request of a kind.
func (r *keptRig) openLatest(target, kind string) {
	query := "?target=" + target + "&kind=" + kind
	eventually(r.page.t, "a request that is "+kind, func() error {
		if list := r.daemon.must(http.MethodGet, "/api/v1/requests"+query); strings.Contains(list, `"total":0`) {
			return io.EOF
		}
		return nil
	})
	r.page.visit(r.daemon.url + "/status/request" + query)
	r.page.await(textOnPage("#request h1"), target)
}

// says waits until the text of an element matches a pattern of JavaScript's.
func (b *browser) says(selector, pattern string) {
	b.t.Helper()
	b.await(fmt.Sprintf("new RegExp(%q).test(%s)", pattern, textOnPage(selector)), "true")
}

// fits fails if the page is wider than its window.
func (b *browser) fits() {
	b.t.Helper()
	b.await(`document.documentElement.scrollWidth <= innerWidth`, "true")
}
