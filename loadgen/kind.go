package loadgen

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/llmload/llmload/loadgen/internal/transport"
	"github.com/llmload/llmload/loadgen/internal/wire"
)

// This file finds out what kind a listed model is, where the list does not tell.

// enquiryGap bounds the extra requests to a model that has refused all from the start.
const enquiryGap = 10 * time.Minute

// kindRefusals are the statuses with which servers turn away a request to a model of another kind.
var kindRefusals = []int{
	http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusUnprocessableEntity,
	http.StatusInternalServerError, http.StatusNotImplemented,
}

// wasMisasked reports whether a request failed because its model is not of the kind that it asked for.
// A model that has ever answered is held to that, and one that is merely dead shows no other kind.
func wasMisasked(
	ctx context.Context, via route, credentials http.Header, got *exchange, watchdog *transport.Watchdog,
) bool {
	model := via.listed
	if model == nil || model.served.Load() || !slices.Contains(kindRefusals, got.status()) {
		return false
	}
	asked, saysSo := via.recipe.target.Dialect().Asks(), wire.SaysWrongKind(got.refusal)
	isOther := func() bool { return model.found.Load() != 0 && wire.Kind(model.found.Load()) != asked }
	// A probe asks for much that a model may refuse.
	if isOther() || !saysSo && via.recipe.profile.Dataset.IsProbe() {
		return isOther()
	}
	_, _ = model.enquiring.Get(ctx, time.Time{}, func() (struct{}, error) {
		if !saysSo && time.Since(model.enquired) < enquiryGap {
			return struct{}{}, nil
		}
		model.enquired = time.Now()
		if kind := kindBy(tryEmbedding(ctx, via, credentials, watchdog), saysSo); kind != 0 {
			model.found.Store(int64(kind))
			via.replica.catalogue.changed()
		}
		return struct{}{}, nil
	})
	return isOther()
}

// kindBy takes what came of asking for an embedding, or nil. saysSo is the server's word that the model is not for
// the API that was asked first. If it then fails without refusing, it is taken for an embedding model that is sick.
func kindBy(trial *exchange, saysSo bool) wire.Kind {
	switch {
	case trial != nil && trial.accepted() && trial.broken == nil && trial.reply.Fault == wire.None:
		return wire.Embedding
	case !saysSo:
		return 0
	case trial == nil || wire.SaysWrongKind(trial.refusal):
		return wire.OtherKind
	case trial.status() != http.StatusInternalServerError && slices.Contains(kindRefusals, trial.status()):
		return wire.OtherKind
	}
	return wire.Embedding
}

// tryEmbedding makes a request that no recorder hears of. It is nil if no profile would ask for embeddings, or if
// that is what was refused.
func tryEmbedding(ctx context.Context, via route, credentials http.Header, watchdog *transport.Watchdog) *exchange {
	for _, via.recipe = range via.recipe.target.embedding {
		drawn := draft{prompt: via.recipe.profile.dataset.NewSource().Next()}
		asked := via.recipe.question(via.listed.name, &drawn)
		body := via.encoder().Append(nil, via.listed.name, &drawn.prompt, 0)
		call := send(ctx, via, via.post(credentials, "", body), watchdog)
		nobody := func(wire.Source) attribution { return attribution{recorder: NopRecorder{}} }
		got, _ := read(call, via.recipe.target.Dialect(), &asked, nobody, watchdog)
		call.Close(false)
		return got
	}
	return nil
}
