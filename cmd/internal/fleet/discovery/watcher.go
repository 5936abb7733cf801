package discovery

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/prometheus/discovery/targetgroup"
	"github.com/prometheus/prometheus/model/relabel"

	"github.com/llmload/llmload/internal/secret"
)

const (
	// quietPeriod lets a file's writer finish, and a burst of Kubernetes events end.
	quietPeriod = 300 * time.Millisecond
	// longestDelay bounds the wait for such quiet.
	longestDelay = 2 * time.Second
	// patience is how long the first list waits for mechanisms that have not answered.
	patience = 5 * time.Second
)

// Watcher follows the replicas of one target.
type Watcher struct {
	sources []*source
	rules   []*relabel.Config
	log     *slog.Logger
	stop    context.CancelFunc
	running sync.WaitGroup

	errors    atomic.Int64
	lastError *atomic.Pointer[string]
	// clientErrors counts those of the Kubernetes client, which all targets share.
	clientErrors func() int64
}

// New does all that can fail, such as reading certificates, and starts nothing. A watcher that is
// never run needs no Stop.
func New(target string, config Config, log *slog.Logger) (*Watcher, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	w := &Watcher{rules: config.Relabel, stop: func() {}, clientErrors: func() int64 { return 0 }}
	handler := newSparingHandler(log.With("target", target).Handler(), &w.errors)
	w.log, w.lastError = slog.New(handler), handler.last
	if len(config.Kubernetes) > 0 {
		w.clientErrors = adoptClientLog(log)
	}
	for _, asked := range config.HTTP {
		secret.Remember(secret.InClient(&asked.HTTPClientConfig)...)
	}
	err := config.each(func(m mechanism) error {
		source, err := newSource(m.prometheus(), w.log)
		w.sources = append(w.sources, source)
		return err
	})
	if err != nil {
		return nil, err
	}
	return w, nil
}

// Run starts to watch, and returns at once. update gets the whole list, sorted by name, once a real
// answer has come and then whenever the list changes. Its calls never overlap.
func (w *Watcher) Run(update func([]Replica)) {
	ctx, stop := context.WithCancel(context.Background())
	w.stop = stop
	answers := make(chan answer)
	for _, source := range w.sources {
		found := make(chan []*targetgroup.Group)
		// Stop does not wait for this one: a DNS query cannot be cancelled.
		go source.discover(ctx, found)
		w.running.Go(func() { source.forward(ctx, found, answers) })
	}
	w.running.Go(func() { w.follow(ctx, answers, update) })
}

// Errors counts the times since New that a mechanism failed, and left its last list in place.
func (w *Watcher) Errors() int64 { return w.errors.Load() + w.clientErrors() }

// LastError is empty once an answer has come after it.
func (w *Watcher) LastError() string { return *cmp.Or(w.lastError.Load(), new("")) }

// Stop waits for a call of update that is under way, so don't hold a lock that update takes. No call follows.
func (w *Watcher) Stop() {
	w.stop()
	w.running.Wait()
}

func (w *Watcher) follow(ctx context.Context, answers <-chan answer, update func([]Replica)) {
	var (
		current  []Replica
		listed   bool
		due      <-chan time.Time
		deadline time.Time // zero while no answer waits
	)
	impatient := time.After(patience)
	for {
		select {
		case <-ctx.Done():
			return
		case next := <-answers:
			next.from.take(next.groups)
			if len(next.groups) > 0 {
				w.lastError.Store(nil)
			}
			if deadline.IsZero() {
				deadline = time.Now().Add(longestDelay)
			}
			due = time.After(min(quietPeriod, time.Until(deadline)))
			continue
		case <-impatient:
			impatient = nil
			w.logSilence()
		case <-due:
			deadline = time.Time{}
		}
		if silent := w.silent(); !deadline.IsZero() || silent == len(w.sources) || silent > 0 && impatient != nil {
			continue
		}
		if replicas := w.settle(); !listed || !slices.Equal(replicas, current) {
			current, listed = replicas, true
			update(slices.Clone(replicas))
		}
		// No answer would tell that a half-written file has been deleted.
		if slices.ContainsFunc(w.sources, (*source).holding) {
			due = time.After(longestDelay)
		}
	}
}

func (w *Watcher) silent() (count int) {
	for _, source := range w.sources {
		if !source.answered {
			count++
		}
	}
	return count
}

func (w *Watcher) logSilence() {
	for _, source := range w.sources {
		if !source.answered {
			w.log.Warn("Discovery has found nothing yet: it is unreachable, or its file or object does not exist",
				"discovery", source.mechanism)
		}
	}
}

func (w *Watcher) settle() []Replica {
	var groups []*targetgroup.Group
	for _, source := range w.sources {
		source.settle()
		for _, group := range source.settled {
			groups = append(groups, group)
		}
	}
	return replicasOf(groups, w.rules, w.log)
}
