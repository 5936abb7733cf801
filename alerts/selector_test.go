package alerts

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/llmload/llmload/alerts/internal/ruler"
)

var goodSelectors = []string{
	``,
	`{}`,
	`job="llmload"`,
	` { job = "a" , env =~ 'prod|it\'s' , } `,
	"path!~`a\\.b`,x!=\"\"",
	`a="\u00e9\n\x41"`,
	`profile!="soak"`,
	`target=~"llama.*"`,
	"env=" + strconv.Quote(awkward),
}

func TestSelectorsInEveryFormGiveValidRules(t *testing.T) {
	for _, selector := range goodSelectors {
		o := DefaultOptions()
		o.Selector = selector
		want, _ := parseSelector(selector)
		for _, r := range loadRules(t, o) {
			for _, series := range r.Reads {
				if !strings.HasPrefix(series.Name, "llmload_") || slices.Contains(processMetrics, series.Name) {
					continue
				}
				for _, m := range want {
					if !strings.Contains(series.String(), m.String()) {
						t.Errorf("%s%s reads %s, without %s", r.Record, r.Alert, series, m)
					}
				}
			}
		}
	}
}

// FuzzParseSelector checks that whatever is accepted is still the same matchers once it is printed in a query.
func FuzzParseSelector(f *testing.F) {
	for _, seed := range append(goodSelectors, `a=b`, `a="b"}`, `a="\q"`, `a=~"("`, `a="\xff"`) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		matchers, err := parseSelector(text)
		if err != nil {
			return
		}
		for _, m := range matchers {
			read, err := ruler.Parser.ParseMetricSelector("{" + m.String() + "}")
			if err != nil || len(read) != 1 || read[0].Name != m.Name || read[0].Value != m.Value {
				t.Fatalf("%q was printed as %s, which Prometheus reads as %v (%v)", text, m, read, err)
			}
		}
	})
}
