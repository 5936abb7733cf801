// Package collector makes Prometheus metrics: Traffic of what a loadgen.Engine observes, and Servers of
// what servers say of themselves. Register either with a registry, and serve that or give it to a Pusher.
package collector
