package loadgen

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/llmload/llmload/internal/secret"
	"github.com/llmload/llmload/loadgen/config"
	"github.com/llmload/llmload/loadgen/internal/gateway"
	"github.com/llmload/llmload/loadgen/internal/wire"
)

// origin is who answered a request, as far as its reply tells.
type origin struct {
	// Account's Backend is fit to show.
	gateway.Account
	prefillWorker string
	// spare says that another model answered, by the gateway's word or by its own name.
	spare bool
}

// attribution is a reply's origin, and the flow in which it is counted.
type attribution struct {
	origin
	// backend is held for the request. It is nil if the request stays in the flow that sent it.
	backend  *backendFlow
	recorder Recorder
}

// attribute is called once for each request. response is nil if no reply began.
func (f *openFlow) attribute(response *http.Response, source wire.Source, openDoor func() *door) attribution {
	to := attribution{recorder: f.recorder}
	if response == nil {
		return to
	}
	account := gateway.Read(response.Header, f.recipe.target.BackendHeader)
	account.Backend = f.replica.shownBackend(cmp.Or(account.Backend, source.Worker), openDoor)
	to.origin = origin{
		Account:       account,
		prefillWorker: source.PrefillWorker,
		spare:         account.FellBack || f.servedNames.IsSpare(f.model, source.Model),
	}
	if to.Backend == "" || f.backends == nil {
		return to
	}
	label := f.replica.backends.Label(to.Backend, time.Now())
	// The one that answered a retry is not the one that kept it waiting.
	if !to.Retried {
		to.backend = f.backends.hold(label)
		to.recorder = to.backend.recorder
	}
	return to
}

// deliver hands a Result to the flow, and lets go of that.
func (a *attribution) deliver(result *Result, evidence func() Evidence) {
	a.recorder.Done(result, evidence)
	if a.backend != nil {
		a.backend.release()
	}
}

// shownBackend pays for the door only for a name that is new.
func (r *replica) shownBackend(name string, openDoor func() *door) string {
	if name == "" || r.backends.Has(name) {
		return name
	}
	shown := openDoor().name(name)
	if shown == "" || strings.Contains(shown, secret.Withheld) || !config.FitsLabel(shown) {
		return gateway.Other
	}
	return shown
}
