package alerts

import (
	"fmt"
	"strings"
)

const (
	perCheck       = perModel + ", hash, check"
	notFingerprint = `check!="fingerprint"`
	checked        = "llmload:checks:increase30m"
	// surprise is how many standard deviations apart two shares must be. Chance gives it less than once in a million.
	surprise = 5
)

// qualityRules watch for replies that are quick and well formed, and wrong.
func (b builder) qualityRules() []rule {
	return []rule{
		// A profile's counts start once it has run unchanged for the whole window.
		b.record(checked, count(`llmload_checks_total{result!="inconclusive", `+notFingerprint+`}`, "30m", perModel+", replica, check, result")+`
			* on (`+perModel+`) group_left (hash) (
			  llmload:steady_profile:info and on (`+perModel+`, hash) llmload_profile_info offset 30m
			)`),
		b.record(checked+"_by_target", "sum without (replica) ("+checked+")"),
		b.checksRegressed(),
	}
}

// tally gives an expression for the failures, or for all verdicts, by what it is told of the result.
type tally func(result string) string

// risen is the share that failed now, where that is half as much again as then, and beyond chance.
// The arcsine of a share's root has the same spread at any share, so one limit serves for 0.2% and for 20%.
func risen(now, then tally) string {
	share := func(t tally) string { return "(" + t(`="fail"`) + " / " + t(`!=""`) + ")" }
	angle := func(t tally) string { return "asin(sqrt(clamp(" + share(t) + ", 0, 1)))" }
	return fmt.Sprintf("%s > 1.5 * %s\nand 2 * (%s - %s)\n> %d * sqrt(1 / %s + 1 / %s)", share(now), share(then), angle(now), angle(then), surprise, now(`!=""`), then(`!=""`))
}

// checksRegressed sets a target against its last three days, and each replica against the others.
// The long window is for low rates.
func (b builder) checksRegressed() rule {
	// Each answer is in 15 of the recorded windows.
	over := func(series, by, window string) tally {
		return func(result string) string {
			if window == "" {
				return fmt.Sprintf("sum by (%s) (%s{result%s})", by, series, result)
			}
			return fmt.Sprintf("(sum by (%s) (sum_over_time(%s{result%s}%s)) / 15)", by, series, result, window)
		}
	}
	var replicas, targets string
	for _, window := range [][2]string{{"", "[3d] offset 1h"}, {"[6h]", "[3d] offset 7h"}} {
		own, whole := over(checked, perCheck+", replica", window[0]), over(checked+"_by_target", perCheck, window[0])
		others := func(result string) string {
			return "(" + whole(result) + " - on (" + perCheck + ") group_right () " + own(result) + ")"
		}
		replicas += "(" + risen(own, others) + ")\nor "
		targets += "\nor on (" + perCheck + ") (" + risen(whole, over(checked+"_by_target", perCheck, window[1])) + ")"
	}
	return b.alert(alert{
		name: "LLMLoadChecksRegressed", severity: warning, wait: "4m",
		expr:    "max without (hash) (\n(" + strings.TrimSuffix(replicas, "\nor ") + ")" + targets + "\n)",
		summary: theServer + " gives more wrong answers",
		description: theShare + " of the answers of {{ $labels.model }} on " + theServer + " (profile {{ $labels.profile }}) fail check {{ $labels.check }}, which is more than " +
			"{{ if $labels.replica }}on the other replicas{{ else }}before{{ end }}.",
	})
}

// modelChanged takes the shortest window that has enough probes, so it needs about twenty at any rate.
func (b builder) modelChanged() rule {
	const by = perModel + ", replica"
	var windows []string
	for _, window := range []string{"2m", "10m", "1h"} {
		windows = append(windows, count(`llmload_checks_total{check="fingerprint", result="fail"}`, window, by)+
			"\n/ ("+count(`llmload_checks_total{check="fingerprint", result!="inconclusive"}`, window, by)+" >= 10)")
	}
	return b.alert(alert{
		name: "LLMLoadModelChanged", severity: warning, wait: "1m",
		expr:        "(\n" + strings.Join(windows, "\nor ") + "\n) > 0.5",
		summary:     theServer + " serves a changed model",
		description: theShare + " of the latest fingerprints of {{ $labels.model }} on " + theServer + " (profile {{ $labels.profile }}) differ from the reference by more than noise.",
	})
}
