package loadgen

import (
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"slices"

	"github.com/llmload/llmload/loadgen/config"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/internal/settings"
	"github.com/llmload/llmload/loadgen/internal/admit"
	"github.com/llmload/llmload/loadgen/internal/learn"
	"github.com/llmload/llmload/loadgen/internal/transport"
	"github.com/llmload/llmload/loadgen/internal/wire"
)

// recipe says how the requests of one profile to one target are made.
type recipe struct {
	target  *target
	profile *profile
	encoder *wire.Encoder
	header  http.Header
	limits  transport.Limits
	// work is the hash of what it asks of any model.
	work string
	// tools are those in extra_body, for the checks.
	tools []byte
	// described has the fields that all of its flows share.
	described Flow
	// private says that its prompts are the user's own, and are not to be shown.
	private       bool
	evidenceBytes int
}

// encoders are shared between targets, since each holds a copy of its profile's extra_body.
type encoders map[encoderKey]*wire.Encoder

type encoderKey struct{ profile, api, maxTokensField string }

func (made encoders) get(to *target, of *profile) (*wire.Encoder, error) {
	key := encoderKey{profile: of.Name, api: to.API, maxTokensField: to.MaxTokensField}
	if made[key] != nil {
		return made[key], nil
	}
	encoder, err := to.Dialect().NewEncoder(wire.Options{
		Stream:         of.StreamsFrom(to.Target),
		Greedy:         of.isFingerprint(),
		Probe:          of.Dataset.IsProbe(),
		IgnoreEOS:      of.Request.IgnoreEOS,
		MaxTokensField: to.MaxTokensField,
		ExtraBody:      of.Request.ExtraBody,
	})
	made[key] = encoder
	return encoder, err
}

func newRecipe(to *target, of *profile, slos []config.SLO, options *Options, made encoders) (*recipe, error) {
	if err := of.canSendTo(to); err != nil {
		return nil, err
	}
	encoder, err := made.get(to, of)
	if err != nil {
		return nil, settings.Under("request", fmt.Errorf("for target %q: %w", to.Name, err))
	}
	work, err := workOf(to, of)
	if err != nil {
		return nil, settings.Under("request", err)
	}
	streamed := of.StreamsFrom(to.Target)
	r := &recipe{
		target:  to,
		profile: of,
		encoder: encoder,
		work:    work,
		header:  to.Dialect().Headers(streamed),
		limits:  transport.Limits{Whole: of.Request.Timeout},
		described: Flow{
			Target:   to.Name,
			Profile:  of.Name,
			Labels:   to.Labels,
			Streamed: streamed,
			Probe:    of.Dataset.IsProbe(),
			SLOs:     of.SLOsFor(to.Target, slos),
			Checks:   of.checkNames(),
		},
		private:       !options.ShowBodies && (of.hasOwnPrompts() || len(of.extra.Prose) > 0),
		evidenceBytes: options.EvidenceBytes,
	}
	if tools := of.Request.ExtraBody["tools"]; tools != nil {
		r.tools, _ = json.Marshal(tools) // as the encoder has
	}
	if streamed {
		r.limits.FirstOutput, r.limits.Stall = of.Request.FirstTokenTimeout, of.Request.StallTimeout
	}
	r.header.Set("User-Agent", options.UserAgent)
	// Without this a proxy may compress, which holds events back.
	r.header.Set("Accept-Encoding", "identity")
	r.header.Set("Cache-Control", "no-cache, no-store")
	if own := to.HTTP.HTTPHeaders; own != nil {
		for name := range own.Headers {
			r.header.Del(name) // or it would be sent twice
		}
	}
	return r, nil
}

func (p *profile) canSendTo(to *target) error {
	dialect, data := to.Dialect(), p.dataset
	lacks := func(key, what string) error {
		return settings.Under("dataset", settings.Errorf(key, "target %q speaks %s, %s", to.Name, to.API, what))
	}
	switch api := data.ReferenceAPI(); {
	case data.HasImages() && !dialect.CanSendImages():
		return lacks("images", "which takes no images")
	case data.HasTools() && !dialect.CanOfferTools():
		return lacks("type", "which takes no tools")
	case data.HasSchemas() && !dialect.CanAskForSchema():
		return lacks("questions", "which takes no schema")
	case api != "" && api != to.API:
		return lacks("reference", "and the reference was taken through "+api)
	case data.HasTools() && p.Request.ExtraBody["tools"] != nil:
		return settings.Errorf("request", "the dataset has tools of its own; remove those in extra_body")
	case !dialect.Generates() && p.needsAnswers():
		return settings.Errorf("targets",
			"target %q speaks %s, which has no answers to check or to feed back", to.Name, to.API)
	}
	return nil
}

func (p *profile) isFingerprint() bool { return p.Dataset.Type == datasets.TypeFingerprint }

func (p *profile) needsAnswers() bool { return len(p.checks) > 0 || p.dataset.NeedsReplies() }

// same reports whether a running recipe can stand for this one.
func (r *recipe) same(other *recipe) bool {
	return r.profile == other.profile &&
		reflect.DeepEqual(r.target.Target, other.target.Target) &&
		slices.Equal(r.described.SLOs, other.described.SLOs)
}

// question lacks only what the moment of the send adds.
func (r *recipe) question(model string, d *draft) question {
	q := question{
		model: model,
		expected: wire.Asked{
			Stream:     r.described.Streamed,
			Cap:        d.prompt.MaxTokens,
			KeepAnswer: r.profile.needsAnswers() || r.evidenceBytes > 0,
			Logprobs:   d.prompt.Logprobs,
		},
		estimatedTokens: d.prompt.EstimatedTokens,
		wantsLogprobs:   d.prompt.Logprobs && !d.trial.Without.Has(learn.Logprobs),
		without:         d.refused.Names(),
		tariff:          r.tariff(model),
		keyHint:         r.keyHint(),
	}
	if r.profile.Request.IgnoreEOS && q.tariff.generates {
		q.bindingCap = d.prompt.MaxTokens
	}
	return q
}

func (r *recipe) keyHint() string {
	if r.target.API != "anthropic" || r.target.APIKeyHeader != "" {
		return ""
	}
	return "; for a server that reads only a Bearer token, as vLLM does, set api_key_header: Authorization"
}

func (r *recipe) tariff(model string) tariff {
	prices, _ := r.target.Prices.Of(model)
	return tariff{prices: prices, generates: r.target.Dialect().Generates()}
}

func (r *recipe) meanCost(model string) admit.Cost {
	return r.tariff(model).cost(r.profile.meanPrompt, r.profile.meanOutput)
}

// tariff turns tokens into what they take from a budget.
type tariff struct {
	prices config.Price
	// generates is false for an API that has no output tokens.
	generates bool
}

func (t tariff) cost(prompt, output float64) admit.Cost {
	if !t.generates {
		output = 0
	}
	money := (prompt*t.prices.Prompt + output*t.prices.Output) / 1e6
	return admit.Cost{admit.Tokens: prompt + output, admit.Money: money}
}
