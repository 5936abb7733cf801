package loadgen

import (
	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen/internal/learn"
	"github.com/llmload/llmload/loadgen/internal/wire"
)

// check gives a success's verdict for each of its profile's checks.
func check(via route, by *datasets.Source, d *draft, reply *wire.Reply, servedModel string) []datasets.Verdict {
	prompt := d.prompt
	if prompt.Tools == nil {
		prompt.Tools = via.recipe.tools
	}
	answer := datasets.Reply{
		Answer:    reply.Answer,
		Reasoning: reply.Reasoning,
		Calls:     reply.Calls,
		Logprobs:  reply.Logprobs,
		Capped:    reply.Capped,
		Replica:   via.replica.name,
		Model:     servedModel,
	}
	var verdicts []datasets.Verdict
	for _, check := range via.recipe.profile.checks {
		verdict := datasets.Inconclusive
		if !d.trial.Without.Has(learn.Tools | learn.Schema) {
			verdict = by.Judge(check, prompt, answer)
		}
		verdicts = append(verdicts, verdict)
	}
	return verdicts
}
