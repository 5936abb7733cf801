package testkit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/prometheus/prometheus/promql/parser"

	"github.com/llmload/llmload/internal/catalog"
)

// CheckQuery reports the metrics and labels in a query that llmload does not export, in a
// Prometheus that stores classic or native histograms. Series named in others are taken on trust.
func CheckQuery(query string, native bool, others ...string) error {
	expr, err := parser.NewParser(parser.Options{}).ParseExpr(query)
	if err != nil {
		return err
	}
	c := checker{native: native, others: others}
	c.labelsOf(expr)
	return errors.Join(c.faults...)
}

type checker struct {
	native bool
	others []string
	faults []error
}

func (c *checker) faultf(format string, args ...any) {
	c.faults = append(c.faults, fmt.Errorf(format, args...))
}

// labelsOf returns the labels of the series under a node, and whether those are all known.
func (c *checker) labelsOf(node parser.Node) (labels []string, known bool) {
	if selector, ok := node.(*parser.VectorSelector); ok {
		return c.selector(selector)
	}
	known = true
	for _, child := range parser.Children(node) {
		more, childKnown := c.labelsOf(child)
		labels, known = append(labels, more...), known && childKnown
	}
	if sum, ok := node.(*parser.AggregateExpr); ok && known {
		for _, label := range sum.Grouping {
			if !slices.Contains(labels, label) {
				c.faultf("%s groups by %s, which its series lack", sum, label)
			}
		}
	}
	return labels, known
}

func (c *checker) selector(s *parser.VectorSelector) (labels []string, known bool) {
	if slices.Contains(c.others, s.Name) {
		return nil, false
	}
	if labels, known = c.stored(s.Name); !known {
		c.faultf("there is no series %s", s.Name)
		return nil, false
	}
	for _, m := range s.LabelMatchers {
		switch {
		case m.Name == "le":
			c.faultf("%s matches on le, which Prometheus 2 and 3 write differently", s)
		case m.Name != "__name__" && !slices.Contains(labels, m.Name):
			c.faultf("%s has no label %s", s.Name, m.Name)
		}
	}
	return labels, true
}

// stored returns the labels of a series as Prometheus stores it. A server's histograms are always classic.
func (c *checker) stored(name string) (labels []string, found bool) {
	for _, metric := range catalog.All() {
		labels := slices.Concat(metric.Labels, []string{"job", "instance"})
		if metric == catalog.ReplicaInfo { // whose other labels are discovery's
			labels = append(labels, "version")
		}
		suffix, inFamily := strings.CutPrefix(name, metric.Name)
		ofServer := strings.HasPrefix(name, "llmload_server_")
		classic := metric.Type == catalog.Histogram && (!c.native || ofServer)
		switch {
		case !inFamily:
		case metric.Type == catalog.Summary && suffix == "":
			return append(labels, "quantile"), true
		case metric.Type == catalog.Summary && (suffix == "_sum" || suffix == "_count"):
			return labels, true
		case !classic && suffix == "", classic && (suffix == "_sum" || suffix == "_count"):
			return labels, true
		case classic && suffix == "_bucket" && !ofServer: // under discovery a server's have no buckets
			return append(labels, "le"), true
		}
	}
	return nil, false
}
