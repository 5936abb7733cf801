package loadgen

import (
	"maps"
	"net/http"
	"net/url"
	"time"

	"github.com/llmload/llmload/loadgen/internal/transport"
	"github.com/llmload/llmload/loadgen/internal/wire"
)

// route is how one profile's requests get to one replica.
type route struct {
	recipe  *recipe
	replica *replica
	// listed is set under models: all, once there is a model to ask for.
	listed *listedModel
}

func (r route) url() *url.URL {
	if r.recipe.target.owner != nil {
		return r.replica.endpoints.Embeddings()
	}
	if r.recipe.described.Streamed {
		return r.replica.endpoints.Request
	}
	return r.replica.endpoints.Unary
}

func (r route) encoder() *wire.Encoder {
	if r.replica.isDynamo.Load() {
		return r.recipe.encoder.ForDynamo()
	}
	return r.recipe.encoder
}

func (r route) key() transport.Key {
	return keyOf(&r.recipe.target.Target, r.replica.endpoints.Request)
}

// header has a data-parallel server give the request to the replica's rank.
func (r route) header(credentials http.Header, session string) http.Header {
	header := r.recipe.header.Clone()
	if session != "" {
		r.nameSession(header, session)
	}
	maps.Copy(header, credentials)
	if r.replica.rank != "" {
		header.Set("X-Data-Parallel-Rank", r.replica.rank)
	}
	return header
}

func (r route) post(credentials http.Header, session string, body []byte) transport.Request {
	return transport.Request{URL: r.url(), Header: r.header(credentials, session), Body: body, Limits: r.recipe.limits}
}

// asleep forgets the last reading once a reload has stopped the scrapes.
func (r route) asleep() bool {
	reading := r.replica.server.latest.Load()
	return r.recipe.target.Scraped && reading != nil && reading.Asleep
}

// obstacle is what may have come in the way while a request was being resolved.
func (r route) obstacle(model string, now time.Time) SkipReason {
	switch {
	case r.asleep():
		return SkipAsleep
	case r.replica.brake.Waiting(model, now):
		return SkipBackoff
	case r.listed == nil:
	case r.listed.brake.Waiting(model, now):
		return SkipBackoff
	case r.replica.catalogue.loadsOnDemand() && !r.replica.catalogue.canServe(r.listed):
		return SkipAsleep
	}
	return ""
}

// heed has a listed model wait alone, and its list looked at again after a 404.
func (r route) heed(got *exchange, model string) {
	if r.listed == nil {
		r.replica.heed(got, model)
		return
	}
	r.replica.catalogue.answering.Store(got.accepted())
	if got.accepted() && got.reply.Fault == wire.None {
		r.listed.served.Store(true)
		r.listed.found.Store(int64(r.recipe.target.Dialect().Asks()))
	}
	if got.status() >= http.StatusBadRequest {
		r.listed.brake.Honour(model, got.response.Header, time.Now())
	}
	if got.status() == http.StatusNotFound {
		r.replica.catalogue.doubt()
	}
}
