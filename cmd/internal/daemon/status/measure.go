package status

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	loadconfig "github.com/llmload/llmload/loadgen/config"
)

// measure is a latency that an SLO can limit.
type measure int

const (
	ttft measure = iota
	tpot
	duration
	measures
)

var measureNames = [measures]struct{ short, long string }{
	ttft:     {"TTFT", "Time to first token"},
	tpot:     {"TPOT", "Time per output token"},
	duration: {"Duration", "Duration of a request"},
}

func (m measure) String() string { return measureNames[m].short }

// limitIn is 0 if the SLO has none.
func (m measure) limitIn(slo loadconfig.SLO) time.Duration {
	return [measures]time.Duration{ttft: slo.TTFT, tpot: slo.TPOT, duration: slo.E2E}[m]
}

// shownAs is for a reply that is not streamed, which shows nothing until its end.
func (f *flow) shownAs(m measure) measure {
	if m == ttft && !f.Streamed {
		return duration
	}
	return m
}

// latest has the last few values of a measure, in seconds, the newest first.
type latest [3]float32

func (l *latest) add(value time.Duration) {
	if value > 0 {
		*l = latest{float32(value.Seconds()), l[0], l[1]}
	}
}

// typical is 0 if there is no value yet.
func (l *latest) typical() float64 {
	if l[2] == 0 {
		return float64(l[0])
	}
	sorted := *l
	slices.Sort(sorted[:])
	return float64(sorted[1])
}

// sayLatency has three figures.
func sayLatency(seconds float64) string {
	value, unit := seconds, " s"
	if seconds < 0.9995 {
		value, unit = 1000*seconds, " ms"
	}
	rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.3g", value), 64) // It has just been written as a number.
	return strconv.FormatFloat(rounded, 'f', -1, 64) + unit
}

// sayWait is in whole seconds, so that it does not flicker.
func sayWait(wait time.Duration) string { return fmt.Sprintf("%d s", wait/time.Second) }

func sayCount(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

// nameSome names the first few.
func nameSome(names []string) string {
	const shown = 3
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
