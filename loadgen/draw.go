package loadgen

import (
	"time"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen/internal/admit"
	"github.com/llmload/llmload/loadgen/internal/learn"
	"github.com/llmload/llmload/loadgen/internal/wire"
)

// draft is a prompt, and the form in which the server is expected to take it.
type draft struct {
	prompt datasets.Prompt
	trial  learn.Trial
	// refused is the part of trial.Without that the server is known to refuse. The rest is only suspected.
	refused learn.Extras
}

// draw takes a prompt, and leaves out what the server is known or suspected to refuse.
func draw(from *datasets.Source, planned plannedSend, encoder *wire.Encoder, learner *learn.Learner) draft {
	var d draft
	switch {
	case planned.given != nil:
		d.prompt = *planned.given
	case planned.row != nil:
		d.prompt = from.NextShaped(*planned.row)
	default:
		d.prompt = from.Next()
	}
	d.trial = learner.Plan(encoder.Extras(&d.prompt), time.Now())
	d.refused = d.trial.Without & learner.Missing()
	if d.trial.Without.Has(learn.SmallCap) {
		d.prompt.MaxTokens = d.prompt.LargerCap
	}
	return d
}

// ticket has what was reserved for a request at its model's prices, or else why it may not go.
type ticket struct {
	model    string
	reserved admit.Cost
	obstacle SkipReason
}

// admitDraft takes the most that a request can cost from the budget.
func admitDraft(d *draft, of *recipe, model string, gate *admit.Gate) ticket {
	if d.trial.Pointless {
		return ticket{obstacle: SkipBlind}
	}
	cost := of.tariff(model).cost(float64(d.prompt.EstimatedTokens), float64(d.prompt.MaxTokens))
	if !gate.Reserve(cost, time.Now()) {
		return ticket{obstacle: SkipBudget}
	}
	return ticket{model: model, reserved: cost}
}
