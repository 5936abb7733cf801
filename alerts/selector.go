package alerts

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"
)

const maxSelectorBytes = 4096

// parseSelector reads label matchers as PromQL writes them, with or without the braces.
func parseSelector(text string) ([]*labels.Matcher, error) {
	if len(text) > maxSelectorBytes {
		return nil, fmt.Errorf("it is longer than %d bytes; select by a label that all the series share",
			maxSelectorBytes)
	}
	braced := strings.TrimSpace(text)
	if !strings.HasPrefix(braced, "{") {
		braced = "{" + braced + "}"
	}
	matchers, err := parser.NewParser(parser.Options{}).ParseMetricSelector(braced)
	if err != nil {
		return nil, fmt.Errorf(`cannot read the label matchers in %q (%w); write them as `+
			`job="llmload",env=~"prod|staging", write a backslash as two, and keep the shell from removing the quotes`,
			text, err)
	}
	for _, m := range matchers {
		// Prometheus 2 cannot read a quoted name, and a matcher on the metric's name would fit one series at most.
		if !model.LegacyValidation.IsValidLabelName(m.Name) || m.Name == model.MetricNameLabel {
			return nil, fmt.Errorf(`%s does not match on a plain label name; write it as job="llmload"`, m)
		}
		if strings.ContainsRune(m.Value, utf8.RuneError) {
			return nil, fmt.Errorf("the value for %s: it is not valid UTF-8", m.Name)
		}
	}
	return matchers, nil
}
