package status

import (
	"cmp"
	"slices"
	"time"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen"
	loadconfig "github.com/llmload/llmload/loadgen/config"
)

// These shares of requests may go bad with no more said.
const (
	allowedShare = 0.01
	// allowedLosses is the threshold of LLMLoadSkipping.
	allowedLosses = 0.1
	// allowedOnAReplica is that of LLMLoadReplicaFailing. With less, one of a large fleet would always be in trouble
	// by chance. A thinner fault shows in the record of its model.
	allowedOnAReplica = 0.05
)

// record has a spell for each way in which requests go bad. A flow, a model and a profile each have one.
type record struct {
	// failed is out of the requests that say something of the server, wrong out of the answers that were checked,
	// spared out of the successes, and lost, the sends skipped or incomplete, out of all that were planned.
	failed, wrong, spared, lost spell
	slos                        []*attainment
	// leastAllowed raises every allowed share.
	leastAllowed float64
}

// attainment is the spell of the requests that miss an SLO.
type attainment struct {
	spell
	slo loadconfig.SLO
	// slow counts the spell's successes. over has how many of them passed each limit, and the latest that did.
	slow int32
	over [measures]excess
	// longestPhase is the most of the latest TTFT that missed, if the server told.
	longestPhase string
	// unjudged counts the successes in a row that said nothing of it.
	unjudged int32
}

type excess struct {
	count   int32
	seconds float32
}

// setSLOs keeps the history of each SLO whose limits have not changed.
func (r *record) setSLOs(slos []loadconfig.SLO) {
	after := make([]*attainment, len(slos))
	for i, slo := range slos {
		after[i] = cmp.Or(r.attainmentOf(slo), &attainment{slo: slo})
	}
	r.slos = after
}

func (r *record) attainmentOf(slo loadconfig.SLO) *attainment {
	for _, a := range r.slos {
		if a.slo == slo {
			return a
		}
	}
	return nil
}

func (r *record) addLost(count int, now time.Duration) {
	// A late sender can skip millions at once, and far fewer settle the matter.
	for range min(count, 1000) {
		r.lost.add(true, allowedLosses, now)
	}
}

// add is given the SLOs of the result's flow, which may be from before a reload.
func (r *record) add(result *loadgen.Result, slos []loadconfig.SLO, now time.Duration) {
	r.lost.add(result.Outcome == loadgen.Incomplete, allowedLosses, now)
	if result.Outcome == loadgen.Incomplete {
		return
	}
	allowed := max(allowedShare, r.leastAllowed)
	r.failed.add(result.Outcome == loadgen.Failure, allowed, now)
	if result.Outcome == loadgen.Success {
		r.spared.add(slices.Contains(result.Remarks, loadgen.RemarkFallback), allowed, now)
	}
	if len(result.Checks) > 0 {
		r.wrong.add(slices.Contains(result.Checks, datasets.Fail), allowed, now)
	}
	for _, a := range r.slos {
		if slices.Contains(slos, a.slo) {
			a.judge(result, max(1-a.slo.Objective, r.leastAllowed), now)
		}
	}
}

// addRelayed tells a gateway's record of a success of one of its backends, which answers for anything bad in it.
func (r *record) addRelayed(now time.Duration) {
	r.lost.add(false, allowedLosses, now)
	for _, s := range []*spell{&r.failed, &r.wrong, &r.spared} {
		s.add(false, allowedShare, now)
	}
	for _, a := range r.slos {
		a.add(false, 1-a.slo.Objective, now)
		a.unjudged = 0
	}
}

func (a *attainment) judge(result *loadgen.Result, allowed float64, now time.Duration) {
	judgement := result.Against(a.slo)
	if !judgement.Judged {
		if result.Outcome == loadgen.Success {
			a.unjudged = min(a.unjudged+1, convincingRun)
		}
		return
	}
	a.unjudged = 0
	if a.bad == 0 || a.isOver(now) {
		a.slow, a.over = 0, [measures]excess{}
	}
	a.add(!judgement.Met, allowed, now)
	if judgement.Met || result.Outcome != loadgen.Success {
		return
	}
	a.slow++
	note := func(m measure, missed bool, value time.Duration) {
		if missed {
			a.over[m] = excess{count: a.over[m].count + 1, seconds: float32(value.Seconds())}
		}
	}
	// A reply that is not streamed shows nothing until its end.
	note(ttft, judgement.MissedTTFT, cmp.Or(result.TTFT, result.Duration))
	note(tpot, judgement.MissedTPOT, result.TPOT)
	note(duration, judgement.MissedE2E, result.Duration)
	if judgement.MissedTTFT {
		a.longestPhase = mostOfTTFT(result)
	}
}

func mostOfTTFT(result *loadgen.Result) string {
	for _, part := range result.Phases {
		if 2*part.Time > result.TTFT {
			return part.Name
		}
	}
	return ""
}
