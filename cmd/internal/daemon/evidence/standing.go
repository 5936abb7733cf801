package evidence

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Standing is what a request is, beside the others that are kept now.
type Standing struct {
	Kind Kind `json:"kind"`
	// Label is a word or two, and Tone is bad, warn, unknown or quiet.
	// None is good: one request shows no server to be well.
	Label string `json:"label"`
	Tone  string `json:"tone"`
	// Summary says what is wrong with it, or else gives its figures.
	Summary string `json:"summary"`
}

// rank orders requests by how much they deserve a look, the most first.
type rank int

const (
	rankLatestFailure rank = iota
	rankSlow
	rankLatestRerouted
	rankRepeatedTrouble
	rankSample
	rankPlainSlowest
)

// judged is an entry with its standing.
type judged struct {
	entry
	Standing
	rank   rank
	excess float64
	// normal is the flow's quickest sample, or nil.
	normal *judged
}

type flowKey struct{ target, replica, profile, model string }

func (r *Request) flow() flowKey { return flowKey{r.Target, r.Replica, r.Profile, r.Model} }

// judgeAll needs all the entries of each flow that it is given. It returns them newest first.
func judgeAll(entries []entry) []*judged {
	all := make([]*judged, len(entries))
	for i := range entries {
		all[i] = &judged{entry: entries[i]}
	}
	slices.SortFunc(all, func(a, b *judged) int {
		return cmp.Or(b.Start.Compare(a.Start), cmp.Compare(a.RequestID, b.RequestID), cmp.Compare(a.Profile, b.Profile))
	})
	// After a slowdown, a period's sample is slow too. An earlier one then shows what was normal.
	normals := make(map[flowKey]*judged)
	for _, j := range all {
		if later := normals[j.flow()]; j.isSample && (later == nil || later.measured.exceeds(j.measured)) {
			normals[j.flow()] = j
		}
	}
	type troubleKey struct {
		flowKey
		kind  Kind
		about string
	}
	repeated := make(map[troubleKey]bool)
	for _, j := range all {
		j.normal = normals[j.flow()]
		if j.kind == "" {
			j.judgeSuccess()
			continue
		}
		j.judgeTrouble()
		key := troubleKey{j.flow(), j.kind, j.about}
		if repeated[key] {
			j.rank = rankRepeatedTrouble
		}
		repeated[key] = true
	}
	return all
}

func (j *judged) judgeTrouble() {
	j.Standing = Standing{Kind: j.kind, Label: j.about, Tone: "bad", Summary: j.Message}
	switch {
	case j.kind == Wrong:
		var reasons []string
		for _, name := range slices.Sorted(maps.Keys(j.FailedChecks)) {
			reasons = append(reasons, name+": "+j.FailedChecks[name].Why)
		}
		j.Label, j.Summary = "wrong answer", strings.Join(reasons, "\n")
	case j.kind == Rerouted:
		j.Tone, j.Summary, j.rank = "warn", j.figures(), rankLatestRerouted
	case j.Class == "":
		j.Label, j.Tone = string(j.Outcome), "warn"
	}
}

func (j *judged) judgeSuccess() {
	var normal timing
	if j.normal != nil {
		normal = j.normal.measured
	}
	switch j.excess = j.worstExcess(normal); {
	case j.excess > 0:
		j.Standing, j.rank = Standing{Kind: Slow, Label: "slow", Tone: "warn", Summary: j.excesses(normal)}, rankSlow
	case j.measured.exceeds(normal) && j.own != j.measured:
		asMeasured := speed{measured: j.measured, own: j.measured, streamed: j.streamed}
		summary := asMeasured.excesses(normal) + ", but llmload itself may have been held up"
		j.Standing, j.rank = Standing{Kind: Slow, Label: "maybe slow", Tone: "unknown", Summary: summary}, rankSlow
	case j.isSample:
		j.Standing, j.rank = Standing{Kind: Sample, Label: "typical", Tone: "quiet", Summary: j.figures()}, rankSample
	default:
		j.Standing = Standing{Kind: Slow, Label: "slowest", Tone: "quiet", Summary: j.figures()}
		j.rank = rankPlainSlowest
	}
}

// excesses names each figure that stands out, the worst first.
func (s *speed) excesses(normal timing) string {
	order := []measure{byWait, byTPOT, byDuration}
	slices.SortStableFunc(order, func(a, b measure) int {
		return cmp.Compare(s.excessBy(b, normal), s.excessBy(a, normal))
	})
	var parts []string
	for _, by := range order {
		// Without a stream, the wait is the duration.
		if s.excessBy(by, normal) == 0 || by == byWait && !s.streamed && s.missed[byDuration] > 0 {
			continue
		}
		var against []string
		if s.missed[by] > 0 {
			against = append(against, "limit "+inWords(s.missed[by]))
		}
		if normal[by] > 0 {
			against = append(against, "normally "+inWords(normal[by]))
		}
		parts = append(parts, fmt.Sprintf("%s (%s)", s.figure(by), strings.Join(against, ", ")))
	}
	return strings.Join(parts, " · ")
}

func (s *speed) figure(by measure) string {
	switch {
	case by == byTPOT:
		return "TPOT " + inWords(s.measured[by])
	case by == byWait && s.streamed:
		return "TTFT " + inWords(s.measured[by])
	}
	return "Duration " + inWords(s.measured[by])
}

func (s *speed) figures() string {
	if s.measured[byTPOT] == 0 {
		return s.figure(byWait)
	}
	return s.figure(byWait) + " · " + s.figure(byTPOT)
}

// inWords has three digits.
func inWords(d time.Duration) string {
	value, unit := d.Seconds(), " s"
	if value < 0.9995 {
		value, unit = value*1000, " ms"
	}
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64)
	return strconv.FormatFloat(value, 'f', -1, 64) + unit
}

// worstFirst puts what is older than the kept periods last, since a failure stays until another replaces it.
func worstFirst(now time.Time) func(a, b *judged) int {
	isRecent := func(j *judged) bool { return now.Sub(j.Start) < periods*period }
	return func(a, b *judged) int {
		return cmp.Or(trueFirst(isRecent(a), isRecent(b)), cmp.Compare(a.rank, b.rank), cmp.Compare(b.excess, a.excess))
	}
}
