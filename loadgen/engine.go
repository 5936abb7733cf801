package loadgen

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/llmload/llmload/loadgen/internal/transport"
)

// Options are an Engine's settings that no reload changes.
type Options struct {
	UserAgent string
	Shard     Shard
	// Observer hears of the traffic that Commit starts.
	Observer Observer
	// EvidenceBytes bounds each text in the Evidence. It is zero if no observer asks for any, which saves keeping it.
	EvidenceBytes int
	// ShowBodies lets the user's own prompts, and their replies, into the Evidence. Without it, a Result of
	// such a request also lacks the server's free text, which may quote them.
	ShowBodies bool
	// Overdue is told, about once a second, of a steady request to a scraped server that has waited unusually long for
	// its first output. It may be nil, and must not block.
	Overdue func(target, replica string, sent time.Time)
	// Log is told when models leave a list, or are too many. It may be nil.
	Log *slog.Logger
	// Dial opens connections, if they are not to be plain TCP.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// Engine sends traffic: steadily, after Commit, or in bounded batches, with Run. The two keep apart
// budgets and limits. End it with Shutdown. Its methods may be called concurrently.
type Engine struct {
	options Options
	pauses  pauses
	steady  senderGroup
	cancel  context.CancelFunc

	mu sync.Mutex
	// plan is the committed one, and batchPlan that of the latest Run.
	plan, batchPlan *Plan
	// These are by the target's name.
	steadyRosters, batchRosters map[string]*roster
	ended                       bool
}

// New returns an Engine that sends nothing yet.
func New(options Options) *Engine {
	options.Shard.Count = max(1, options.Shard.Count)
	options.UserAgent = cmp.Or(options.UserAgent, "llmload")
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	ctx, cancel := context.WithCancel(context.Background())
	e := &Engine{
		options:       options,
		cancel:        cancel,
		plan:          new(Plan),
		batchPlan:     new(Plan),
		steadyRosters: make(map[string]*roster),
		batchRosters:  make(map[string]*roster),
	}
	e.steady = senderGroup{
		ctx:      ctx,
		observer: options.Observer,
		pauses:   &e.pauses,
		watchdog: transport.NewWatchdog(ctx),
		overdue:  options.Overdue,
		steady:   true,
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
	for name, gone := range e.steadyRosters {
		if plan.targets[name] == nil {
			gone.keepOnly(nil)
			clear(gone.sources)
			gone.found, gone.models.known = nil, nil
			if len(gone.senders) == 0 {
				delete(e.steadyRosters, name)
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
		e.steadyRosters[target].discover(replicas)
		e.reconcile(known)
	}
}

func (e *Engine) reconcile(target *target) {
	// A few targets show life at once, and many do not all start together.
	spread := time.Second/2 + time.Duration(len(e.plan.recipes))*10*time.Millisecond
	r := rosterOf(e.steadyRosters, target.Name)
	if r.listChanged == nil {
		r.listChanged = e.reconcileSoon(target.Name)
	}
	r.reconcile(target, &e.steady, &e.options, spread)
}

// reconcileSoon returns a function that never blocks. The news of many replicas makes one pass over them.
func (e *Engine) reconcileSoon(target string) func() {
	const gathering = 50 * time.Millisecond
	var pending atomic.Bool
	now := func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		pending.Store(false)
		if known := e.plan.targets[target]; known != nil && !e.ended {
			e.reconcile(known)
		}
	}
	return func() {
		if pending.CompareAndSwap(false, true) {
			time.AfterFunc(gathering, now)
		}
	}
}

// Frozen is the time so far in which the process did not run, or waited long behind its own work.
func (e *Engine) Frozen() time.Duration { return e.steady.watchdog.Frozen() }

// Shutdown stops sending, and waits for the requests in flight. When ctx ends, so do they, as
// Incomplete. Recorders stay open, so that their last figures can still be read.
func (e *Engine) Shutdown(ctx context.Context) {
	e.mu.Lock()
	e.ended = true
	for _, t := range e.steadyRosters {
		for _, s := range t.senders {
			s.schedule.halt()
		}
		for _, replica := range t.replicas {
			replica.stopListing()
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
