package loadgen

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/llmload/llmload/datasets"
)

// sessionHeaders keep a session on one backend: the first in LiteLLM and vllm-router, the second in smg.
var sessionHeaders = []string{"X-Session-Id", "X-Smg-Routing-Key"}

// sessionPatience is how many warm turns in a row must miss before a cache that has yet to be learnt counts as
// absent. A gateway that shuffles misses often.
const sessionPatience = 18

// nameSession leaves alone a header that the user has set.
func (r route) nameSession(header http.Header, session string) {
	for _, name := range sessionHeaders {
		if !r.hasOwnHeader(name) {
			header.Set(name, session)
		}
	}
}

func (r route) hasOwnHeader(name string) bool {
	if own := r.recipe.target.HTTP.HTTPHeaders; own != nil {
		for given := range own.Headers {
			if strings.EqualFold(given, name) {
				return true
			}
		}
	}
	return false
}

// judgeTurn says what a success shows of the prefix cache, which is nothing unless it is a session's turn.
func judgeTurn(by *datasets.Source, d *draft, got *exchange, result *Result) datasets.CacheFinding {
	if d.prompt.Session == "" || got.origin.FellBack || got.origin.spare {
		return datasets.CacheFinding{}
	}
	turn := datasets.Turn{
		PromptTokens: result.PromptTokens,
		CachedTokens: result.CachedTokens,
		Backend:      cmp.Or(result.PrefillWorker, result.Backend),
	}
	if !result.Untimed && !slices.Contains(result.Remarks, RemarkRetried) {
		// A new connection would make its turn look colder than it was.
		turn.TTFT = max(0, cmp.Or(result.TTFT, result.Duration)-result.Connect-result.TLS)
	}
	return by.JudgeTurn(d.prompt, turn)
}

// sightingsOfSession never has a cache that was learnt go blind: its loss fails the check, and one alert is enough.
func sightingsOfSession(found datasets.CacheFinding, result *Result) []sighting {
	seen := sighting{Sight: Sight{What: SubjectPrefixCache}, patience: sessionPatience}
	switch {
	case result.Replayed:
		seen.Reason, seen.patience = BlindCachedReply, probePatience
	case found.Watched || found.Hit:
	case found.Missed && result.CachedTokens < 0:
		seen.Reason = BlindNoCacheCount
	case found.Missed:
		seen.Reason = BlindNoCacheHit
	case found.Faster:
		seen.tentative = true
	default:
		return nil
	}
	return []sighting{seen}
}
