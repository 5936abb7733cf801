package loadgen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/llmload/llmload/internal/secret"
	"github.com/llmload/llmload/loadgen/config"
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

var (
	errNoneLoaded = errors.New("this router has no model loaded, and loading one could evict another; set model")
	errNoneSafe   = errors.New("there are several models on this Ollama and none is loaded, " +
		"and loading one could evict another; set model")
	errNoneListed = &transport.Failure{
		Kind:    transport.Malformed,
		Message: "listing the models: the server lists none whose name is one short line",
	}
)

// resolved is what a request must have before it can be written.
type resolved struct {
	credentials http.Header
	// model is empty if the config names it.
	model string
}

// resolve gets the key or a token, and the model's name. It waits for another request's fetch only until leaveBy.
func resolve(ctx context.Context, via route, leaveBy time.Time, watchdog *transport.Watchdog) (resolved, error) {
	credentials, err := via.recipe.target.client.Credentials(ctx, via.key(), leaveBy)
	if err == nil && via.recipe.target.Models.All() {
		err = confirmListed(ctx, via, credentials, leaveBy, watchdog)
	}
	if err != nil || !via.recipe.target.ListsModel() {
		return resolved{credentials: credentials}, err
	}
	current, fresh := via.replica.knownModel()
	if fresh {
		return resolved{credentials: credentials, model: current}, nil
	}
	model, err := via.replica.listing.Get(ctx, leaveBy, func() (string, error) {
		chosen, err := chooseModel(via.replica.endpoints, current, func(from *url.URL) (wire.Listing, error) {
			heed := func(got *exchange) { via.replica.heed(got, "") }
			listed, err := list(ctx, via, from, credentials, watchdog, heed)
			if err == nil && from == via.replica.endpoints.Models {
				via.replica.catalogue.take(listed, false, nil)
			}
			return listed, err
		})
		if err == nil {
			via.replica.keepModel(chosen)
		}
		return chosen.name, err
	})
	return resolved{credentials: credentials, model: model}, err
}

// chosenModel is to be looked up again once it has lasted its time.
type chosenModel struct {
	name     string
	lasts    time.Duration
	onDynamo bool
}

// chooseModel returns the server's first model, or current while that is listed. Ollama and llama.cpp's router
// list all that they have on disk, and would evict a model to load another, so there it takes a loaded one.
func chooseModel(at wire.Endpoints, current string, list func(*url.URL) (wire.Listing, error)) (chosenModel, error) {
	listed, err := list(at.Models)
	if err != nil {
		return chosenModel{}, err
	}
	names, lasts := listed.Names, pace.Never
	if listed.Router {
		names, lasts = listed.Loaded, loadedTime
		if len(names) == 0 {
			return chosenModel{}, errNoneLoaded
		}
	} else if len(names) > 0 && (listed.Ollama || listed.Tagged) {
		loaded, _ := list(at.Loaded)
		if listed.Ollama || loaded.Ollama {
			names, lasts = harmless(names, loaded.Names, current), loadedTime
		}
		if len(names) == 0 {
			return chosenModel{}, errNoneSafe
		}
	}
	if len(names) == 0 || names[0] == "" || !config.FitsLabel(names[0]) {
		return chosenModel{}, errNoneListed
	}
	name := names[max(0, slices.Index(names, current))]
	return chosenModel{name: name, lasts: lasts, onDynamo: listed.Dynamo}, nil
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

// listingError has what came of a listing that failed, which is yet to be judged.
type listingError struct{ got exchange }

func (*listingError) Error() string { return "listing the models failed" }

// list asks for a list of models, in a request that no recorder hears of. heed is told of one that fails.
func list(
	ctx context.Context, via route, from *url.URL, credentials http.Header, watchdog *transport.Watchdog,
	heed func(*exchange),
) (listed wire.Listing, _ error) {
	call := send(ctx, via, transport.Request{
		URL:    from,
		Header: via.listingHeader(credentials),
		Limits: transport.Limits{Whole: via.listingTimeout()},
	}, watchdog)

	got := readHead(call)
	if got.accepted() {
		listed, got.broken = readListing(call)
	}
	got.stopClock(call, watchdog)
	whole := got.accepted() && got.broken == nil
	call.Close(whole)
	if whole {
		return listed, nil
	}
	heed(got)
	got.listing, got.address = true, from
	return listed, &listingError{*got}
}

func (r route) listingHeader(credentials http.Header) http.Header {
	header := r.recipe.header.Clone()
	maps.Copy(header, credentials)
	header.Del("Content-Type")
	header.Set("Accept", "application/json")
	return header
}

func (r route) listingTimeout() time.Duration {
	limits := r.recipe.profile.Request
	return min(listingTimeout, limits.Timeout, limits.FirstTokenTimeout)
}

func readListing(call *transport.Call) (wire.Listing, *transport.Failure) {
	body, err := io.ReadAll(io.LimitReader(call.Response.Body, maxListingBytes+1))
	if err != nil {
		cut := &transport.Failure{Kind: transport.Kind(ClassTruncated), Message: err.Error()}
		return wire.Listing{}, cmp.Or(call.Interruption(), cut)
	}
	if len(body) > maxListingBytes {
		message := fmt.Sprintf("the list is over %d MiB", maxListingBytes>>20)
		return wire.Listing{}, &transport.Failure{Kind: transport.TooLarge, Message: message}
	}
	listed, err := wire.ReadListing(body)
	if err != nil {
		return listed, &transport.Failure{Kind: transport.Malformed, Message: err.Error()}
	}
	return listed, nil
}

// exchangeOf turns an error of resolve's into something to judge.
func exchangeOf(err error, to *url.URL) exchange {
	if listing, ok := errors.AsType[*listingError](err); ok {
		return listing.got
	}
	broken := &transport.Failure{Kind: transport.Own, Message: err.Error()}
	if failure, ok := errors.AsType[*transport.Failure](err); ok {
		broken.Kind = failure.Kind
	}
	return exchange{start: time.Now(), url: secret.SafeURL(to.String()), broken: broken}
}
