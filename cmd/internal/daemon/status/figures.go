package status

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	loadconfig "github.com/llmload/llmload/loadgen/config"
)

const noValue = "–"

type figureView struct {
	Label string `json:"label"`
	Value string `json:"value"`
	Tone  string `json:"tone"`
}

// sloView is an SLO's line. Its Health is met, missed, recovering, too few to tell or not judged.
type sloView struct {
	Name  string `json:"name"`
	Terms string `json:"terms"`
	findingView
}

// measuresOf are those that are shown for a flow.
func measuresOf(f *flow) []measure {
	switch {
	case !f.Streamed:
		return []measure{duration}
	case slices.ContainsFunc(f.SLOs, func(slo loadconfig.SLO) bool { return slo.E2E > 0 }):
		return []measure{ttft, tpot, duration}
	default:
		return []measure{ttft, tpot}
	}
}

// figuresOf takes readings of one profile.
func (t judged) figuresOf(readings []reading) []figureView {
	figures := []figureView{}
	for _, m := range measuresOf(readings[len(readings)-1].flow) {
		if t.probed {
			figures = append(figures, figureOf(m, readings))
		} else {
			figures = append(figures, figureView{Label: m.String(), Value: noValue, Tone: toneUnknown})
		}
	}
	return figures
}

// figureOf is the value that the verdict holds against the flows, or else that of the median flow.
func figureOf(m measure, readings []reading) figureView {
	var worst symptom
	var values []float64
	for _, r := range readings {
		if r.seconds[m] > 0 {
			values = append(values, r.seconds[m])
		}
		for _, s := range r.symptoms {
			if s.over[m] > 0 && (worst.over[m] == 0 || s.count.Some > worst.count.Some) {
				worst = s
			}
		}
	}
	slices.Sort(values)
	switch {
	case worst.stillOpen:
		wait := time.Duration(worst.over[m] * float64(time.Second))
		return figureView{Label: m.String(), Value: "over " + sayWait(wait), Tone: worst.health.tone()}
	case worst.over[m] > 0:
		return figureView{Label: m.String(), Value: sayLatency(worst.over[m]), Tone: worst.health.tone()}
	case len(values) > 0:
		return figureView{Label: m.String(), Value: sayLatency(values[len(values)/2])}
	default:
		return figureView{Label: m.String(), Value: noValue, Tone: toneUnknown}
	}
}

// countsOf colours a count only while the verdict holds it against the profile.
func countsOf(v verdict, failed, wrong, lost tally) []figureView {
	count := func(label string, of tally, fits func(health) bool) figureView {
		return figureView{Label: label, Value: strconv.Itoa(of.Some), Tone: cmp.Or(v.toneOf(fits), toneUnknown)}
	}
	counts := []figureView{
		{Label: "Requests", Value: strconv.Itoa(failed.Total), Tone: toneUnknown},
		count("Errors", failed, func(h health) bool { return h.isErrors() || h == keyRefused }),
		count("Skipped", lost, health.isLoss),
	}
	if wrong.Total > 0 {
		counts = append(counts, count("Wrong answers", wrong, func(h health) bool {
			return h == failingChecks || h == someWrong
		}))
	}
	return counts
}

// viewSLO is the verdict on a profile's readings, by only the symptoms that bear on the SLO.
func (p *Page) viewSLO(t judged, slo loadconfig.SLO, readings []reading, lastMiss time.Duration) sloView {
	worst := t.verdict[0]
	if t.probed {
		v := judge(bySLO(readings, slo))
		// A miss in one place is not undone by what can't be judged in another.
		worst = v[max(0, slices.IndexFunc(v, func(f finding) bool { return f.health == missingSLO }))]
	}
	v := sloView{Name: slo.Name, Terms: termsOf(slo)}
	switch {
	case worst.health.isWell():
		v.Health, v.Tone = "met", toneGood
		v.Last, v.LastLabel = p.timeOf(lastMiss), "last miss"
		return v
	case worst.health == missingSLO:
		v.Health, v.Tone = "missed", worst.health.tone()
	case worst.health == recovering, worst.health == unsure:
		v.Health, v.Tone = strings.ToLower(worst.health.String()), worst.health.tone()
	default:
		v.Health, v.Tone, v.Reason = "not judged", toneUnknown, worst.sentence(t.name)
		return v
	}
	v.Extent, v.Since = worst.extent(), p.timeOf(worst.since)
	v.Last, v.LastLabel = p.timeOf(worst.last), "last miss"
	if len(worst.who) > 0 {
		v.Reason = "on " + nameSome(worst.who)
	}
	return v
}

// bySLO keeps the symptoms that bear on an SLO. To it, a miss is a miss, however it came about.
func bySLO(readings []reading, slo loadconfig.SLO) []reading {
	kept := slices.Clone(readings)
	for i, r := range readings {
		kept[i].symptoms = nil
		for _, s := range r.symptoms {
			if s.slo == slo.Name && s.health != unjudged {
				s.state, s.counted = "missing it", "missed"
			}
			s.implied = false
			if s.slo == slo.Name || s.bearsOnJudging(slo) {
				kept[i].symptoms = append(kept[i].symptoms, s)
			}
		}
	}
	return kept
}

// bearsOnJudging is for a symptom that says whether there are requests for an SLO to judge.
func (s symptom) bearsOnJudging(slo loadconfig.SLO) bool {
	return s.health == keyRefused || s.health == hanging || s.health >= asleep ||
		s.health == spareAnswering && slo.HasLimits() && 2*s.count.Some > s.count.Total
}

func termsOf(slo loadconfig.SLO) string {
	var limits []string
	for m := range measures {
		if limit := m.limitIn(slo); limit > 0 {
			limits = append(limits, fmt.Sprintf("%v %s", m, sayLatency(limit.Seconds())))
		}
	}
	share := strconv.FormatFloat(100*slo.Objective, 'g', 8, 64) + "%"
	if limits == nil {
		return share + " succeed"
	}
	return share + " within " + strings.Join(limits, ", ")
}
