package loadgen

import (
	"cmp"
	"context"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/llmload/llmload/loadgen/internal/transport"
)

// Options are an Engine's settings that no reload changes.
type Options struct {
	UserAgent string
	Shard     Shard
	// Observer hears of the traffic that Commit starts.
	Observer Observer
	// Inspect, if not nil, hears of the end of every request, just before its Recorder does.
	Inspect Inspect
	// EvidenceBytes bounds each text in the Evidence, if 8 KiB is too little.
	EvidenceBytes int
	// ShowBodies lets the user's own prompts, and their replies, into the Evidence. Without it, a Result of
	// such a request also lacks the server's free text, which may quote them.
	ShowBodies bool
	// Dial opens connections, if they are not to be plain TCP.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// Inspect may call evidence, which has a cost, but only before it returns. It is called concurrently, and must not block.
type Inspect func(flow Flow, result *Result, evidence func() Evidence)

// Engine sends traffic: steadily, after Commit, or in bounded batches, with Run. The two keep apart
// budgets and limits. End it with Shutdown. Its methods may be called concurrently.
type Engine struct {
	options Options
	pauses  pauses
	steady  run
	cancel  context.CancelFunc

	mu sync.Mutex
	// plan is the committed one, and batchPlan that of the latest Run.
	plan, batchPlan *Plan
	// These are by the target's name.
	steadyTraffic, batchTraffic map[string]*traffic
	ended                       bool
}

// New returns an Engine that sends nothing yet.
func New(options Options) *Engine {
	options.Shard.Count = max(1, options.Shard.Count)
	options.UserAgent = cmp.Or(options.UserAgent, "llmload")
	e := &Engine{options: options, plan: new(Plan), batchPlan: new(Plan), steadyTraffic: make(map[string]*traffic), batchTraffic: make(map[string]*traffic)}
	ctx, cancel := context.WithCancel(context.Background())
	e.cancel, e.steady = cancel, run{
		ctx:           ctx,
		observer:      options.Observer,
		inspect:       options.Inspect,
		evidenceBytes: options.EvidenceBytes,
		showBodies:    options.ShowBodies,
		pauses:        &e.pauses,
		watchdog:      transport.NewWatchdog(ctx),
		endless:       true,
	}
	return e
}

// Commit makes plan the steady traffic. Work that has not changed is left alone, and requests in
// flight finish under the plan that sent them.
func (e *Engine) Commit(plan *Plan) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.ended {
		return
	}
	e.plan = plan
	for name, gone := range e.steadyTraffic {
		if plan.targets[name] == nil {
			gone.keepOnly(nil)
			clear(gone.sources)
			if gone.found = nil; len(gone.senders) == 0 {
				delete(e.steadyTraffic, name)
			}
		}
	}
	for _, target := range plan.targets {
		e.reconcile(target)
	}
}

// SetReplicas replaces the replicas of a discovered target of the committed plan.
func (e *Engine) SetReplicas(target string, replicas []Replica) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if known := e.plan.targets[target]; known != nil && !e.ended {
		e.steadyTraffic[target].found = slices.Clone(replicas)
		e.reconcile(known)
	}
}

func (e *Engine) reconcile(target *target) {
	// A few targets show life at once, and many do not all start together.
	spread := time.Second/2 + time.Duration(len(e.plan.specs))*10*time.Millisecond
	trafficOf(e.steadyTraffic, target.Name).reconcile(target, &e.steady, e.options.Shard, spread)
}

// Frozen is the time so far in which the process did not run, or waited long behind its own work.
func (e *Engine) Frozen() time.Duration { return e.steady.watchdog.Frozen() }

// Shutdown stops sending, and waits for the requests in flight. When ctx ends, so do they, as
// Incomplete. Recorders stay open, so that their last figures can still be read.
func (e *Engine) Shutdown(ctx context.Context) {
	e.mu.Lock()
	e.ended = true
	for _, t := range e.steadyTraffic {
		for _, s := range t.senders {
			s.schedule.halt()
		}
	}
	plans := []*Plan{e.plan, e.batchPlan}
	e.mu.Unlock()

	defer context.AfterFunc(ctx, e.cancel)()
	e.steady.requests.Wait()
	e.cancel()
	for _, plan := range plans {
		for _, target := range plan.targets {
			target.client.Close()
		}
	}
}
