package report

import (
	"fmt"
	"math"
	"strings"
)

// The plot's edges, in the units of the template's view box.
const (
	plotLeft, plotRight = 58.0, 408.0
	plotTop, plotBottom = 12.0, 204.0
)

// labelRoom leaves space above a limit for its name.
const labelRoom = 1.08

// chart is a line chart, laid out for the template.
type chart struct {
	Title, XTitle  string
	XTicks, YTicks []tick
	Lines          []line
	Limits         []tick
}

type tick struct {
	At    float64
	Label string
}

type line struct {
	Name string
	// Shade picks the line's colour.
	Shade  int
	Points []point
}

type point struct {
	X, Y float64
	Tip  string
}

// Path is the line's points, as SVG takes them.
func (l line) Path() string {
	var path strings.Builder
	for _, p := range l.Points {
		fmt.Fprintf(&path, "%g,%g ", p.X, p.Y)
	}
	return path.String()
}

// axis places values from 0 at its first tick to 1 at its last.
type axis struct {
	ticks []tick
	log   bool
}

func (a axis) place(value, from, to float64) float64 {
	low, high := a.ticks[0].At, a.ticks[len(a.ticks)-1].At
	if a.log {
		low, high, value = math.Log(low), math.Log(high), math.Log(max(value, low))
	}
	return math.Round((from+(value-low)/(high-low)*(to-from))*10) / 10
}

func (a axis) placed(from, to float64) []tick {
	var ticks []tick
	for _, t := range a.ticks {
		ticks = append(ticks, tick{a.place(t.At, from, to), t.Label})
	}
	return ticks
}

// linearAxis runs from 0 past high in round steps.
func linearAxis(high float64, label func(float64) string) axis {
	if !(high > 0) {
		high = 1
	}
	step := math.Pow(10, math.Floor(math.Log10(high/5)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if high/(step*factor) <= 5 {
			step *= factor
			break
		}
	}
	ticks := []tick{{0, "0"}}
	for i := 1.0; (i-1)*step < high; i++ {
		ticks = append(ticks, tick{i * step, label(i * step)})
	}
	return axis{ticks: ticks}
}

// valueAxis turns logarithmic where a linear axis would flatten the lower values.
func valueAxis(low, high float64, label func(float64) string) axis {
	if low <= 0 || high/low < 30 {
		return linearAxis(high, label)
	}
	logarithmic := axis{log: true}
	for power := math.Floor(math.Log10(low)); power <= math.Ceil(math.Log10(high)); power++ {
		logarithmic.ticks = append(logarithmic.ticks, tick{math.Pow(10, power), label(math.Pow(10, power))})
	}
	return logarithmic
}

// layOut turns the values of c's points and limits into positions. It returns nil if there is no point.
func (c chart) layOut(x axis, label func(float64) string) *chart {
	low, high, points := math.Inf(1), 0.0, 0
	for _, line := range c.Lines {
		for _, p := range line.Points {
			if p.Y > 0 {
				low = min(low, p.Y)
			}
			high = max(high, p.Y)
			points++
		}
	}
	if points == 0 {
		return nil
	}
	// A limit far above every point would only squash them.
	var limits []tick
	top := high
	for _, limit := range c.Limits {
		if limit.At <= 5*high {
			limits = append(limits, limit)
			low, top = min(low, limit.At), max(top, limit.At*labelRoom)
		}
	}
	y := valueAxis(low, top, label)
	for _, line := range c.Lines {
		for i, p := range line.Points {
			line.Points[i] = point{x.place(p.X, plotLeft, plotRight), y.place(p.Y, plotBottom, plotTop), p.Tip}
		}
	}
	for i, limit := range limits {
		limits[i].At = y.place(limit.At, plotBottom, plotTop)
	}
	c.XTicks, c.YTicks, c.Limits = x.placed(plotLeft, plotRight), y.placed(plotBottom, plotTop), limits
	return &c
}
