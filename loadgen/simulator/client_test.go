package simulator

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/llmload/llmload/internal/testkit"
)

type rig struct {
	*Server
	t      *testing.T
	client *http.Client
}

// roundConfig has no jitter, and figures that are easy to add up.
func roundConfig() Config {
	config := DefaultConfig()
	config.Prefill, config.PrefillPerToken = 100*time.Millisecond, time.Millisecond
	config.Decode, config.DecodePerRequest = 10*time.Millisecond, 0
	config.Jitter = 0
	return config
}

func newRig(t *testing.T, config Config) *rig {
	server, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	transport := &http.Transport{DialContext: testkit.Serve(t, server)}
	t.Cleanup(transport.CloseIdleConnections)
	return &rig{server, t, &http.Client{Transport: transport, Timeout: time.Hour}}
}

func (r *rig) setFault(fault Fault) {
	if err := r.SetFault(fault); err != nil {
		r.t.Fatal(err)
	}
}

// seen is a reply as a client saw it.
type seen struct {
	status             int
	header             http.Header
	text, finishReason string
	errorMessage       string
	outputs            int
	first, last        time.Duration
	done               bool
	readError          error
	usage              struct {
		Prompt  int `json:"prompt_tokens"`
		Output  int `json:"completion_tokens"`
		Details struct {
			Cached int `json:"cached_tokens"`
		} `json:"prompt_tokens_details"`
	}
}

func (r *rig) post(path, body string) (got seen) {
	start := time.Now()
	response, err := r.client.Post("http://simulator"+path, "application/json", strings.NewReader(body))
	if err != nil {
		got.readError = err
		return got
	}
	defer response.Body.Close()
	got.status, got.header = response.StatusCode, response.Header
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() {
		switch data := strings.TrimPrefix(lines.Text(), "data: "); data {
		case "":
		case "[DONE]":
			got.done = true
		default:
			got.readError = got.take(data, time.Since(start))
		}
	}
	if lines.Err() != nil {
		got.readError = lines.Err()
	}
	return got
}

func (s *seen) take(data string, at time.Duration) error {
	var event struct {
		Error   struct{ Message string }
		Usage   json.RawMessage
		Choices []struct {
			Text           string
			Delta, Message struct{ Content string }
			FinishReason   string `json:"finish_reason"`
		}
	}
	if err := json.Unmarshal([]byte(data), &event); err != nil {
		return err
	}
	s.errorMessage += event.Error.Message
	for _, choice := range event.Choices {
		s.finishReason += choice.FinishReason
		if text := choice.Text + choice.Delta.Content + choice.Message.Content; text != "" {
			if s.outputs++; s.outputs == 1 {
				s.first = at
			}
			s.text, s.last = s.text+text, at
		}
	}
	if event.Usage == nil {
		return nil
	}
	return json.Unmarshal(event.Usage, &s.usage)
}

// complete streams a completion of a prompt.
func (r *rig) complete(prompt string, maxTokens int) seen {
	quoted, _ := json.Marshal(prompt)
	const body = `{"prompt":%s,"max_tokens":%d,"stream":true,"stream_options":{"include_usage":true}}`
	return r.post("/v1/completions", fmt.Sprintf(body, quoted, maxTokens))
}

// inBackground starts a completion, and yields it when it has ended.
func (r *rig) inBackground(prompt string, maxTokens int) <-chan seen {
	result := make(chan seen, 1)
	go func() { result <- r.complete(prompt, maxTokens) }()
	return result
}

func (r *rig) call(method, target string) (status int, body string) {
	recorder := httptest.NewRecorder()
	r.ServeHTTP(recorder, httptest.NewRequest(method, target, nil))
	text, _ := io.ReadAll(recorder.Body)
	return recorder.Code, string(text)
}

// metric returns the sum of a family's values; for a histogram, of its observations.
func (r *rig) metric(name string) (sum float64) {
	_, text := r.call(http.MethodGet, "/metrics")
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text))
	if err != nil || families[name] == nil {
		r.t.Fatalf("no metric %s (%v) in:\n%s", name, err, text)
	}
	for _, series := range families[name].GetMetric() {
		sum += series.GetGauge().GetValue() + series.GetCounter().GetValue() + series.GetHistogram().GetSampleSum()
	}
	return sum
}

// promptOf returns a prompt of the given number of tokens that starts with a word of its own.
func promptOf(firstWord string, tokens int) string {
	return firstWord + strings.Repeat(" word", tokens-1)
}
