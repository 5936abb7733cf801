// Package collector keeps Prometheus series: Traffic those of what a loadgen.Engine observes, and Servers those of
// what servers say of themselves. It fetches nothing and runs no loop: package scrape reads, and package push sends.
package collector
