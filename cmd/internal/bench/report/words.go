package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/llmload/llmload/cmd/internal/stats"
)

// Number writes a value to three significant digits, or whole if it has more before the point.
func Number(value float64) string {
	if math.Abs(value) < 1000 {
		value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64)
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return strconv.FormatFloat(value, 'f', 0, 64)
}

// Time writes seconds in the unit that suits them. Zero was not measured.
func Time(seconds float64) string {
	switch {
	case seconds == 0:
		return "-"
	case seconds < 0.9995:
		return Number(seconds*1000) + " ms"
	}
	return Number(seconds) + " s"
}

// Percent rounds down, so that a share just short of an objective never reads as reaching it.
func Percent(share float64) string {
	return strconv.FormatFloat(math.Floor(share*1e5+1e-6)/1e3, 'f', -1, 64) + "%"
}

// Printable keeps a server's or a file's words from moving a terminal's cursor.
func Printable(text string) string {
	return strings.Map(func(letter rune) rune {
		if unicode.IsControl(letter) || unicode.Is(unicode.Bidi_Control, letter) {
			return ' '
		}
		return letter
	}, text)
}

func counted(count int, one, many string) string {
	if count == 1 {
		return "1 " + one
	}
	return strconv.Itoa(count) + " " + many
}

func (s Standing) String() string {
	if s == tooFewSamples {
		return "met on too few samples"
	}
	return string(s)
}

// Limits describes the SLO.
func (v Verdict) Limits() string {
	var limits []string
	for i, limit := range []float64{v.TTFT, v.TPOT, v.E2E} {
		if limit > 0 {
			limits = append(limits, []string{"TTFT", "TPOT", "latency"}[i]+" < "+Time(limit))
		}
	}
	if len(limits) == 0 {
		limits = []string{"success"}
	}
	return strings.Join(limits, ", ") + " for " + Percent(v.Objective)
}

// Evidence says why the verdict is what it is.
func (v Verdict) Evidence() string {
	text := fmt.Sprintf("%d of %d met it (%s)", v.Met, v.Judged, Percent(v.Attainment))
	var causes []string
	for i, count := range []int{v.MissedBy.TTFT, v.MissedBy.TPOT, v.MissedBy.E2E, v.MissedBy.Error} {
		if count > 0 {
			cause := []string{" over on TTFT", " over on TPOT", " over on latency", " failed"}[i]
			causes = append(causes, strconv.Itoa(count)+cause)
		}
	}
	if len(causes) > 0 {
		text += "; " + strings.Join(causes, ", ")
	}
	if len(v.Errors) > 0 {
		text += " (" + errorCauses(v.Errors) + ")"
	}
	if v.Standing == tooFewSamples {
		text += fmt.Sprintf("; showing the objective takes %d", v.Needed)
	}
	return text
}

// errorCauses gives the count and the first cause of each class, the commonest first.
func errorCauses(errors map[string]ErrorCount) string {
	classes := slices.SortedFunc(maps.Keys(errors), func(a, b string) int {
		return cmp.Or(cmp.Compare(errors[b].Count, errors[a].Count), cmp.Compare(a, b))
	})
	var causes []string
	for _, class := range classes {
		cause := strings.TrimSuffix(errors[class].Example, ".")
		causes = append(causes, fmt.Sprintf("%d %s: %s", errors[class].Count, class, cause))
	}
	return strings.Join(causes, "; ")
}

// Subject names the verdict's SLO, with its target and profile if the SLO has other verdicts among all.
func (v Verdict) Subject(all []Verdict) string {
	for _, other := range all {
		if other.Name == v.Name && other.key() != v.key() {
			return v.Name + " (" + strings.TrimPrefix(v.Target+", ", ", ") + v.Profile + ")"
		}
	}
	return v.Name
}

type namedLatency struct {
	key, name string
	*stats.Distribution
}

func (l Latency) named() []namedLatency {
	return []namedLatency{
		{stats.TTFT, "TTFT", l.TTFT},
		{"time_to_first_answer_token", "First answer token", l.FirstAnswer},
		{stats.TPOT, "TPOT", l.TPOT},
		{"inter_token_latency", "ITL", l.ITL},
		{"normalized_time_per_output_token", "Normalized TPOT", l.NormalizedTPOT},
		{stats.RequestLatency, "Request latency", l.Request},
	}
}
