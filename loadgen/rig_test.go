package loadgen

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/llmload/llmload/loadgen/config"

	"go.uber.org/goleak"

	"github.com/llmload/llmload/internal/testkit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	ms     = time.Millisecond
	role   = `data: {"choices":[{"delta":{"role":"assistant","content":""}}]}` + "\n\n"
	token  = `data: {"choices":[{"delta":{"content":" a"}}]}` + "\n\n"
	think  = `data: {"choices":[{"delta":{"reasoning":" hm"}}]}` + "\n\n"
	finish = `data: {"choices":[{"delta":{},"finish_reason":"length"}]}` + "\n\n"
	done   = "data: [DONE]\n\n"
)

func usage(prompt, output int) string {
	return fmt.Sprintf(`data: {"choices":[],"usage":{"prompt_tokens":%d,"completion_tokens":%d}}`+"\n\n", prompt, output)
}

type cut struct{}

// script plays its steps: a status, text to send, a time to wait, or a cut.
func script(steps ...any) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		for _, step := range steps {
			switch step := step.(type) {
			case int:
				w.WriteHeader(step)
			case string:
				_, _ = io.WriteString(w, step)
				_ = http.NewResponseController(w).Flush()
			case time.Duration:
				select {
				case <-time.After(step):
				case <-r.Context().Done():
					return
				}
			case cut:
				panic(http.ErrAbortHandler)
			}
		}
	}
}

func healthy(wait time.Duration) http.HandlerFunc {
	return script(role, wait, token, 10*ms, token, finish, usage(50, 50), done)
}

// arrival is a POST as the server saw it.
type arrival struct {
	at        time.Duration
	host      string
	Model     string
	Messages  []struct{}
	MaxTokens int `json:"max_tokens"`
}

// ledger is an observer that keeps everything, and holds the engine to the Recorder's contract.
type ledger struct {
	t             *testing.T
	mu            sync.Mutex
	flows         []*entry
	keepsEvidence bool
}

type entry struct {
	Flow
	ledger              *ledger
	skipped             map[SkipReason]int
	sent, ended, firsts int
	gaps                []time.Duration
	results             []Result
	evidence            []Evidence
	retired, closed     bool
}

func (l *ledger) Open(flow Flow) Recorder {
	l.mu.Lock()
	defer l.mu.Unlock()
	e := &entry{Flow: flow, ledger: l, skipped: map[SkipReason]int{}}
	l.flows = append(l.flows, e)
	return e
}

func (e *entry) note(change func()) {
	e.ledger.mu.Lock()
	defer e.ledger.mu.Unlock()
	if e.closed {
		e.ledger.t.Errorf("flow %s/%s was used after Close", e.Target, e.Profile)
	}
	change()
}

func (e *entry) Skipped(reason SkipReason, n int) { e.note(func() { e.skipped[reason] += n }) }
func (e *entry) Sent(time.Duration)               { e.note(func() { e.sent++ }) }
func (e *entry) Ended()                           { e.note(func() { e.ended++ }) }
func (e *entry) Retire()                          { e.note(func() { e.retired = true }) }

func (e *entry) Output(output Output) {
	e.note(func() {
		if output.First {
			e.firsts++
		} else {
			e.gaps = append(e.gaps, output.Gap)
		}
	})
}

func (e *entry) Done(r *Result, evidence func() Evidence) {
	e.note(func() {
		e.results = append(e.results, *r)
		if e.ledger.keepsEvidence {
			e.evidence = append(e.evidence, evidence())
		}
	})
}

func (e *entry) Close() {
	e.note(func() {
		e.closed = true
		// A backend's flow has some of its gateway's results, and may close after it.
		named := slices.ContainsFunc(e.ledger.flows, func(other *entry) bool { return other.Backend })
		if !e.retired || e.sent != len(e.results) && !named || e.sent != e.ended {
			e.ledger.t.Errorf("closed with retired=%t, %d sent, %d done and %d ended",
				e.retired, e.sent, len(e.results), e.ended)
		}
	})
}

// opened returns the flows as they stand, since timers go on changing them.
func (l *ledger) opened() []entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	flows := make([]entry, len(l.flows))
	for i, e := range l.flows {
		flows[i] = *e
	}
	return flows
}

// total adds up the flows that match, or all.
func (l *ledger) total(matches ...func(Flow) bool) entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	sum := entry{skipped: map[SkipReason]int{}, closed: true}
	for _, e := range l.flows {
		if len(matches) > 0 && !matches[0](e.Flow) {
			continue
		}
		sum.sent, sum.firsts, sum.closed = sum.sent+e.sent, sum.firsts+e.firsts, sum.closed && e.closed
		sum.results, sum.gaps = append(sum.results, e.results...), append(sum.gaps, e.gaps...)
		sum.evidence = append(sum.evidence, e.evidence...)
		for reason, n := range e.skipped {
			sum.skipped[reason] += n
		}
	}
	return sum
}

func (e entry) count(outcome Outcome) int {
	return len(slices.DeleteFunc(slices.Clone(e.results), func(r Result) bool { return r.Outcome != outcome }))
}

func (e entry) planned() int {
	planned := e.sent
	for _, n := range e.skipped {
		planned += n
	}
	return planned
}

// rig is an engine and a server in memory. Make it inside a synctest bubble.
type rig struct {
	*Engine
	*ledger
	t       *testing.T
	wanted  config.Config
	started time.Time

	mu       sync.Mutex
	handler  http.HandlerFunc
	arrivals []arrival
}

func oneTarget(url string) config.Config {
	wanted := config.Config{Targets: make([]config.Target, 1), Profiles: make([]config.Profile, 1)}
	target, profile := &wanted.Targets[0], &wanted.Profiles[0]
	target.SetDefaults()
	target.Name, target.URL, target.Model = "t", url, "m"
	profile.SetDefaults()
	profile.Load = config.Load{Type: config.LoadConstant, Rate: 10}
	profile.Dataset.PromptTokens.Mean, profile.Dataset.OutputTokens.Mean = 50, 50
	return wanted
}

func newRig(t *testing.T, handler http.HandlerFunc, shard ...Shard) *rig {
	r := &rig{ledger: &ledger{t: t}, t: t, wanted: oneTarget("http://server"), started: time.Now(), handler: handler}
	r.Engine = New(Options{Observer: r.ledger, Dial: testkit.Serve(t, r), Shard: append(shard, Shard{})[0]})
	t.Cleanup(func() {
		ctx, cancel := context.WithCancel(context.Background())
		cancel()
		r.Shutdown(ctx)
	})
	return r
}

// bodyOf leaves the body to be read again.
func bodyOf(request *http.Request) string {
	body, _ := io.ReadAll(request.Body)
	request.Body = io.NopCloser(bytes.NewReader(body))
	return string(body)
}

func (r *rig) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	seen := arrival{at: time.Since(r.started), host: request.Host}
	_ = json.Unmarshal([]byte(bodyOf(request)), &seen)
	r.mu.Lock()
	if request.Method == http.MethodPost {
		r.arrivals = append(r.arrivals, seen)
	}
	handler := r.handler
	r.mu.Unlock()
	handler(w, request)
}

func (r *rig) answer(handler http.HandlerFunc) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.handler = handler
}

func (r *rig) target() *config.Target   { return &r.wanted.Targets[0] }
func (r *rig) profile() *config.Profile { return &r.wanted.Profiles[0] }

func (r *rig) commit() {
	r.t.Helper()
	plan, err := r.Prepare(r.t.Context(), r.wanted)
	if err != nil {
		r.t.Fatal(err)
	}
	r.Commit(plan)
}

// watch lets time pass, and returns what arrived meanwhile.
func (r *rig) watch(d time.Duration) []arrival {
	from := time.Since(r.started)
	time.Sleep(d)
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.arrivals), func(a arrival) bool { return a.at < from })
}

func runBatch(t *testing.T, engine *Engine, wanted config.Config, batch Batch) entry {
	t.Helper()
	plan, err := engine.Prepare(t.Context(), wanted)
	if err != nil {
		t.Fatal(err)
	}
	seen := &ledger{t: t, keepsEvidence: engine.options.EvidenceBytes > 0}
	batch.Target, batch.Profile, batch.Observer = "t", "default", seen
	if err := engine.Run(t.Context(), plan, batch); err != nil {
		t.Fatal(err)
	}
	return seen.total()
}

var oneRequest = Batch{Load: config.Load{Concurrency: 1}, Requests: 1}

func (r *rig) once() Result { return runBatch(r.t, r.Engine, r.wanted, oneRequest).results[0] }

const shownBytes = 8 << 10

func (r *rig) onceWithEvidence() (Result, Evidence) {
	r.options.EvidenceBytes = shownBytes
	seen := runBatch(r.t, r.Engine, r.wanted, oneRequest)
	return seen.results[0], seen.evidence[0]
}

func near[T int | float64 | time.Duration](t *testing.T, what string, got, want, slack T) {
	t.Helper()
	if got < want-slack || got > want+slack {
		t.Errorf("%s: got %v, want %v ± %v", what, got, want, slack)
	}
}

func verdictOf(slo config.SLO, result *Result) (met, judged bool) {
	judgement := result.Against(slo)
	return judgement.Met, judgement.Judged
}
