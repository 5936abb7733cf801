package probe

import (
	"cmp"
	"context"
	"slices"

	"github.com/llmload/llmload/cmd/internal/fleet"
	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen"
	loadconfig "github.com/llmload/llmload/loadgen/config"
)

const (
	// cacheTries lets one request fill the prefix cache, and two find it there.
	cacheTries = 3
	// needleReplyTokens is the least cap that all servers take. Only the reply's usage is read.
	needleReplyTokens = 16
)

// surveyed is a subject, and whether a canary can watch it.
type surveyed struct {
	what    loadgen.Subject
	verdict string
}

// questionOf has the built-in question that asks about a subject.
var questionOf = map[loadgen.Subject]string{
	loadgen.SubjectPrefixCache: "cached_needle",
	loadgen.SubjectToolCall:    "tool_call",
	loadgen.SubjectJSONSchema:  "json_schema",
}

// survey tries each subject that the first request has not shown.
func (p *prober) survey(ctx context.Context, f *Finding, sent loadconfig.Profile, profiles []loadconfig.Profile) []surveyed {
	var all []surveyed
	for _, what := range loadgen.Subjects() {
		var verdict string
		switch profile, safe := profileFor(what, sent, profiles); {
		case what == loadgen.SubjectBackoff:
			verdict = verdictOn(fleet.ForEngine(f.server.State).Sight())
		case what == loadgen.SubjectPrefill, what == loadgen.SubjectDecode:
			if sight, known := f.sightOf(what); known {
				verdict = verdictOn(sight)
			}
		case f.target.API == "embeddings":
		case !safe:
			verdict = "not tried, as it can crash an engine that is not set up for it; " +
				"to try it, list it under dataset.questions"
		default:
			verdict = p.try(ctx, what, loadconfig.Config{
				Targets:  []loadconfig.Target{f.target.Target},
				Profiles: []loadconfig.Profile{profile},
			})
		}
		if verdict != "" {
			all = append(all, surveyed{what: what, verdict: verdict})
		}
	}
	return all
}

// profileFor prefers the config's own way of asking. Tools and grammars are safe only if the config has them.
func profileFor(what loadgen.Subject, sent loadconfig.Profile, profiles []loadconfig.Profile) (_ loadconfig.Profile, safe bool) {
	question := questionOf[what]
	own := slices.IndexFunc(profiles, func(one loadconfig.Profile) bool {
		return slices.Contains(one.Dataset.Questions, question) ||
			what == loadgen.SubjectFingerprint && one.Dataset.Type == datasets.TypeFingerprint
	})
	sessions := slices.IndexFunc(profiles, func(one loadconfig.Profile) bool { return one.Dataset.IsSession() })
	if what == loadgen.SubjectPrefixCache && sessions >= 0 {
		own, question = sessions, ""
	}
	var profile loadconfig.Profile
	profile.SetDefaults()
	profile.Name = string(what)
	switch {
	case own >= 0:
		profile.Dataset, profile.Request = profiles[own].Dataset, profiles[own].Request
	case what == loadgen.SubjectFingerprint:
		profile.Dataset.Type = datasets.TypeFingerprint
	default:
		profile.Dataset.Type = datasets.TypeKnownAnswers
		profile.Dataset.OutputTokens = datasets.Length{Mean: needleReplyTokens}
	}
	if own < 0 {
		profile.Request.Stream, profile.Request.Timeout = sent.Request.Stream, sent.Request.Timeout
	}
	if question != "" {
		profile.Dataset.Questions = []string{question}
	}
	return profile, own >= 0 || what == loadgen.SubjectFingerprint || what == loadgen.SubjectPrefixCache
}

func (p *prober) try(ctx context.Context, what loadgen.Subject, config loadconfig.Config) string {
	plan, err := p.engine.Prepare(ctx, config)
	if err != nil {
		return "unknown: " + err.Error()
	}
	mostTries, isSession := cacheTries, config.Profiles[0].Dataset.IsSession()
	if isSession {
		mostTries = datasets.SessionTurns
	}
	for tries := 1; ; tries++ {
		last, err := p.ask(ctx, plan, config.Profiles[0].Name)
		if err != nil {
			return "unknown: " + err.Error()
		}
		sight, known := last.sightOf(what)
		if coldTurn := isSession && tries == 1 && last.Outcome == loadgen.Success; coldTurn && !known {
			continue
		}
		// The server's words are left out, since they may quote the user's own prompt, which it has just had.
		if !known && last.Outcome == loadgen.Failure {
			return "unknown: its request failed with " + string(last.Class)
		}
		if !known {
			return "unknown: " + cmp.Or(last.Message, "the reply did not show it")
		}
		// Some servers give no count until they have a hit.
		mayFill := what == loadgen.SubjectPrefixCache && sight.Reason != ""
		if !mayFill || tries == mostTries {
			return verdictOn(sight)
		}
	}
}

func (r *reply) sightOf(what loadgen.Subject) (loadgen.Sight, bool) {
	for _, sight := range r.flow.Sights() {
		if sight.What == what {
			return sight, true
		}
	}
	return loadgen.Sight{}, false
}

func verdictOn(sight loadgen.Sight) string {
	if sight.Reason == "" {
		return "yes"
	}
	return "no: " + sight.Explain()
}
