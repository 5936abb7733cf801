package promql

import (
	"slices"
	"strings"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql/parser"

	"github.com/llmload/llmload/internal/catalog"
)

// NativeHistograms is the Edit for a Prometheus that stores llmload's histograms in their native form:
//
//	sum by (target, le) (increase(x_bucket[5m]))  becomes  sum by (target) (increase(x[5m]))
//	sum by (target) (increase(x_count[5m]))       becomes  histogram_count(sum by (target) (increase(x[5m])))
//
// and _sum goes as _count does. A histogram must be read in that shape, by increase or by rate.
func NativeHistograms(expr parser.Expr) parser.Expr {
	editChildren(expr, NativeHistograms)
	if sum, ok := expr.(*parser.AggregateExpr); ok {
		return nativeSum(sum)
	}
	return expr
}

func nativeSum(sum *parser.AggregateExpr) parser.Expr {
	series := summedCounter(sum)
	if series == nil {
		return sum
	}
	histogram, part := splitHistogram(series.Name)
	if histogram == "" {
		return sum
	}
	series.Name = histogram
	series.LabelMatchers = slices.DeleteFunc(series.LabelMatchers, func(m *labels.Matcher) bool {
		return m.Name == "__name__"
	})
	if part == "bucket" {
		sum.Grouping = slices.DeleteFunc(sum.Grouping, func(label string) bool { return label == "le" })
		return sum
	}
	return &parser.Call{
		Func: parser.Functions["histogram_"+part],
		Args: parser.Expressions{sum},
	}
}

// summedCounter returns x of sum(increase(x[…])) or sum(rate(x[…])), and nil for any other shape.
func summedCounter(sum *parser.AggregateExpr) *parser.VectorSelector {
	call, ok := sum.Expr.(*parser.Call)
	if !ok || sum.Op != parser.SUM || (call.Func.Name != "increase" && call.Func.Name != "rate") {
		return nil
	}
	window, ok := call.Args[0].(*parser.MatrixSelector)
	if !ok {
		return nil
	}
	series, _ := window.VectorSelector.(*parser.VectorSelector)
	return series
}

// splitHistogram splits the name of a classic series. A server's histograms have no native form, and give "".
func splitHistogram(series string) (histogram, part string) {
	if strings.HasPrefix(series, "llmload_server_") {
		return "", ""
	}
	for _, metric := range catalog.All() {
		part, found := strings.CutPrefix(series, metric.Name+"_")
		if found && metric.Type == catalog.Histogram && slices.Contains([]string{"bucket", "count", "sum"}, part) {
			return metric.Name, part
		}
	}
	return "", ""
}
