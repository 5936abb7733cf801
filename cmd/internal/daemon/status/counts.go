package status

import (
	"slices"
	"time"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen"
	loadconfig "github.com/llmload/llmload/loadgen/config"
)

// counts is the history that a verdict rests on. A profile has one for all its traffic, and one for each model.
// The profile's lock guards them.
type counts struct {
	slos []*attainment
	// failed is out of the requests that say something of the server, wrong out of the answers
	// that were checked, and lost, the sends skipped or incomplete, out of all that were planned.
	failed, wrong, lost tallies
	// odd and spared, those that a spare answered, are out of the successes.
	odd, spared tallies
	lastRemark  loadgen.Remark
	lastLoss    loss
}

// loss is why a planned send told nothing of the server.
type loss struct {
	// reason is empty for a request that was incomplete.
	reason  loadgen.SkipReason
	message string
}

type attainment struct {
	slo    loadconfig.SLO
	missed tallies
}

// attainmentsFor keeps the history of each SLO whose limits have not changed.
func attainmentsFor(slos []loadconfig.SLO, before []*attainment) []*attainment {
	after := make([]*attainment, len(slos))
	for i, slo := range slos {
		if kept := slices.IndexFunc(before, func(a *attainment) bool { return a.slo == slo }); kept >= 0 {
			after[i] = before[kept]
		} else {
			after[i] = &attainment{slo: slo}
		}
	}
	return after
}

func (c *counts) addSkipped(reason loadgen.SkipReason, count int, now time.Duration) {
	lost := c.lost.at(now)
	lost.Some += count
	lost.Total += count
	c.lastLoss = loss{reason: reason}
}

// add is given the SLOs of the result's flow, which may be from before a reload.
func (c *counts) add(result *loadgen.Result, slos []loadconfig.SLO, now time.Duration) {
	c.lost.at(now).count(result.Outcome == loadgen.Incomplete)
	if result.Outcome == loadgen.Incomplete {
		c.lastLoss = loss{message: result.Message}
		return
	}
	c.failed.at(now).count(result.Outcome == loadgen.Failure)
	if result.Outcome == loadgen.Success {
		c.odd.at(now).count(len(result.Remarks) > 0)
		c.spared.at(now).count(slices.Contains(result.Remarks, loadgen.RemarkFallback))
	}
	if len(result.Remarks) > 0 {
		c.lastRemark = result.Remarks[0]
	}
	if len(result.Checks) > 0 {
		c.wrong.at(now).count(slices.Contains(result.Checks, datasets.Fail))
	}
	for _, a := range c.slos {
		if judgement := result.Against(a.slo); judgement.Judged && slices.Contains(slos, a.slo) {
			a.missed.at(now).count(!judgement.Met)
		}
	}
}
