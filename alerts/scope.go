package alerts

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"
)

// scope fits plain PromQL to the user's selector, kept labels and speed-up, so that the rules can be
// written, and read, without them.
type scope struct {
	// raw narrows llmload's own series, and recorded those that the rules record.
	raw, recorded []string
	kept          []string
	speedup       int
	token         *regexp.Regexp
}

func newScope(o Options) (scope, error) {
	matchers, err := parseSelector(o.Selector)
	if err != nil {
		return scope{}, fmt.Errorf("--selector: %w", err)
	}
	s := scope{
		kept:    slices.Clone(o.KeepLabels),
		speedup: o.Speedup,
		token:   regexp.MustCompile(`llmload[_:][\w:]+(?:\{[^}]*\})?|\b(?:by|on) \(target\b|seconds\(\w+\)|\b\d+[smhdw]\b`),
	}
	for _, m := range matchers {
		if m.label != "target" && reserved(m.label) && !m.matchesAbsent() {
			return scope{}, fmt.Errorf("--selector: %s would hide the series that have no %s label; leave values out with != or !~ instead", m, m.label)
		}
		// A label with one value splits no sum. Keeping it lets two rule sets share a Prometheus.
		if m.operator == "=" && !reserved(m.label) {
			s.kept = append(s.kept, m.label)
		}
	}
	slices.Sort(s.kept)
	s.kept = slices.Compact(s.kept)
	for _, m := range matchers {
		s.raw = append(s.raw, m.String())
		if m.label == "target" || slices.Contains(s.kept, m.label) {
			s.recorded = append(s.recorded, m.String())
		}
	}
	return s, nil
}

// apply rewrites expr in one pass, so it never reads the user's text. It adds the selector to each
// series and the kept labels to each list that starts with target, shortens each duration, and
// turns seconds(5m) into a number.
func (s scope) apply(expr string) string {
	return s.token.ReplaceAllStringFunc(expr, func(token string) string {
		switch {
		case strings.HasPrefix(token, "llmload"):
			return s.narrow(token)
		case strings.HasSuffix(token, "(target"):
			return strings.Join(append([]string{token}, s.kept...), ", ")
		case strings.HasPrefix(token, "seconds("):
			return number(s.shorten(token[len("seconds(") : len(token)-1]).Seconds())
		}
		return s.duration(token)
	})
}

// prose shortens the durations that an annotation mentions.
func (s scope) prose(text string) string {
	return regexp.MustCompile(`"[^"]*"|\b\d+[smhdw]\b`).ReplaceAllStringFunc(text, func(token string) string {
		if token[0] == '"' {
			return token
		}
		return s.duration(token)
	})
}

// processMetrics lack the targets' labels, which the selector may name. Rules join them to
// llmload_target_replicas instead.
var processMetrics = []string{"llmload_paused", "llmload_clock_timestamp_seconds", "llmload_frozen_seconds_total", "llmload_config_last_reload_successful"}

func (s scope) narrow(series string) string {
	name, own, _ := strings.Cut(strings.TrimSuffix(series, "}"), "{")
	matchers := s.raw
	if strings.HasPrefix(name, "llmload:") {
		matchers = s.recorded
	}
	if len(matchers) == 0 || slices.Contains(processMetrics, name) {
		return series
	}
	if own != "" {
		matchers = append([]string{own}, matchers...)
	}
	return name + "{" + strings.Join(matchers, ", ") + "}"
}

func (s scope) duration(text string) string {
	if text == "" || s.speedup == 1 {
		return text
	}
	return model.Duration(s.shorten(text)).String()
}

func (s scope) shorten(text string) time.Duration {
	d, err := model.ParseDuration(text)
	if err != nil {
		panic(err) // only the rules' own literals come here
	}
	return (time.Duration(d) / time.Duration(s.speedup)).Round(time.Millisecond)
}

// lookup is a template pipeline that queries a recorded series with the alert's own labels.
// In query, LABELS stands for the matchers. Label values are quoted when the alert fires.
func (s scope) lookup(query string, labels ...string) string {
	var matchers, values []string
	for _, label := range slices.Concat(labels, s.kept) {
		matchers = append(matchers, label+"=%q")
		values = append(values, "$labels."+label)
	}
	query = strings.Replace(query, "LABELS", strings.Join(matchers, ","), 1)
	return fmt.Sprintf("printf %q %s | query", query, strings.Join(values, " "))
}

func number(value float64) string { return strconv.FormatFloat(value, 'g', 6, 64) }
