package loadgen

import (
	"cmp"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen/internal/learn"
)

// checked is a prompt and its reply, as the checks see them.
func checked(via route, d *draft, got *exchange, result *Result) (datasets.Prompt, datasets.Reply) {
	prompt, reply := d.prompt, &got.reply
	if prompt.Tools == nil {
		prompt.Tools = via.recipe.tools
	}
	return prompt, datasets.Reply{
		Answer:    reply.Answer,
		Reasoning: reply.Reasoning,
		Calls:     reply.Calls,
		Logprobs:  reply.Logprobs,
		Capped:    reply.Capped,
		Replica:   cmp.Or(via.replica.name, result.Backend),
		Model:     result.ServedModel,
		Cache:     result.cache,
	}
}

// check gives a success's verdict for each of its profile's checks.
func check(via route, by *datasets.Source, d *draft, got *exchange, result *Result) []datasets.Verdict {
	prompt, answer := checked(via, d, got, result)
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

// explainChecks says why each check that failed did, by its name.
func explainChecks(
	flow *openFlow, d *draft, got *exchange, result *Result, door *door,
) map[string]datasets.Explanation {
	explained := make(map[string]datasets.Explanation)
	prompt, answer := checked(flow.route, d, got, result)
	checks := flow.recipe.profile.checks
	for i, verdict := range result.Checks {
		switch {
		case verdict != datasets.Fail:
		case i < len(checks):
			explained[checks[i].Name()] = door.explanation(flow.source.Explain(checks[i], prompt, answer))
		default:
			explained[datasets.AdapterCheckName] = datasets.ExplainAdapter()
		}
	}
	return explained
}

// marksOf leaves out a spare's reply, as check does.
func marksOf(by *datasets.Source, d *draft, got *exchange) *datasets.Marks {
	if got.origin.FellBack {
		return nil
	}
	return by.Marks(d.prompt, got.reply.Logprobs)
}
