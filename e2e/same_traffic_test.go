//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// heard is what a server got of one run.
type heard struct {
	mu       sync.Mutex
	arrivals []time.Time
	bodies   []map[string]any
}

func (h *heard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var body map[string]any
	if json.NewDecoder(r.Body).Decode(&body) != nil {
		http.NotFound(w, r)
		return
	}
	h.mu.Lock()
	h.arrivals, h.bodies = append(h.arrivals, time.Now()), append(h.bodies, body)
	h.mu.Unlock()
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = io.WriteString(w, `data: {"choices":[{"text":"a","delta":{"content":"a"},"finish_reason":"stop"}]}`+"\n\ndata: [DONE]\n\n")
}

// spread is the deviation of the gaps over their mean: 1 for random arrivals, and 0 for even ones.
func (h *heard) spread() float64 {
	var sum, squares float64
	for i, at := range h.arrivals[1:] {
		gap := at.Sub(h.arrivals[i]).Seconds()
		sum, squares = sum+gap, squares+gap*gap
	}
	return math.Sqrt(squares*float64(len(h.arrivals)-1)/(sum*sum) - 1)
}

// values lists the different values of a key of the body.
func (h *heard) values(key string) []string {
	var all []string
	for _, body := range h.bodies {
		all = append(all, fmt.Sprint(body[key]))
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}

func (h *heard) mean(of func(body map[string]any) float64) (mean float64) {
	for _, body := range h.bodies {
		mean += of(body) / float64(len(h.bodies))
	}
	return mean
}

func TestInferencePerfAndLLMLoadSendTheSameTraffic(t *testing.T) {
	var talks []string
	for i := range 4 {
		talks = append(talks, fmt.Sprintf(`{"conversations":[{"from":"human","value":"Question %d?"},{"from":"gpt","value":%q},{"from":"human","value":"More."},{"from":"gpt","value":"No."}]}`,
			i, strings.TrimSpace(strings.Repeat("the ", 40+10*i))))
	}
	sharegpt := fmt.Sprintf("data: {type: shareGPT, path: %q}", writeFile(t, "talks.json", "["+strings.Join(talks, ",")+"]"))
	const load = "load: {type: constant, num_workers: 1, stages: [{rate: 40, duration: 3}]}\n"
	for name, test := range map[string]struct {
		traffic string
		// differ are the keys whose values may not be the same.
		differ []string
	}{
		"a chat":       {load + "api: {type: chat, streaming: true, response_format: {type: json_object}}\n" + sharegpt, nil},
		"a completion": {load + "api: {type: completion, streaming: true}\n" + sharegpt, []string{"max_tokens"}},
		"drawn lengths": {load + `api: {type: completion, streaming: true}
data: {type: synthetic, input_distribution: {min: 100, max: 300, mean: 200, std_dev: 20}, output_distribution: {type: uniform, min: 50, max: 70}}`, []string{"max_tokens", "prompt"}},
	} {
		t.Run(name, func(t *testing.T) {
			var theirs, ours heard
			for into, command := range map[*heard]func(words []string){
				&theirs: func(words []string) { runPeer(t, words) },
				&ours:   func(words []string) { mustRun(t, llmload, "bench", "--config.file="+words[2]) },
			} {
				server := httptest.NewServer(into)
				command(inferencePerf(t, server.URL, t.TempDir(), test.traffic))
				server.Close()
			}
			if len(ours.bodies) != len(theirs.bodies) || min(ours.spread(), theirs.spread()) < 0.6 {
				t.Fatalf("llmload sent %d with a spread of %.2f, and inference-perf %d with %.2f", len(ours.bodies), ours.spread(), len(theirs.bodies), theirs.spread())
			}
			for _, key := range slices.Concat(slices.Collect(maps.Keys(ours.bodies[0])), slices.Collect(maps.Keys(theirs.bodies[0]))) {
				if !slices.Contains(test.differ, key) && !slices.Equal(ours.values(key), theirs.values(key)) {
					t.Errorf("%s: llmload sent %.300q, and inference-perf %.300q", key, ours.values(key), theirs.values(key))
				}
			}
			// The server gives no counts here, so words stand for tokens.
			for what, of := range map[string]func(map[string]any) float64{
				"cap":   func(body map[string]any) float64 { return body["max_tokens"].(float64) },
				"words": func(body map[string]any) float64 { return float64(len(strings.Fields(fmt.Sprint(body["prompt"])))) },
			} {
				if ratio := ours.mean(of) / theirs.mean(of); math.Abs(ratio-1) > map[string]float64{"cap": 0.1, "words": 0.5}[what] {
					t.Errorf("%s: %.1f against %.1f", what, ours.mean(of), theirs.mean(of))
				}
			}
		})
	}
}
