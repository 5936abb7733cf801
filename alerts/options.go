package alerts

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/llmload/llmload/internal/catalog"
	"github.com/llmload/llmload/internal/weburl"
)

// Options shapes the rules. Start from DefaultOptions.
type Options struct {
	// Selector holds label matchers for llmload's series, such as job="llmload".
	Selector string
	// KeepLabels are carried through every sum, to reach the alerts.
	KeepLabels []string
	// NativeHistograms is for a Prometheus that stores native histograms.
	NativeHistograms bool
	// RunbookURL is the page that has a section for each alert.
	RunbookURL string
	// StatusURL is where people reach the status page. By default, alerts link to the address that is scraped.
	StatusURL string
	// Speedup divides every window, wait and interval, for a drill.
	Speedup int

	// MinMissed is the number of misses below which no SLO alert fires.
	MinMissed int
	// MinRegression is the least slowdown of a decode step that counts. Other work, and a noisy past, need more.
	MinRegression float64
	// Creep is the same for a slowdown over days.
	Creep float64
	// SlowReplica is how much slower than its peers a replica may be.
	SlowReplica float64
	// ErrorRatio, CheckFailureRatio and SkipRatio are the shares of requests that warn.
	ErrorRatio, CheckFailureRatio, SkipRatio float64
	// CachedRatio is the share of the canary's prompt tokens that may come from a prefix cache.
	CachedRatio float64
	// KVCacheUsage and Waiting are the levels at which a server's cache and queue count as full.
	KVCacheUsage float64
	Waiting      int
	// Gap is the pause between outputs that counts as a stutter.
	Gap time.Duration
	// ScheduleDelay is the delay of a send past which llmload counts as late.
	ScheduleDelay time.Duration
}

// DefaultOptions returns the options of the committed rule files.
func DefaultOptions() Options {
	return Options{
		RunbookURL:        "https://github.com/llmload/llmload/blob/main/docs/runbook.md",
		Speedup:           1,
		MinMissed:         10,
		MinRegression:     0.07,
		Creep:             0.1,
		SlowReplica:       0.5,
		ErrorRatio:        0.05,
		CheckFailureRatio: 0.2,
		SkipRatio:         0.1,
		CachedRatio:       0.5,
		KVCacheUsage:      0.95,
		Waiting:           8,
		Gap:               time.Second,
		ScheduleDelay:     20 * time.Millisecond,
	}
}

const maxSpeedup = 60

// validate names each option by its flag, which is how most users meet it.
func (o Options) validate() error {
	for _, limit := range []struct {
		flag             string
		value, low, high float64
	}{
		{"speedup", float64(o.Speedup), 1, maxSpeedup},
		{"threshold.min-missed", float64(o.MinMissed), 1, 1e6},
		{"threshold.regression", o.MinRegression, 0.01, 5},
		{"threshold.creep", o.Creep, 0.01, 5},
		{"threshold.slow-replica", o.SlowReplica, 0.01, 5},
		{"threshold.errors", o.ErrorRatio, 0, 0.999},
		{"threshold.check-failures", o.CheckFailureRatio, 0, 0.999},
		{"threshold.skipped", o.SkipRatio, 0, 0.999},
		{"threshold.cached", o.CachedRatio, 0, 1},
		{"threshold.kv-cache", o.KVCacheUsage, 0, 1},
		{"threshold.waiting", float64(o.Waiting), 0, 1e6},
	} {
		if !(limit.value >= limit.low && limit.value <= limit.high) {
			return fmt.Errorf("--%s is %v, but must be from %v to %v (a share of 20%% is written 0.2)",
				limit.flag, limit.value, limit.low, limit.high)
		}
	}
	if o.Gap <= 0 || o.ScheduleDelay <= 0 {
		return fmt.Errorf("--threshold.gap (%s) and --threshold.schedule-delay (%s) must be above zero",
			o.Gap, o.ScheduleDelay)
	}
	// The rules take the text as it is, and add a fragment of their own.
	page, err := weburl.Parse(o.RunbookURL)
	padded := strings.TrimSpace(o.RunbookURL) != o.RunbookURL
	if err != nil || padded || page.User != nil || strings.Contains(o.RunbookURL, "#") {
		return fmt.Errorf("--runbook-url must be a whole URL with no password and no #fragment, such as %s",
			DefaultOptions().RunbookURL)
	}
	return validateKept(o.KeepLabels)
}

func validateKept(labels []string) error {
	name := regexp.MustCompile(`^[a-zA-Z_]\w*$`)
	for _, label := range labels {
		if !name.MatchString(label) {
			return fmt.Errorf("--keep-label %q is not a label name; give the flag once for each label", label)
		}
		if reserved(label) {
			return fmt.Errorf("--keep-label %q is a label that the rules use themselves; name one of your own", label)
		}
	}
	return nil
}

// reserved says whether a label has a meaning in llmload's traffic series or in the rules.
func reserved(label string) bool {
	ofRules := []string{"le", "window", "statistic", "severity", "alertname", "hop", "via", "symptom"}
	if strings.HasPrefix(label, "__") || slices.Contains(ofRules, label) {
		return true
	}
	return slices.ContainsFunc(catalog.All(), func(metric *catalog.Metric) bool {
		return metric != catalog.BuildInfo && metric != catalog.ServedInfo && slices.Contains(metric.Labels, label)
	})
}
