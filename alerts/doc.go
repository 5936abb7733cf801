// Package alerts builds llmload's recording and alerting rules, for Prometheus 2.42 and later.
//
// Each query is written whole, for classic histograms, and in three steps becomes what the user asked for:
//
//  1. It is a text/template over fields, which has the thresholds: {{.MinRegression}}.
//  2. For native histograms, promql.NativeHistograms edits its parsed tree.
//  3. There too, scope.edit sets the selector, the kept labels and the speed-up.
//
// An annotation is a template for Prometheus, so ours are written <<like this>> in it. It has no tree to edit, and
// so marks each duration itself: <<duration "5m">>.
package alerts
