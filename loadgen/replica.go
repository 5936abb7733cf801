package loadgen

import (
	"cmp"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/llmload/llmload/loadgen/internal/gateway"

	"github.com/llmload/llmload/loadgen/internal/admit"
	"github.com/llmload/llmload/loadgen/internal/transport"
	"github.com/llmload/llmload/loadgen/internal/wire"
)

// replica is what is known of one server. It outlasts reloads, and a short absence from discovery.
type replica struct {
	name, rank   string
	inBatch      bool
	endpoints    wire.Endpoints
	brake        admit.Brake
	reuse        transport.Reuse
	server       serverState
	lastIdentity atomic.Pointer[cleanedIdentity]
	// backends are those that it has named, if it is a gateway. isDynamo says that it has looked like one.
	backends gateway.Backends
	isDynamo atomic.Bool
	// Engine.mu guards these. left is zero while it is listed.
	arrived, left   time.Time
	lister          *lister
	sleepsAsGateway bool

	catalogue catalogue
	// sleep is nil unless its fleet scales to zero.
	sleep atomic.Pointer[admit.Sleep]

	listing transport.Shared[string]
	mu      sync.Mutex
	// listed is the model to ask for if the config names none. It outlasts outages, and is looked up again
	// after expires.
	listed      string
	expires     time.Time
	findings    map[findingsKey]*findings
	servedNames map[namesKey]*gateway.Names
}

func newReplica(name string, endpoints wire.Endpoints, listChanged func()) *replica {
	now := time.Now()
	return &replica{
		name:        name,
		endpoints:   endpoints,
		server:      serverState{heard: make(chan struct{}), due: now.Add(firstReadingWait)},
		arrived:     now,
		catalogue:   catalogue{onChange: listChanged, doubted: make(chan struct{}, 1)},
		findings:    make(map[findingsKey]*findings),
		servedNames: make(map[namesKey]*gateway.Names),
	}
}

// identity is who a reply says it is from.
type identity struct{ model, fingerprint string }

type cleanedIdentity struct{ given, shown identity }

// cleanIdentity cleans the server's words for itself only when they change.
func (r *replica) cleanIdentity(given identity, clean func(string) string) identity {
	if given == (identity{}) {
		return given
	}
	last := r.lastIdentity.Load()
	if last == nil || last.given != given {
		last = &cleanedIdentity{given: given, shown: identity{clean(given.model), clean(given.fingerprint)}}
		r.lastIdentity.Store(last)
	}
	return last.shown
}

// heed waits as long as a refusal asks, and looks the model up again after a 404.
func (r *replica) heed(got *exchange, model string) {
	if got.status() >= http.StatusBadRequest {
		r.brake.Honour(model, got.response.Header, time.Now())
	}
	if got.status() == http.StatusNotFound {
		r.doubtModel()
	}
}

func (r *replica) knownModel() (model string, fresh bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return cmp.Or(r.endpoints.Deployment, r.listed), r.endpoints.Deployment != "" || time.Now().Before(r.expires)
}

func (r *replica) doubtModel() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.expires = time.Time{}
}

func (r *replica) keepModel(chosen chosenModel) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if chosen.name != r.listed {
		r.catalogue.changed()
	}
	if chosen.onDynamo {
		r.isDynamo.Store(true)
	}
	r.listed, r.expires = chosen.name, time.Now().Add(chosen.lasts)
}
