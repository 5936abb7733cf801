package daemon

import (
	"log/slog"
	"sync"
	"time"

	"github.com/llmload/llmload/loadgen"
)

const (
	// reminderInterval is the least time between two lines about one class of failure at one target.
	reminderInterval = 5 * time.Minute
	// recoveryTime is how long a target must go without a failure before it is said to have recovered.
	recoveryTime = 30 * time.Second
)

// failureLog logs why a target fails: at once, and then sparingly.
type failureLog struct {
	log *slog.Logger

	mu      sync.Mutex
	targets map[string]*targetFailures
}

type targetFailures struct {
	flows   int
	last    time.Time
	logged  bool
	byClass map[loadgen.Class]*classFailures
}

type classFailures struct {
	loggedAt time.Time
	unlogged int
}

func newFailureLog(log *slog.Logger) *failureLog {
	return &failureLog{log: log, targets: make(map[string]*targetFailures)}
}

func (f *failureLog) Open(flow loadgen.Flow) loadgen.Recorder {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.targets[flow.Target] == nil {
		f.targets[flow.Target] = &targetFailures{byClass: make(map[loadgen.Class]*classFailures)}
	}
	f.targets[flow.Target].flows++
	return &failureRecorder{failures: f, target: flow.Target, profile: flow.Profile, replica: flow.Replica}
}

// note counts a result, and returns how many failures a line about it would stand for, if one is due.
func (f *failureLog) note(target string, result *loadgen.Result, now time.Time) (failures int, due bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	t := f.targets[target]
	if result.Outcome == loadgen.Success {
		due = t.logged && now.Sub(t.last) >= recoveryTime
		t.logged = t.logged && !due
		return 0, due
	}
	if t.byClass[result.Class] == nil {
		t.byClass[result.Class] = new(classFailures)
	}
	class := t.byClass[result.Class]
	t.last = now
	class.unlogged++
	if t.logged && now.Sub(class.loggedAt) < reminderInterval {
		return 0, false
	}
	failures = class.unlogged
	t.logged, class.loggedAt, class.unlogged = true, now, 0
	return failures, true
}

type failureRecorder struct {
	loadgen.NopRecorder
	failures                 *failureLog
	target, profile, replica string
}

func (r *failureRecorder) Done(result *loadgen.Result) {
	failures, due := r.failures.note(r.target, result, time.Now())
	if !due {
		return
	}
	log := r.failures.log.With("target", r.target)
	if result.Outcome == loadgen.Success {
		log.Info("requests succeed again")
		return
	}
	if log = log.With("profile", r.profile); r.replica != "" {
		log = log.With("replica", r.replica)
	}
	log = log.With("url", result.URL, "err", result.Message, "request_id", result.RequestID, "since_last_line", failures)
	if result.Outcome == loadgen.Incomplete {
		log.Warn("llmload could not finish a request")
	} else {
		log.Warn("request failed", "class", string(result.Class))
	}
}

func (r *failureRecorder) Close() {
	r.failures.mu.Lock()
	defer r.failures.mu.Unlock()
	t := r.failures.targets[r.target]
	if t.flows--; t.flows == 0 {
		delete(r.failures.targets, r.target)
	}
}
