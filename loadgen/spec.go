package loadgen

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/internal/settings"
	"github.com/llmload/llmload/loadgen/internal/admit"
	"github.com/llmload/llmload/loadgen/internal/transport"
	"github.com/llmload/llmload/loadgen/internal/wire"
)

// spec says how the requests of one profile to one target are made.
type spec struct {
	target  *target
	profile *profile
	encoder *wire.Encoder
	header  http.Header
	limits  transport.Limits
	// tools are those in extra_body, for the checks.
	tools []byte
	// flow has the fields that all of its flows share.
	flow Flow
}

// encoders are shared between targets, since each holds a copy of its profile's extra_body.
type encoders map[[3]string]*wire.Encoder

func newSpec(to *target, of *profile, slos []SLO, userAgent string, made encoders) (*spec, error) {
	dialect, streamed := to.dialect(), of.streamsFrom(to.Target)
	if err := of.canSendTo(to); err != nil {
		return nil, err
	}
	key := [3]string{of.Name, to.API, to.MaxTokensField}
	if made[key] == nil {
		encoder, err := dialect.NewEncoder(wire.Options{
			Stream:         streamed,
			Greedy:         of.isFingerprint(),
			Probe:          of.Dataset.IsProbe(),
			IgnoreEOS:      of.Request.IgnoreEOS,
			MaxTokensField: to.MaxTokensField,
			ExtraBody:      of.Request.ExtraBody,
		})
		if made[key] = encoder; err != nil {
			return nil, settings.Under("request", fmt.Errorf("for target %q: %w", to.Name, err))
		}
	}
	capField := cmp.Or(to.MaxTokensField, "max_tokens")
	shape, err := json.Marshal([]any{of.Load, of.Dataset, of.dataset.Digest(), of.trace.digest, of.Request, to.API, to.Model, to.Models, capField})
	if err != nil {
		return nil, settings.Under("request", err)
	}
	s := &spec{target: to, profile: of, encoder: made[key], header: dialect.Headers(streamed), limits: transport.Limits{Whole: of.Request.Timeout}, flow: Flow{
		Target: to.Name, Profile: of.Name, Labels: to.Labels, Hash: strconv.FormatUint(hashOf(string(shape)+to.Baseline), 16),
		Streamed: streamed, Priced: to.Prices != Prices{}, SLOs: of.slosFor(to.Target, slos), Checks: of.checkNames(),
	}}
	if tools := of.Request.ExtraBody["tools"]; tools != nil {
		s.tools, _ = json.Marshal(tools) // as the encoder has
	}
	if streamed {
		s.limits.FirstOutput, s.limits.Stall = of.Request.FirstTokenTimeout, of.Request.StallTimeout
	}
	s.header.Set("User-Agent", userAgent)
	// Without this a proxy may compress, which holds events back.
	s.header.Set("Accept-Encoding", "identity")
	s.header.Set("Cache-Control", "no-cache, no-store")
	if own := to.HTTP.HTTPHeaders; own != nil {
		for name := range own.Headers {
			s.header.Del(name) // or it would be sent twice
		}
	}
	return s, nil
}

func (p *profile) canSendTo(to *target) error {
	dialect, data := to.dialect(), p.dataset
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
		return settings.Errorf("targets", "target %q speaks %s, which has no answers to check or to feed back", to.Name, to.API)
	}
	return nil
}

func (p *profile) isFingerprint() bool { return p.Dataset.Type == datasets.TypeFingerprint }

func (p *profile) needsAnswers() bool { return len(p.checks) > 0 || p.dataset.NeedsReplies() }

// same reports whether a running spec can stand for this one.
func (s *spec) same(other *spec) bool {
	return s.profile == other.profile && reflect.DeepEqual(s.target.Target, other.target.Target) && slices.Equal(s.flow.SLOs, other.flow.SLOs)
}

func (s *spec) headerWith(credentials http.Header) http.Header {
	header := s.header.Clone()
	maps.Copy(header, credentials)
	return header
}

// bindingCap is the number of tokens that a reply has to reach, or 0 if it is free to stop.
func (s *spec) bindingCap(maxTokens int) int {
	if !s.profile.Request.IgnoreEOS || !s.target.dialect().Generates() {
		return 0
	}
	return maxTokens
}

func (s *spec) meanCost() admit.Cost { return s.cost(s.profile.meanPrompt, s.profile.meanOutput) }

func (s *spec) cost(prompt, output float64) admit.Cost {
	if !s.target.dialect().Generates() {
		output = 0
	}
	prices := s.target.Prices
	return admit.Cost{admit.Tokens: prompt + output, admit.Money: (prompt*prices.Prompt + output*prices.Output) / 1e6}
}
