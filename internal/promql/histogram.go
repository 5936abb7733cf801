// Package promql writes the pieces of PromQL that the rules and the dashboards share.
package promql

import (
	"fmt"
	"strings"
)

// Histograms writes queries for the form in which a Prometheus stores llmload's histograms.
// In each method, series is a histogram's name with any matchers, and by a list of labels.
type Histograms struct{ Native bool }

// Buckets is the increase of each bucket, summed.
func (h Histograms) Buckets(series, window, by string) string {
	if h.Native {
		return sumOfIncrease(series, window, by)
	}
	return sumOfIncrease(suffixed(series, "_bucket"), window, strings.TrimPrefix(by+", le", ", "))
}

// Quantile estimates a quantile of the observations in the window.
func (h Histograms) Quantile(q float64, series, window, by string) string {
	return fmt.Sprintf("histogram_quantile(%v, %s)", q, h.Buckets(series, window, by))
}

// Count is the number of observations in the window.
func (h Histograms) Count(series, window, by string) string {
	return h.total("count", series, window, by)
}

// Mean is exact, where a quantile is only as fine as the buckets. It is absent with no observation.
func (h Histograms) Mean(series, window, by string) string {
	return fmt.Sprintf("(%s / (%s > 0))", h.total("sum", series, window, by), h.Count(series, window, by))
}

func (h Histograms) total(part, series, window, by string) string {
	if h.Native {
		return fmt.Sprintf("histogram_%s(%s)", part, sumOfIncrease(series, window, by))
	}
	return sumOfIncrease(suffixed(series, "_"+part), window, by)
}

func sumOfIncrease(series, window, by string) string {
	return fmt.Sprintf("sum by (%s) (increase(%s[%s]))", by, series, window)
}

func suffixed(series, suffix string) string {
	if brace := strings.IndexByte(series, '{'); brace >= 0 {
		return series[:brace] + suffix + series[brace:]
	}
	return series + suffix
}
