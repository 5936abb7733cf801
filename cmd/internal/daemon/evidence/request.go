package evidence

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/internal/secret"
	"github.com/llmload/llmload/loadgen"
)

// Request is one that was kept, as the API gives it. It never changes. Times are in seconds.
type Request struct {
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
	FailedChecks map[string]FailedCheck      `json:"failed_checks,omitempty"`
	PromptTokens int                         `json:"prompt_tokens"`
	OutputTokens int                         `json:"output_tokens"`
	TPOT         float64                     `json:"tpot"`
	Timeline     []Event                     `json:"timeline"`
	Phases       []Phase                     `json:"phases,omitempty"`
	Headers      map[string]string           `json:"headers"`
	// Lost is the time in which llmload itself may not have run.
	Lost float64 `json:"lost,omitempty"`
	// ServerLoad is the reading that best shows its wait, and OtherLoads are from before or after that one.
	ServerLoad *Load   `json:"server_load"`
	OtherLoads []*Load `json:"other_loads,omitempty"`

	// BodiesHidden says that the next three are left out, since they come of the user's own data.
	BodiesHidden bool   `json:"bodies_hidden"`
	Prompt       string `json:"prompt,omitempty"`
	Expected     string `json:"expected,omitempty"`
	Reply        string `json:"reply,omitempty"`
	Curl         string `json:"curl,omitempty"`
	// Needs are what the user must do before Curl runs.
	Needs []string `json:"needs,omitempty"`

	// readsFile says that Curl takes its body from request.json.
	readsFile bool
}

// FailedCheck is a datasets.Explanation.
type FailedCheck struct {
	Why      string `json:"why"`
	Expected string `json:"expected,omitempty"`
	Found    string `json:"found,omitempty"`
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

// describe keeps a long body only if longBodies allows it.
func (s *Store) describe(flow *loadgen.Flow, r *loadgen.Result, e loadgen.Evidence, longBodies *rate.Limiter) *entry {
	kept := &Request{
		RequestID:       r.RequestID,
		TraceID:         r.TraceID,
		ServerRequestID: e.ServerRequestID,
		Target:          flow.Target,
		Replica:         flow.Replica,
		Backend:         r.Backend,
		PrefillWorker:   r.PrefillWorker,
		Profile:         flow.Profile,
		Model:           flow.Model,
		URL:             r.URL,
		Start:           r.Start,
		Outcome:         r.Outcome,
		Status:          r.Status,
		Class:           r.Class,
		Message:         r.Message,
		FinishReason:    r.FinishReason,
		Remarks:         slices.Clone(r.Remarks),
		Checks:          make(map[string]datasets.Verdict),
		FailedChecks:    make(map[string]FailedCheck),
		PromptTokens:    r.PromptTokens,
		OutputTokens:    r.OutputTokens,
		TPOT:            r.TPOT.Seconds(),
		Timeline:        timeline(r),
		Headers:         e.ReplyHeader,
		Lost:            r.Lost.Seconds(),
		BodiesHidden:    e.Withheld,
		Prompt:          e.Prompt,
		Expected:        e.Expected,
		Reply:           e.Reply,
		Curl:            e.Curl(),
		Needs:           e.Needs,
		readsFile:       e.BodyBytes > 0 && e.Body == "",
	}
	if kept.RequestID == "" { // It was never sent.
		kept.RequestID = "unsent-" + strconv.FormatInt(r.Start.UnixNano(), 36)
	}
	for _, phase := range r.Phases {
		kept.Phases = append(kept.Phases, Phase{Name: phase.Name, Seconds: phase.Time.Seconds()})
	}
	for i, verdict := range r.Checks {
		kept.Checks[flow.Checks[i]] = verdict
	}
	for name, explanation := range e.Failed {
		kept.FailedChecks[name] = FailedCheck(explanation)
	}
	scraped := flow.Replica
	if flow.Backend {
		scraped = "" // only the target's own page is read
	}
	kept.ServerLoad, kept.OtherLoads = loadsOf(r, s.loadsOf(flow.Target, scraped))

	var longBody string
	if e.LongBody != nil && e.BodyBytes <= maxLongBody && longBodies.AllowN(time.Now(), e.BodyBytes) {
		longBody = e.LongBody()
	}
	if strings.Contains(e.Body, secret.Hidden) || strings.Contains(longBody, secret.Hidden) {
		kept.Needs = append(slices.Clip(kept.Needs), "Put back each value that shows as "+secret.Hidden+" in the body.")
	}
	// Its JSON is a little more than its texts, and the rest covers the structs, their maps and the slots.
	const overhead = 2 << 10
	encoded, _ := json.Marshal(kept)
	return &entry{Request: kept, longBody: longBody, bytes: len(encoded) + len(encoded)/8 + overhead}
}

// bodyNeeds says where request.json is to come from.
func (e *entry) bodyNeeds() []string {
	quoted := func(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
	fresh := fmt.Sprintf("Or send a fresh one: llmload probe --config.file=FILE --target=%s --profile=%s",
		quoted(e.Target), quoted(e.Profile))
	switch {
	case !e.readsFile:
		return nil
	case e.longBody != "":
		return []string{"Save request.json in the folder where you run it."}
	case e.BodiesHidden:
		return []string{
			"Write the request's JSON body to request.json. It has your own data, so llmload keeps it only when " +
				"started with --web.show-bodies.",
			fresh,
		}
	}
	return []string{"Write the request's JSON body to request.json. llmload had no room for one so long.", fresh}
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
	// The kernel times the body, which may so be earlier than the moment at which the headers were read.
	add("headers", r.Headers, min(r.Headers, cmp.Or(r.TTFT, r.Duration)))
	add("first_token", r.TTFT, r.TTFT)
	add("first_answer_token", r.FirstAnswer-r.TTFT, r.FirstAnswer)
	add("last_token", r.LastOutput, r.LastOutput)
	add("end", r.Duration, r.Duration)
	return events
}
