package loadgen

import (
	"cmp"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen/internal/learn"
)

// check gives a success's verdict for each of its profile's checks.
func check(via route, by *datasets.Source, d *draft, got *exchange, result *Result) []datasets.Verdict {
	prompt, reply := d.prompt, &got.reply
	if prompt.Tools == nil {
		prompt.Tools = via.recipe.tools
	}
	answer := datasets.Reply{
		Answer:    reply.Answer,
		Reasoning: reply.Reasoning,
		Calls:     reply.Calls,
		Logprobs:  reply.Logprobs,
		Capped:    reply.Capped,
		Replica:   cmp.Or(via.replica.name, result.Backend),
		Model:     result.ServedModel,
		Cache:     result.cache,
	}
	var verdicts []datasets.Verdict
	for _, check := range via.recipe.profile.checks {
		verdict := datasets.Inconclusive
		// A spare that the gateway owns up to must not be learnt as the model, nor raise a second alert.
		if !d.trial.Without.Has(learn.Tools|learn.Schema) && !got.origin.FellBack {
			verdict = by.Judge(check, prompt, answer)
		}
		verdicts = append(verdicts, verdict)
	}
	return verdicts
}

// checkAdapter adds the verdict that an adapter's fingerprint gets beside those of its profile.
func checkAdapter(flow *openFlow, d *draft, got *exchange, verdicts []datasets.Verdict) []datasets.Verdict {
	switch {
	case flow.parent == nil:
		return verdicts
	case got.origin.FellBack:
		return append(verdicts, datasets.Inconclusive)
	}
	return append(verdicts, flow.findings.adapter.Judge(flow.parent, d.prompt, got.reply.Logprobs))
}

// marksOf leaves out a spare's reply, as check does.
func marksOf(by *datasets.Source, d *draft, got *exchange) *datasets.Marks {
	if got.origin.FellBack {
		return nil
	}
	return by.Marks(d.prompt, got.reply.Logprobs)
}
