package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/llmload/llmload/cmd/internal/stats"
	"github.com/llmload/llmload/loadgen"
	loadconfig "github.com/llmload/llmload/loadgen/config"
)

// Standing is how requests fared against an SLO's objective.
type Standing string

// The standings, from best to worst.
const (
	sloMet        Standing = "met"
	tooFewSamples Standing = "too_few_samples"
	SLOMissed     Standing = "missed"
)

func (s Standing) rank() int { return slices.Index([]Standing{sloMet, tooFewSamples, SLOMissed}, s) }

// Verdict is one SLO's judgement of one profile's requests to one target.
type Verdict struct {
	Name string `json:"name"`
	// Target is empty when the targets share one load, and so one verdict.
	Target   string   `json:"target,omitempty"`
	Profile  string   `json:"profile"`
	Standing Standing `json:"verdict"`
	// Stage is the stage that the verdict and its figures come from.
	Stage     int     `json:"stage"`
	TTFT      float64 `json:"ttft,omitempty"`
	TPOT      float64 `json:"tpot,omitempty"`
	E2E       float64 `json:"e2e,omitempty"`
	Objective float64 `json:"objective"`
	Judged    int     `json:"judged"`
	Met       int     `json:"met"`
	// Attainment is Met over Judged.
	Attainment float64 `json:"attainment"`
	// Needed is the number of requests that would show the objective, if no more of them missed.
	Needed   int    `json:"samples_needed"`
	MissedBy Misses `json:"missed_by"`
	// Errors are the requests that missed by failing, by class.
	Errors map[string]ErrorCount `json:"errors,omitempty"`
	// The goodputs count the requests that met the SLO, and their output tokens, in a second.
	RequestGoodput float64 `json:"good_requests_per_sec"`
	TokenGoodput   float64 `json:"good_output_tokens_per_sec"`
}

// Misses counts requests by why they missed. One request may pass several limits.
type Misses struct {
	TTFT  int `json:"ttft"`
	TPOT  int `json:"tpot"`
	E2E   int `json:"e2e"`
	Error int `json:"error"`
}

// sloKey names the requests that get one verdict, and checkKey those that get one accuracy.
type (
	sloKey   struct{ name, target, profile string }
	checkKey struct{ name, target, profile string }
)

func (v Verdict) key() sloKey { return sloKey{v.Name, v.Target, v.Profile} }

func (k sloKey) compare(other sloKey) int {
	return cmp.Or(
		cmp.Compare(k.name, other.name),
		cmp.Compare(k.target, other.target),
		cmp.Compare(k.profile, other.profile),
	)
}

type sloTally struct {
	slo         loadconfig.SLO
	judged, met int
	// undecided counts the timed successes that had no figure to be judged by.
	undecided int
	// excused counts those that may have missed only because llmload was kept waiting.
	excused      int
	outputTokens int
	missedBy     Misses
	errors       map[string]ErrorCount
}

// add returns whether r met the SLO.
func (s *sloTally) add(r *loadgen.Result) bool {
	judgement := r.Against(s.slo)
	count := func(tally *int, applies bool) {
		if applies {
			*tally++
		}
	}
	count(&s.judged, judgement.Judged)
	count(&s.excused, judgement.Excused)
	count(&s.met, judgement.Met)
	count(&s.undecided, !judgement.Judged && !judgement.Excused && r.Outcome == loadgen.Success && !r.Untimed)
	count(&s.missedBy.TTFT, judgement.MissedTTFT)
	count(&s.missedBy.TPOT, judgement.MissedTPOT)
	count(&s.missedBy.E2E, judgement.MissedE2E)
	if judgement.Judged && r.Outcome == loadgen.Failure {
		s.missedBy.Error++
		addErrors(&s.errors, string(r.Class), ErrorCount{Count: 1, Example: r.Message})
	}
	if judgement.Met {
		s.outputTokens += r.OutputTokens
	}
	return judgement.Met
}

// hangsOnExcuses reports whether the SLO is kept, but would not be if the excused requests had missed.
func (s *sloTally) hangsOnExcuses() bool {
	misses := s.judged - s.met
	return misses <= stats.MissesAllowed(s.slo.Objective, s.judged) &&
		misses+s.excused > stats.MissesAllowed(s.slo.Objective, s.judged+s.excused)
}

func (s *sloTally) verdict(key sloKey, stage int, seconds float64) Verdict {
	verdict := Verdict{
		Name: key.name, Target: key.target, Profile: key.profile, Stage: stage, Standing: sloMet,
		TTFT: s.slo.TTFT.Seconds(), TPOT: s.slo.TPOT.Seconds(), E2E: s.slo.E2E.Seconds(), Objective: s.slo.Objective,
		Judged: s.judged, Met: s.met, Attainment: divide(s.met, s.judged), MissedBy: s.missedBy,
		Errors:         maps.Clone(s.errors),
		Needed:         stats.SamplesNeeded(s.slo.Objective, s.judged-s.met),
		RequestGoodput: divide(s.met, seconds), TokenGoodput: divide(s.outputTokens, seconds),
	}
	switch {
	case s.judged-s.met > stats.MissesAllowed(s.slo.Objective, s.judged):
		verdict.Standing = SLOMissed
	case s.judged < verdict.Needed:
		verdict.Standing = tooFewSamples
	}
	return verdict
}

// worstVerdicts gives each SLO its verdict from the stage where it fared worst, so that a long easy
// stage cannot hide a miss in a short hard one.
func worstVerdicts(stages []Stage) []Verdict {
	worst := []Verdict{}
	for _, stage := range stages {
		for _, verdict := range stage.SLOs {
			at := slices.IndexFunc(worst, func(known Verdict) bool { return known.key() == verdict.key() })
			if at < 0 {
				worst = append(worst, verdict)
			} else if verdict.compare(worst[at]) >= 0 {
				worst[at] = verdict
			}
		}
	}
	return worst
}

// compare is positive if v is worse than other.
func (v Verdict) compare(other Verdict) int {
	return cmp.Or(cmp.Compare(v.Standing.rank(), other.Standing.rank()), cmp.Compare(other.Attainment, v.Attainment))
}
