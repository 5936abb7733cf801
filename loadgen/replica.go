package loadgen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/llmload/llmload/loadgen/internal/admit"
	"github.com/llmload/llmload/loadgen/internal/pace"
	"github.com/llmload/llmload/loadgen/internal/transport"
	"github.com/llmload/llmload/loadgen/internal/wire"
)

const (
	listingTimeout  = 10 * time.Second
	maxListingBytes = 8 << 20
	// loadedTime is how long Ollama or a router is believed to have a model in memory.
	loadedTime = time.Second
)

// replica is what is known of one server. It outlasts reloads, and a short absence from discovery.
type replica struct {
	name, rank string
	endpoints  wire.Endpoints
	brake      admit.Brake
	reuse      transport.Reuse
	server     serverState
	// served is who its last reply said it was from, and the same made fit to show.
	served atomic.Pointer[[2][2]string]
	// Engine.mu guards these. left is zero while it is listed.
	arrived, left time.Time

	listing transport.Shared[string]
	mu      sync.Mutex
	// listed is the model to ask for if the config names none. It outlasts outages, and is looked up again after expires.
	listed   string
	expires  time.Time
	findings map[findingsKey]*findings
}

func newReplica(name string, endpoints wire.Endpoints) *replica {
	now := time.Now()
	return &replica{
		name:      name,
		endpoints: endpoints,
		server:    serverState{heard: make(chan struct{}), due: now.Add(firstReadingWait)},
		arrived:   now,
		findings:  make(map[findingsKey]*findings),
	}
}

func (r *replica) urlFor(s *spec) *url.URL {
	if s.flow.Streamed {
		return r.endpoints.Request
	}
	return r.endpoints.Unary
}

// pin has a data-parallel server give the request to the replica's rank.
func (r *replica) pin(header http.Header) http.Header {
	if r.rank != "" {
		header.Set("X-Data-Parallel-Rank", r.rank)
	}
	return header
}

// identity cleans the server's words for itself only when they change.
func (r *replica) identity(model, fingerprint string, clean func(string) string) (_, _ string) {
	last := r.served.Load()
	if last == nil || last[0] != [2]string{model, fingerprint} {
		last = &[2][2]string{{model, fingerprint}, {clean(model), clean(fingerprint)}}
		r.served.Store(last)
	}
	return last[1][0], last[1][1]
}

func (r *replica) keyFor(t *target) transport.Key { return t.key(r.endpoints.Request) }

func (r *replica) noteRefusal(refusal *http.Response) {
	if refusal.StatusCode >= http.StatusBadRequest {
		r.brake.Honour(refusal.Header, time.Now())
	}
	if refusal.StatusCode == http.StatusNotFound {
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

// model returns the server's first model, or the one in use while that is listed. Ollama and llama.cpp's
// router list all that they have on disk, and would evict a model to load another, so there it takes a loaded one.
func (r *replica) model(ctx context.Context, until time.Time, list func(*url.URL) (wire.Listing, error)) (string, error) {
	current, fresh := r.knownModel()
	if fresh {
		return current, nil
	}
	return r.listing.Get(ctx, until, func() (string, error) {
		listed, err := list(r.endpoints.Models)
		if err != nil {
			return "", err
		}
		names, lasts := listed.Names, pace.Never
		if listed.Router {
			if names, lasts = listed.Loaded, loadedTime; len(names) == 0 {
				return "", errors.New("this router has no model loaded, and loading one could evict another; set model")
			}
		} else if len(names) > 0 && (listed.Ollama || listed.Tagged) {
			if loaded, _ := list(r.endpoints.Loaded); listed.Ollama || loaded.Ollama {
				if names, lasts = harmless(names, loaded.Names, current), loadedTime; len(names) == 0 {
					return "", errors.New("there are several models on this Ollama and none is loaded, and loading one could evict another; set model")
				}
			}
		}
		if len(names) == 0 || names[0] == "" || !fitsLabel(names[0]) {
			return "", &transport.Failure{Kind: transport.Malformed, Message: "listing the models: the server lists none whose name is one short line"}
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.listed, r.expires = names[max(0, slices.Index(names, current))], time.Now().Add(lasts)
		return r.listed, nil
	})
}

// harmless returns the models that Ollama can serve without evicting one, as long as current is preferred.
func harmless(listed, loaded []string, current string) []string {
	switch {
	case len(loaded) > 0:
		return loaded
	case len(listed) == 1 || slices.Contains(listed, current):
		return listed
	}
	return nil
}

// listingError is the Result of a listing that failed.
type listingError struct{ Result }

func (l *listingError) Error() string { return l.Message }

// list asks for a list of models, in a request that no recorder hears of.
func (r request) list(ctx context.Context, from *url.URL, credentials http.Header) (listed wire.Listing, _ error) {
	header, limits := r.spec.headerWith(credentials), r.spec.profile.Request
	header.Del("Content-Type")
	header.Set("Accept", "application/json")
	r.PromptTokens, r.CachedTokens = -1, -1
	if r.send(ctx, from, header, nil, transport.Limits{Whole: min(listingTimeout, limits.Timeout, limits.FirstTokenTimeout)}) {
		body, err := io.ReadAll(io.LimitReader(r.call.Response.Body, maxListingBytes+1))
		if err != nil {
			cut := cmp.Or(r.call.Interruption(), &transport.Failure{Kind: transport.Kind(ClassTruncated), Message: err.Error()})
			r.fail(Class(cut.Kind), cut.Message)
		} else if len(body) > maxListingBytes {
			r.fail(ClassTooLarge, fmt.Sprintf("the list is over %d MiB", maxListingBytes>>20))
		} else if listed, err = wire.ReadListing(body); err != nil {
			r.fail(ClassMalformed, err.Error())
		}
	}
	r.stopClock()
	if r.call.Close(r.Outcome == ""); r.Outcome == "" {
		return listed, nil
	}
	r.Message = "listing the models: " + r.Message
	return listed, &listingError{r.Result}
}
