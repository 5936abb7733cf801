package loadgen

import (
	"cmp"
	"context"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Options are an Engine's settings that no reload changes.
type Options struct {
	UserAgent string
	Shard     Shard
	// Observer hears of the traffic that Commit starts.
	Observer Observer
	// Dial opens connections, if they are not to be plain TCP.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// Engine sends traffic: steadily, after Commit, or in bounded batches, with Run. Use one or the
// other on an Engine, and end it with Shutdown. Its methods may be called concurrently.
type Engine struct {
	options  Options
	watchdog watchdog
	paused   atomic.Bool
	// ctx ends the requests of steady traffic, and requests counts them.
	ctx      context.Context //nolint:containedctx // The requests outlive the calls that start them.
	cancel   context.CancelFunc
	requests sync.WaitGroup

	mu    sync.Mutex
	plan  *Plan
	sites map[string]*site
	ended bool
}

// New returns an Engine that sends nothing yet.
func New(options Options) *Engine {
	options.Shard.Count = max(1, options.Shard.Count)
	options.UserAgent = cmp.Or(options.UserAgent, "llmload")
	if options.Dial == nil {
		options.Dial = dialTCP
	}
	e := &Engine{options: options, plan: new(Plan), sites: make(map[string]*site)}
	e.ctx, e.cancel = context.WithCancel(context.Background())
	e.watchdog.epoch = time.Now()
	go e.watchdog.run(e.ctx)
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
	for name, site := range e.sites {
		if plan.targets[name] == nil {
			site.keepLanes(nil)
			delete(e.sites, name)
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
		e.site(target).found = slices.Clone(replicas)
		e.reconcile(known)
	}
}

func (e *Engine) site(target string) *site {
	if e.sites[target] == nil {
		e.sites[target] = newSite()
	}
	return e.sites[target]
}

// reconcile gives each of a target's replicas in this shard a lane for each profile.
func (e *Engine) reconcile(target *target) {
	site := e.site(target.Name)
	owned, part, share := []Replica{{}}, e.options.Shard, 1/float64(e.options.Shard.Count)
	if target.Discovered {
		owned = slices.DeleteFunc(slices.Clone(site.found), func(r Replica) bool { return !e.options.Shard.Owns(target.Name, r.Name) })
		part = wholeShard
		if len(owned) > 0 {
			share = float64(len(owned)) / float64(len(site.found))
		}
	} else {
		site.found = nil
	}
	site.budget.configure(target.Budget, share, target.Backoff.heartbeat())
	wanted := make(map[laneKey]bool)
	for _, found := range owned {
		replica := site.replica(target, found)
		for _, route := range target.routes {
			key := laneKey{found.Name, route.profile.Name}
			wanted[key] = true
			if site.lanes[key] == nil {
				site.lanes[key] = e.newLane(e.ctx, site, route, e.options.Observer, &e.requests)
			}
			site.lanes[key].steer(route, replica, part, len(e.plan.routes))
		}
	}
	site.keepLanes(wanted)
	site.forget(target, owned)
}

// ReportPressure takes what a replica says of its queue and KV cache, and reports whether that is
// over a limit of its target's Backoff. While it is, report at least every few seconds.
func (e *Engine) ReportPressure(target, replica string, waiting, kvCacheUsage float64) (over bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	known, site := e.plan.targets[target], e.sites[target]
	if known == nil || known.Backoff == nil || site == nil || site.replicas[replica] == nil {
		return false
	}
	if over = waiting > known.Backoff.MaxWaiting || kvCacheUsage > known.Backoff.MaxKVCacheUsage; over {
		site.replicas[replica].brake.serverIsFull(time.Now())
	}
	return over
}

// SetPaused stops or restarts sending. Requests in flight finish, and planned sends are skipped.
func (e *Engine) SetPaused(paused bool) { e.paused.Store(paused) }

// Paused reports whether sending is paused.
func (e *Engine) Paused() bool { return e.paused.Load() }

// Frozen is the time so far in which the process did not run.
func (e *Engine) Frozen() time.Duration { return time.Duration(e.watchdog.frozen.Load()) }

// Shutdown stops sending, and waits for the requests in flight. When ctx ends, so do they, as
// Incomplete. Recorders stay open, so that their last figures can still be read.
func (e *Engine) Shutdown(ctx context.Context) {
	e.mu.Lock()
	e.ended = true
	for _, site := range e.sites {
		for _, lane := range site.lanes {
			lane.job.schedule.halt()
		}
	}
	targets := e.plan.targets
	e.mu.Unlock()

	defer context.AfterFunc(ctx, e.cancel)()
	e.requests.Wait()
	e.cancel()
	for _, target := range targets {
		target.client.CloseIdleConnections()
	}
}
