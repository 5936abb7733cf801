package report

import (
	"cmp"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/mathext"

	"github.com/llmload/llmload/loadgen"
)

// Standing is how requests fared against an SLO's objective.
type Standing string

// The standings, from best to worst.
const (
	SLOMet        Standing = "met"
	TooFewSamples Standing = "too_few_samples"
	SLOMissed     Standing = "missed"
)

func (s Standing) rank() int { return slices.Index([]Standing{SLOMet, TooFewSamples, SLOMissed}, s) }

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
	return cmp.Or(cmp.Compare(k.name, other.name), cmp.Compare(k.target, other.target), cmp.Compare(k.profile, other.profile))
}

type sloTally struct {
	slo         loadgen.SLO
	judged, met int
	// measured counts the successes that had a figure for at least one limit.
	measured     int
	outputTokens int
	missedBy     Misses
}

// add returns whether r met the SLO.
func (s *sloTally) add(r *loadgen.Result) bool {
	met, judged := s.slo.Judge(r)
	if !judged {
		return false
	}
	s.judged++
	if r.Outcome == loadgen.Failure {
		s.missedBy.Error++
		return false
	}
	if met {
		s.met++
		s.outputTokens += r.OutputTokens
	}
	measured := false
	against := func(limit, value time.Duration, misses *int) {
		measured = measured || limit > 0 && value > 0
		if limit > 0 && value >= limit {
			*misses++
		}
	}
	against(s.slo.TTFT, r.TTFT, &s.missedBy.TTFT)
	against(s.slo.TPOT, r.TPOT, &s.missedBy.TPOT)
	against(s.slo.E2E, r.Duration, &s.missedBy.E2E)
	if measured {
		s.measured++
	}
	return met
}

func (s *sloTally) verdict(key sloKey, stage int, seconds float64) Verdict {
	verdict := Verdict{
		Name: key.name, Target: key.target, Profile: key.profile, Stage: stage, Standing: SLOMet,
		TTFT: s.slo.TTFT.Seconds(), TPOT: s.slo.TPOT.Seconds(), E2E: s.slo.E2E.Seconds(), Objective: s.slo.Objective,
		Judged: s.judged, Met: s.met, Attainment: divide(s.met, s.judged), MissedBy: s.missedBy,
		Needed:         SamplesNeeded(s.slo.Objective, s.judged-s.met),
		RequestGoodput: divide(s.met, seconds), TokenGoodput: divide(s.outputTokens, seconds),
	}
	switch {
	case s.judged-s.met > missesAllowed(s.slo.Objective, s.judged):
		verdict.Standing = SLOMissed
	case s.judged < verdict.Needed:
		verdict.Standing = TooFewSamples
	}
	return verdict
}

// missesAllowed is the most of so many requests that may miss. The small term keeps 1 - 0.9 from allowing 9 of 100.
func missesAllowed(objective float64, requests int) int {
	return int(math.Floor((1-objective)*float64(requests) + 1e-7))
}

// sloDoubt is the chance left that a server just short of the objective is said to have met it.
const sloDoubt = 0.01

// SamplesNeeded is the least n for which a server at exactly the objective has so few misses in n
// requests with a chance of sloDoubt at most. It is MLPerf's early-stopping bound.
func SamplesNeeded(objective float64, misses int) int {
	shown := func(met int) bool {
		return mathext.RegIncBeta(float64(met), float64(misses+1), objective) <= sloDoubt
	}
	low, high := 0, 1
	for !shown(high) && high < math.MaxInt/4 {
		low, high = high, 2*high
	}
	for high-low > 1 {
		if middle := (low + high) / 2; shown(middle) {
			high = middle
		} else {
			low = middle
		}
	}
	return high + misses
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
