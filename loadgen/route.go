package loadgen

import (
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strconv"

	"github.com/llmload/llmload/internal/settings"
	"github.com/llmload/llmload/loadgen/internal/wire"
)

// route is one profile's traffic to one target.
type route struct {
	target  *target
	profile *profile
	encoder *wire.Encoder
	header  http.Header
	// flow has the fields that all of the route's flows share.
	flow Flow
}

func newRoute(to *target, sender *profile, slos []SLO, userAgent string) (*route, error) {
	dialect, streamed := to.dialect(), sender.streamsFrom(to.Target)
	if sender.dataset.HasImages() && !dialect.CanSendImages() {
		return nil, settings.Under("dataset", settings.Errorf("images", "target %q speaks %s, which takes no images", to.Name, to.API))
	}
	if !dialect.Generates() && sender.needsAnswers() {
		return nil, settings.Errorf("targets", "target %q speaks %s, which has no answers to check or to feed back", to.Name, to.API)
	}
	encoder, err := dialect.NewEncoder(wire.Options{
		Stream: streamed, IgnoreEOS: sender.Request.IgnoreEOS, MaxTokensField: to.MaxTokensField, ExtraBody: sender.Request.ExtraBody,
	})
	if err != nil {
		return nil, settings.Under("request", fmt.Errorf("for target %q: %w", to.Name, err))
	}
	shape, err := json.Marshal([]any{sender.Load, sender.Dataset, sender.dataset.Digest(), sender.traceDigest, sender.Request, to.API, to.Model, to.Models, to.MaxTokensField})
	if err != nil {
		return nil, settings.Under("request", err)
	}
	header := dialect.Headers(streamed)
	header.Set("User-Agent", userAgent)
	// Without this a proxy may compress, which holds events back.
	header.Set("Accept-Encoding", "identity")
	to.yieldTo(header)
	return &route{target: to, profile: sender, encoder: encoder, header: header, flow: Flow{
		Target: to.Name, Profile: sender.Name, Labels: to.Labels, Hash: strconv.FormatUint(hashOf(string(shape)), 16),
		Streamed: streamed, Priced: to.Prices != Prices{}, SLOs: sender.slosFor(to.Target, slos), Checks: sender.checkNames(),
	}}, nil
}

func (p *profile) needsAnswers() bool { return len(p.checks) > 0 || p.dataset.NeedsReplies() }

// yieldTo drops the headers that the target sets itself, which would else be sent twice.
func (t *target) yieldTo(header http.Header) {
	if t.HTTP.HTTPHeaders != nil {
		for name := range t.HTTP.HTTPHeaders.Headers {
			header.Del(name)
		}
	}
}

// same reports whether a running route can stand for this one.
func (r *route) same(other *route) bool {
	return r.profile == other.profile && reflect.DeepEqual(r.target.Target, other.target.Target) && slices.Equal(r.flow.SLOs, other.flow.SLOs)
}

// meanCharge is what a request is expected to cost.
func (r *route) meanCharge() charge { return r.charge(r.profile.meanPrompt, r.profile.meanOutput) }

func (r *route) charge(prompt, output float64) charge {
	if !r.target.dialect().Generates() {
		output = 0
	}
	return r.target.Prices.charge(prompt, output)
}
