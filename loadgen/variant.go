package loadgen

import (
	"context"
	"time"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/internal/settings"
	"github.com/llmload/llmload/loadgen/config"
)

// This file makes the variants of a profile that adapters and embedding models get, under models: all.

const (
	// adapterGap is the least time between one profile's requests to any of a server's adapters.
	adapterGap = 10 * time.Second
	// embeddedTokens fits the context of any embedding model.
	embeddedTokens  = 64
	embeddingSuffix = ":embeddings"
)

// evenLoad has the mean rate of a profile, times a count, and no more than limit.
func (p *profile) evenLoad(count int, limit float64) config.Load {
	even := config.Load{Type: config.LoadConstant, Rate: limit}
	if pacer := newSchedule(p.Load, p.trace, wholeShard, 0, 0).pacer; pacer != nil {
		mean, _ := pacer.Rates()
		even.Rate = min(limit, mean*float64(count))
	}
	return even
}

// slowedFor returns the recipe by which so many adapters take turns. Engine.mu must be held.
func (r *recipe) slowedFor(adapters int) *recipe {
	if r.profile.slowed == nil {
		r.profile.slowed = make(map[int]*profile)
	}
	if r.profile.slowed[adapters] == nil {
		slow := *r.profile
		slow.Load, slow.trace = r.profile.evenLoad(adapters, 1/adapterGap.Seconds()), trace{}
		r.profile.slowed[adapters] = &slow
	}
	slow := *r
	slow.profile = r.profile.slowed[adapters]
	return &slow
}

// addCatalogue does all that can fail for a target with models: all, once it has its recipes.
func (p *Plan) addCatalogue(
	ctx context.Context, to *target, slos []config.SLO, running *Plan, options *Options, made encoders,
) error {
	if !to.Models.All() {
		return nil
	}
	to.modelFilter, to.embedding = to.ModelFilter(), make(map[string]*recipe)
	embedder := &target{Target: to.Target, client: to.client, owner: to}
	embedder.API, embedder.MaxTokensField = "embeddings", ""
	for name, own := range to.recipes {
		if own.profile.Dataset.Reference != "" {
			return settings.Errorf("models", "profile %q has a reference, which is of one model; "+
				"remove that, and each model's fingerprint is learnt", name)
		}
		if own.profile.Dataset.IsProbe() || !to.Dialect().Generates() {
			continue
		}
		variant, err := p.embeddingVariant(ctx, own.profile, running)
		if err == nil {
			to.embedding[variant.Name], err = newRecipe(embedder, variant, slos, options, made)
		}
		if err != nil {
			return settings.Under("models", err)
		}
	}
	return nil
}

// embeddingVariant keeps a profile's load, timeouts and SLOs. The rest is about text, and is left out.
func (p *Plan) embeddingVariant(ctx context.Context, of *profile, running *Plan) (*profile, error) {
	variant := &profile{Profile: config.Profile{
		Name:    of.Name + embeddingSuffix,
		Load:    of.Load,
		Dataset: datasets.Config{UniquePrefix: true, PromptTokens: datasets.Length{Mean: embeddedTokens}},
		Request: of.Request,
		SLOs:    of.SLOs,
	}}
	variant.Request.IgnoreEOS, variant.Request.ExtraBody = false, nil
	if of.Load.Kind() == config.LoadTrace { // whose rows would set the lengths
		variant.Load = of.evenLoad(1, config.MaxRate)
	}
	var err error
	if variant.dataset, err = p.addDataset(ctx, variant.Dataset, running); err != nil {
		return nil, err
	}
	variant.summarise()
	if before := running.embedding[of]; before != nil {
		variant = before
	}
	if p.embedding[of] == nil {
		p.embedding[of] = variant
	}
	return p.embedding[of], nil
}
