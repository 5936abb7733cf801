package promql

import (
	"slices"
	"strings"

	"github.com/prometheus/common/model"
	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/llmload/llmload/internal/catalog"
)

// withFirstErrors takes a counter's whole value if all of it is known to lie in the window, and increase gives less.
// That is known if its flow was scraped without it at the window's start, or has been without any error since.
// A mere gap in the scrapes shows neither, and so never makes old errors new.
const withFirstErrors = `(
	increase(ERRORS[WINDOW]) >= ERRORS
	or (ERRORS unless ERRORS offset WINDOW) and ignoring (class, outcome) FAILED offset WINDOW
	or ERRORS and ignoring (class, outcome) min_over_time(FAILED[WINDOW]) == 0
	or increase(ERRORS[WINDOW])
)`

// FirstErrors is the Edit that has increase(llmload_errors_total[…]) count the errors with which a replica's series
// appears. Errors must be read in that shape, and not by rate.
func FirstErrors(expr parser.Expr) parser.Expr {
	editChildren(expr, FirstErrors)
	call, ok := expr.(*parser.Call)
	if !ok || call.Func.Name != "increase" {
		return expr
	}
	window, ok := call.Args[0].(*parser.MatrixSelector)
	if !ok {
		return expr
	}
	errors, ok := window.VectorSelector.(*parser.VectorSelector)
	if !ok || errors.Name != catalog.Errors.Name {
		return expr
	}
	ofFlow := slices.DeleteFunc(slices.Clone(errors.LabelMatchers), func(m *labels.Matcher) bool {
		return m.Name == "__name__" || m.Name == "class"
	})
	failed := parser.VectorSelector{
		Name:          catalog.Requests.Name,
		LabelMatchers: append(ofFlow, labels.MustNewMatcher(labels.MatchEqual, "outcome", "error")),
	}
	fill := strings.NewReplacer(
		"ERRORS", errors.String(), "FAILED", failed.String(), "WINDOW", model.Duration(window.Range).String())
	whole, err := parser.NewParser(parser.Options{}).ParseExpr(fill.Replace(withFirstErrors))
	if err != nil {
		panic(err) // only a shipped query with an offset on its errors could come here
	}
	return whole
}
