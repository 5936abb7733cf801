package loadgen

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/llmload/llmload/loadgen/config"
	"github.com/llmload/llmload/loadgen/internal/admit"
	"github.com/llmload/llmload/loadgen/internal/transport"
	"github.com/llmload/llmload/loadgen/internal/wire"
)

// maxListed bounds the names that are kept of one list, of which model_regex may let through only a few.
const maxListed = 10_000

// catalogue is what one server last listed. A listing that fails leaves it as it was.
type catalogue struct {
	// onChange must not block. It is nil in a batch.
	onChange func()
	// doubted asks for a listing before its time.
	doubted chan struct{}
	// answering says that the server accepted the latest request.
	answering atomic.Bool
	fetching  transport.Shared[struct{}]
	// brake holds back only the listings, so that a limit on them stops no probe.
	brake admit.Brake

	mu sync.Mutex
	// offers are in the order in which they first came, so that a newcomer takes no other's place under a limit.
	// The slice is replaced and never changed.
	offers []offer
	// onDemand says that the server loads a model when it is asked for, and may evict another to do so.
	listed, onDemand bool
	triedAt          time.Time
	err              error
}

// offer is one model on a list.
type offer struct {
	wire.Model
	state *listedModel
	// unloaded says that asking for it could evict another.
	unloaded bool
}

// listedModel is what requests have shown of a model, for as long as it is listed.
type listedModel struct {
	name    string
	arrived time.Time
	// brake keeps one model's Retry-After from holding back the others.
	brake  admit.Brake
	served atomic.Bool
	// found is its wire.Kind, if that has been found by asking. It outweighs what the list says.
	found     atomic.Int64
	enquiring transport.Shared[struct{}]
	// enquired is the time of the latest enquiry, which alone uses it.
	enquired time.Time
}

func (o offer) kind() wire.Kind { return cmp.Or(wire.Kind(o.state.found.Load()), o.Kind) }

// arrival is when its warm-up began.
func (o offer) arrival(on *replica) time.Time {
	if o.state != nil && o.state.arrived.After(on.arrived) {
		return o.state.arrived
	}
	return on.arrived
}

// current is false until a listing has succeeded.
func (c *catalogue) current() (offers []offer, listed bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.offers, c.listed
}

func (c *catalogue) loadsOnDemand() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.onDemand
}

// canServe reports whether the model is still listed, and safe to ask for.
func (c *catalogue) canServe(model *listedModel) bool {
	offers, _ := c.current()
	return slices.ContainsFunc(offers, func(o offer) bool { return o.state == model && !o.unloaded })
}

// changed passes on a new list, or news about a model.
func (c *catalogue) changed() {
	if c.onChange != nil {
		c.onChange()
	}
}

func (c *catalogue) doubt() {
	select {
	case c.doubted <- struct{}{}:
	default:
	}
}

// take makes a listing the current one. safe has the models that may be asked for, if the server loads on demand.
func (c *catalogue) take(listing wire.Listing, onDemand bool, safe []string) {
	fresh := make(map[string]wire.Model)
	for _, model := range listing.Models {
		// A name with a star is LiteLLM's pattern for a provider's models, and not one itself.
		usable := model.Name != "" && config.FitsLabel(model.Name) && !strings.Contains(model.Name, "*")
		if usable && !model.Crashed && len(fresh) < maxListed {
			fresh[model.Name] = model
		}
	}
	var offers []offer
	add := func(state *listedModel) {
		if model, listed := fresh[state.name]; listed {
			unloaded := onDemand && !slices.Contains(safe, state.name)
			offers = append(offers, offer{Model: model, state: state, unloaded: unloaded})
			delete(fresh, state.name)
		}
	}
	c.mu.Lock()
	for _, known := range c.offers {
		add(known.state)
	}
	for _, name := range listing.Names {
		add(&listedModel{name: name, arrived: time.Now()})
	}
	changed := !c.listed || !slices.Equal(offers, c.offers)
	c.offers, c.listed, c.onDemand = offers, true, onDemand
	c.mu.Unlock()
	if changed {
		c.changed()
	}
}

// latest returns the outcome of the latest listing, and whether that still stands.
func (c *catalogue) latest(now time.Time) (stands bool, _ error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return now.Sub(c.triedAt) < loadedTime || c.brake.Waiting("", now), c.err
}

// relist lists the models, unless that has just been done. It waits for another's listing only until leaveBy.
func relist(
	ctx context.Context, via route, credentials http.Header, leaveBy time.Time, watchdog *transport.Watchdog,
) error {
	c := &via.replica.catalogue
	if stands, err := c.latest(time.Now()); stands {
		return err
	}
	_, err := c.fetching.Get(ctx, leaveBy, func() (struct{}, error) {
		err := c.fetch(via.replica, func(from *url.URL) (wire.Listing, error) {
			return list(ctx, via, from, credentials, watchdog, c.heed)
		})
		c.mu.Lock()
		defer c.mu.Unlock()
		c.triedAt, c.err = time.Now(), err
		return struct{}{}, err
	})
	return err
}

func (c *catalogue) heed(got *exchange) {
	if got.status() >= http.StatusBadRequest {
		c.brake.Honour("", got.response.Header, time.Now())
	}
}

func (c *catalogue) fetch(of *replica, list func(*url.URL) (wire.Listing, error)) error {
	listing, err := list(of.endpoints.Models)
	if err != nil {
		return err
	}
	onDemand, safe := listing.Router, listing.Loaded
	if !listing.Router && len(listing.Names) > 0 && (listing.Ollama || listing.Tagged) {
		loaded, err := list(of.endpoints.Loaded)
		if err != nil && (listing.Ollama || c.loadsOnDemand()) {
			return err
		}
		onDemand, safe = listing.Ollama || loaded.Ollama, harmless(listing.Names, loaded.Names, "")
	}
	if listing.Dynamo {
		of.isDynamo.Store(true)
	}
	c.take(listing, onDemand, safe)
	return nil
}

// confirmListed is resolve's part under models: all. It makes sure that a model is still in memory, where that
// matters. For a sender that stands in while there is nothing to ask for, it says why.
func confirmListed(
	ctx context.Context, via route, credentials http.Header, leaveBy time.Time, watchdog *transport.Watchdog,
) error {
	if via.listed != nil && !via.replica.catalogue.loadsOnDemand() {
		return nil
	}
	if err := relist(ctx, via, credentials, leaveBy, watchdog); err != nil || via.listed != nil {
		return err
	}
	offers, _ := via.replica.catalogue.current()
	chosen := lineupOf(via.recipe.target, offers, maxModels)
	if via.replica.inBatch && len(chosen.embedders) > 0 && len(chosen.forBatch()) == 0 {
		return errOnlyEmbedders
	}
	return cmp.Or(chosen.whyEmpty(), transport.ErrPending)
}
