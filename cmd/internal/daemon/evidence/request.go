package evidence

import (
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/internal/catalog"
	"github.com/llmload/llmload/loadgen"
)

// Request is one that was kept, as the API gives it. It never changes. Times are in seconds.
type Request struct {
	Kind            Kind      `json:"kind"`
	RequestID       string    `json:"request_id"`
	TraceID         string    `json:"trace_id"`
	ServerRequestID string    `json:"server_request_id"`
	Target          string    `json:"target"`
	Replica         string    `json:"replica"`
	Backend         string    `json:"backend,omitempty"`
	PrefillWorker   string    `json:"prefill_worker,omitempty"`
	Profile         string    `json:"profile"`
	Model           string    `json:"model"`
	URL             string    `json:"url"`
	Start           time.Time `json:"start"`

	Outcome      loadgen.Outcome             `json:"outcome"`
	Status       int                         `json:"status"`
	Class        loadgen.Class               `json:"class"`
	Message      string                      `json:"message"`
	FinishReason string                      `json:"finish_reason"`
	Remarks      []loadgen.Remark            `json:"remarks,omitempty"`
	Checks       map[string]datasets.Verdict `json:"checks,omitempty"`
	PromptTokens int                         `json:"prompt_tokens"`
	OutputTokens int                         `json:"output_tokens"`
	TPOT         float64                     `json:"tpot"`
	Timeline     []Event                     `json:"timeline"`
	Phases       []Phase                     `json:"phases,omitempty"`
	ServerLoad   *Load                       `json:"server_load"`
	Headers      map[string]string           `json:"headers"`

	// BodiesHidden says that the next three are left out, since they come of the user's own data.
	BodiesHidden bool   `json:"bodies_hidden"`
	Prompt       string `json:"prompt,omitempty"`
	Expected     string `json:"expected,omitempty"`
	Reply        string `json:"reply,omitempty"`
	Curl         string `json:"curl,omitempty"`

	bytes, period int
	score         time.Duration
}

// Event is a step of a request, and when it was over.
type Event struct {
	Name string  `json:"name"`
	At   float64 `json:"at"`
}

// Phase is a part of a request's TTFT, and how long it took.
type Phase struct {
	Name    string  `json:"name"`
	Seconds float64 `json:"seconds"`
}

// Load is a server's last reading before a request's end. A figure that it does not give is absent.
type Load struct {
	At           time.Time `json:"at"`
	Running      *float64  `json:"running,omitempty"`
	Waiting      *float64  `json:"waiting,omitempty"`
	KVCacheUsage *float64  `json:"kv_cache_usage,omitempty"`
}

func (s *Store) describe(kind Kind, flow loadgen.Flow, r *loadgen.Result, e loadgen.Evidence) *Request {
	kept := &Request{
		Kind: kind, RequestID: r.RequestID, TraceID: r.TraceID, ServerRequestID: e.ServerRequestID,
		Target: flow.Target, Replica: flow.Replica, Profile: flow.Profile, Model: flow.Model, URL: r.URL, Start: r.Start,
		Outcome: r.Outcome, Status: r.Status, Class: r.Class, Message: r.Message, FinishReason: r.FinishReason, Remarks: slices.Clone(r.Remarks),
		PromptTokens: r.PromptTokens, OutputTokens: r.OutputTokens, TPOT: r.TPOT.Seconds(), Timeline: timeline(r), Headers: e.ReplyHeader,
		BodiesHidden: e.Withheld, Prompt: e.Prompt, Expected: e.Expected, Reply: e.Reply, Curl: e.Curl(),
	}
	kept.Backend, kept.PrefillWorker = r.Backend, r.PrefillWorker
	for _, phase := range r.Phases {
		kept.Phases = append(kept.Phases, Phase{Name: phase.Name, Seconds: phase.Time.Seconds()})
	}
	if kept.RequestID == "" { // It was never sent.
		kept.RequestID = "unsent-" + strconv.FormatInt(r.Start.UnixNano(), 36)
	}
	if len(r.Checks) > 0 {
		kept.Checks = make(map[string]datasets.Verdict)
	}
	for i, verdict := range r.Checks {
		kept.Checks[flow.Checks[i]] = verdict
	}
	scraped := flow.Replica
	if flow.Backend {
		scraped = "" // only the target's own page is read
	}
	if reading, found := s.loadOf(flow.Target, scraped); found {
		figure := func(metric *catalog.Metric) *float64 {
			if value, given := reading.Values[metric.Name]; given {
				return &value
			}
			return nil
		}
		kept.ServerLoad = &Load{reading.At, figure(catalog.ServerRunning), figure(catalog.ServerWaiting), figure(catalog.ServerKVCacheUsage)}
	}
	// Its JSON is a little more than its texts, and the rest covers the struct, its maps and its slot.
	const overhead = 2 << 10
	encoded, _ := json.Marshal(kept)
	kept.bytes = len(encoded) + len(encoded)/8 + overhead
	return kept
}

func timeline(r *loadgen.Result) []Event {
	events := []Event{}
	add := func(name string, measured, at time.Duration) {
		if measured > 0 {
			events = append(events, Event{name, at.Seconds()})
		}
	}
	add("dns", r.DNS, r.DNS)
	add("connected", r.Connect, r.Connect)
	add("tls", r.TLS, r.Connect+r.TLS)
	add("headers", r.Headers, r.Headers)
	add("first_token", r.TTFT, r.TTFT)
	add("first_answer_token", r.FirstAnswer-r.TTFT, r.FirstAnswer)
	add("last_token", r.LastOutput, r.LastOutput)
	add("end", r.Duration, r.Duration)
	return events
}
