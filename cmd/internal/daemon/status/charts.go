package status

import (
	"cmp"
	"slices"
	"time"
)

// chartView draws one measure of the profiles that share a limit on it, so that no line is set against a limit that
// does not judge it.
type chartView struct {
	Title string `json:"title"`
	// Limit is in seconds, or 0. Caption says what it is.
	Limit   float64    `json:"limit"`
	Caption string     `json:"caption"`
	Lines   []lineView `json:"lines"`
}

type lineView struct {
	Profile string `json:"profile"`
	// Index is the profile's place in the card, which gives its colour.
	Index  int          `json:"index"`
	Points [][3]float32 `json:"points"`
	// FailedAt has the age of each step with an error.
	FailedAt []float32 `json:"failedAt"`
	// LongestGap is the most seconds between two points that a line joins.
	LongestGap float64 `json:"longestGap"`
}

// plot is a profile that is to be drawn.
type plot struct {
	profile  *profile
	index    int
	measures []measure
	limits   [measures]limit
	recent   time.Duration
	isSlow   bool
}

// limit is the tightest on a measure. Its zero is none.
type limit struct {
	value time.Duration
	slo   string
}

func plotOf(index int, readings []reading, v verdict) plot {
	newest := readings[len(readings)-1]
	f := newest.flow
	p := plot{profile: f.profile, index: index, measures: measuresOf(f), recent: newest.recent}
	p.isSlow = slices.ContainsFunc(v, func(f finding) bool { return f.slo != "" && f.health.isTrouble() })
	for _, slo := range f.SLOs {
		for m := range measures {
			drawnAs := f.shownAs(m)
			if value, tightest := m.limitIn(slo), p.limits[drawnAs].value; value > 0 && (tightest == 0 || value < tightest) {
				p.limits[drawnAs] = limit{value, slo.Name}
			}
		}
	}
	return p
}

// leadOf is the first profile with the tightest limit.
func leadOf(plots []plot) plot {
	tightest := func(p plot) time.Duration {
		return cmp.Or(p.limits[ttft].value, p.limits[duration].value, p.limits[tpot].value, mostRecent)
	}
	return slices.MinFunc(plots, func(a, b plot) int { return cmp.Compare(tightest(a), tightest(b)) })
}

// viewCharts draws all profiles, or else the lead, those under its limits, and any that is slow.
func viewCharts(plots []plot, all bool, clock func() time.Duration) (charts []chartView) {
	lead := leadOf(plots)
	plots = append([]plot{lead}, slices.DeleteFunc(slices.Clone(plots), func(p plot) bool {
		return p.index == lead.index || !all && !p.isSlow && p.limits != lead.limits
	})...)
	for _, p := range plots {
		for _, m := range p.measures {
			chart := chartView{Title: measureNames[m].long, Limit: p.limits[m].value.Seconds(), Caption: "no limit"}
			if chart.Limit > 0 {
				chart.Caption = "limit " + sayLatency(chart.Limit) + " (" + p.limits[m].slo + ")"
			}
			i := slices.IndexFunc(charts, func(c chartView) bool {
				return c.Title == chart.Title && c.Caption == chart.Caption
			})
			if i < 0 {
				i, charts = len(charts), append(charts, chart)
			}
			charts[i].Lines = append(charts[i].Lines, p.line(m, clock))
		}
	}
	return charts
}

func (p plot) line(m measure, clock func() time.Duration) lineView {
	p.profile.mu.Lock()
	defer p.profile.mu.Unlock()
	now := clock()
	line := lineView{
		Profile:    p.profile.profile,
		Index:      p.index,
		Points:     p.profile.past.latencies[m].points(now),
		FailedAt:   []float32{},
		LongestGap: p.recent.Seconds(),
	}
	for start, failed := range p.profile.past.failed.last(now) {
		if failed.Some > 0 {
			line.FailedAt = append(line.FailedAt, age(start, now))
		}
	}
	return line
}
