package bench

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/llmload/llmload/cmd/internal/bench/report"
	"github.com/llmload/llmload/cmd/internal/stats"
)

const (
	redrawInterval = 250 * time.Millisecond
	lineInterval   = 10 * time.Second
	eraseLine      = "\r\x1b[K"
)

// progress tells how a run is going: in one line that is redrawn on a terminal, and else in plain lines.
type progress struct {
	out io.Writer
	// terminal is nil unless out is one.
	terminal *os.File
}

func newProgress(out io.Writer) *progress {
	p := &progress{out: out}
	if file, isFile := out.(*os.File); isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		p.terminal = file
	}
	return p
}

func (p *progress) say(line string) { fmt.Fprintln(p.out, report.Printable(line)) }

// follow shows a stage until wait returns.
func (p *progress) follow(wait func(), meter *report.Meter, windows []*window, measured bool) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		wait()
	}()
	interval := lineInterval
	if p.terminal != nil {
		interval = redrawInterval
		defer fmt.Fprint(p.out, eraseLine)
	}
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-done:
			return
		case <-ticker.C:
			p.show(meter.Progress(), windows, measured)
		}
	}
}

func (p *progress) show(now report.Progress, windows []*window, measured bool) {
	phase, share := finished, 1.0
	for _, w := range windows {
		if lanePhase, laneShare := w.progress(); lanePhase < phase || lanePhase == phase && laneShare < share {
			phase, share = lanePhase, laneShare
		}
	}
	if !measured {
		phase = warmingUp
	}
	state := []string{"warm-up", "running", "cool-down", "draining"}[phase]
	if share >= 0 && phase != finished {
		state += fmt.Sprintf(" %.0f%%", 100*share)
	}
	line := fmt.Sprintf("%s: %d done, %d failed, ", state, now.Done, now.Errors)
	if now.Skipped > 0 {
		line += fmt.Sprintf("%d SKIPPED, ", now.Skipped)
	}
	line += fmt.Sprintf("%d in flight", now.InFlight)
	line += speeds(now.TTFT, now.TPOT, now.Latency, now.OutputTokensPerSecond)
	if p.terminal == nil {
		p.say("  " + line)
		return
	}
	// A line that wrapped could not be erased.
	width, _, _ := term.GetSize(int(p.terminal.Fd()))
	if width <= 0 {
		width = 80
	}
	if width >= 120 {
		const barWidth = 16
		filled := int(max(share, 0) * barWidth)
		line = "[" + strings.Repeat("#", filled) + strings.Repeat(".", barWidth-filled) + "] " + line
	}
	line = "  " + line
	fmt.Fprint(p.out, eraseLine+line[:min(len(line), width-1)])
}

func speeds(ttft, tpot, latency, tokensPerSecond float64) string {
	switch {
	case latency == 0:
		return ""
	case ttft == 0:
		return fmt.Sprintf("; p50 latency %s; %s tokens/s", report.Time(latency), report.Number(tokensPerSecond))
	}
	return fmt.Sprintf("; p50 TTFT %s, TPOT %s; %s tokens/s",
		report.Time(ttft), report.Time(tpot), report.Number(tokensPerSecond))
}

func stageLine(stage report.Stage) string {
	median := func(d *stats.Distribution) float64 {
		if d == nil {
			return 0
		}
		return d.Median
	}
	done := stage.Successes
	line := fmt.Sprintf("  %d succeeded, %d failed", done.Count, stage.Failures.Count) +
		speeds(median(done.Latency.TTFT), median(done.Latency.TPOT), median(done.Latency.Request),
			done.Throughput.OutputTokens)
	parts := []string{line}
	for _, verdict := range stage.SLOs {
		if verdict.Standing == report.SLOMissed {
			parts = append(parts, "missed "+verdict.Subject(stage.SLOs))
		}
	}
	return strings.Join(parts, "; ")
}
