// Package alerts builds llmload's recording and alerting rules, for Prometheus 2.42 and later.
package alerts
