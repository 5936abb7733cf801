package loadgen

import (
	"net/http"
	"slices"
	"time"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen/internal/admit"
	"github.com/llmload/llmload/loadgen/internal/learn"
	"github.com/llmload/llmload/loadgen/internal/wire"
)

// This file is the last step of a request: all that it changes for the next ones.

// lesson is where a request leaves the search for what the server takes.
type lesson struct {
	// cause is set for a refusal, and will say whose fault that was.
	cause     <-chan learn.Extras
	unsettled bool
}

func (s *sender) giveFeedback(flow *openFlow, d *draft, paid ticket, got *exchange, result *Result) lesson {
	served := result.wasServed()
	s.gate.Settle(paid.reserved, charge(flow.recipe.tariff(paid.model), d.prompt.MaxTokens, got, result), time.Now())
	flow.heed(got, flow.model)
	flow.source.Report(d.prompt, result.PromptTokens, got.reply.Answer, served)
	if got.broken == nil && got.reply.Finish == wire.Filtered {
		s.filteredInARow.Add(1)
	} else if served {
		s.filteredInARow.Store(0)
	}
	if served {
		flow.findings.stamps.note(got.reply.Stamp)
		flow.replica.brake.Served(flow.model)
	}
	if served && flow.backends != nil {
		now := time.Now()
		flow.replica.backends.NoteSuccess(now)
		flow.backends.prune(flow.replica.backends.Has, now)
	}

	learner := flow.findings.learner
	switch {
	case served || got.reply.Fault == wire.Starved:
		learner.Served(d.trial, learn.Reply{
			Useless:  flow.findings.sights.take(sightingsOf(flow, d, &got.reply, result), s.group.steady),
			Alarming: slices.Contains(result.Checks, datasets.Fail),
		}, time.Now())
		return lesson{unsettled: learner.Searching()}
	case wasRefused(result, d.trial):
		cause := learner.Refused(d.trial, time.Now())
		return lesson{cause: cause, unsettled: learner.Searching()}
	case result.Outcome == Failure:
		learner.Failed()
	}
	return lesson{}
}

// charge is what a request takes from the budget: nothing if the server refused it, and at least its cap
// if the server gave no count, since outputs can be fewer than tokens.
func charge(at tariff, maxTokens int, got *exchange, result *Result) admit.Cost {
	if !got.mayBeBilled() {
		return admit.Cost{}
	}
	prompt, output := tokensUsed(result, got)
	if !result.CountedByServer || !result.wasServed() {
		output = max(output, maxTokens)
	}
	return at.cost(float64(prompt), float64(output))
}

// wasRefused reports whether the server may have minded something that llmload put in the request.
func wasRefused(result *Result, trial learn.Trial) bool {
	switch status := result.Status; result.Class {
	case ClassClientError:
		return status == http.StatusBadRequest || status == http.StatusUnprocessableEntity
	case ClassStreamError:
		return result.Outputs == 0
	case ClassServerError:
		// Some servers say so with a 500. Once they have taken the same request, that is a plain failure.
		return trial.Novel && (status == http.StatusInternalServerError || status == http.StatusNotImplemented)
	default:
		return false
	}
}
