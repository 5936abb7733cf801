package daemon

import (
	"log/slog"
	"sync"

	"github.com/llmload/llmload/loadgen"
)

// baselineLog logs each change of a profile's hash, since that ends the alerts that compare it with its past.
type baselineLog struct {
	log *slog.Logger

	mu    sync.Mutex
	known map[baselineKey]*baseline
}

type baselineKey struct{ target, profile, model string }

type baseline struct {
	hash  string
	flows int
}

func newBaselineLog(log *slog.Logger) *baselineLog {
	return &baselineLog{log: log, known: make(map[baselineKey]*baseline)}
}

func (b *baselineLog) Open(flow loadgen.Flow) loadgen.Recorder {
	key := baselineKey{target: flow.Target, profile: flow.Profile, model: flow.Model}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.known[key] == nil {
		b.known[key] = &baseline{hash: flow.Hash}
	}
	known := b.known[key]
	if known.hash != flow.Hash {
		b.log.Warn("new baseline: the alerts learn this profile afresh, and take what they find for normal",
			"target", flow.Target, "profile", flow.Profile, "model", flow.Model, "hash", flow.Hash, "was", known.hash)
	}
	known.hash = flow.Hash
	known.flows++
	return baselineRecorder{log: b, key: key}
}

type baselineRecorder struct {
	loadgen.NopRecorder
	log *baselineLog
	key baselineKey
}

func (r baselineRecorder) Close() {
	r.log.mu.Lock()
	defer r.log.mu.Unlock()
	known := r.log.known[r.key]
	known.flows--
	if known.flows == 0 {
		delete(r.log.known, r.key)
	}
}
