// Package promql fits a query that is written whole to the Prometheus that will run it, by editing its parsed tree.
package promql

import (
	"fmt"
	"strings"

	"github.com/prometheus/prometheus/promql/parser"
)

// An Edit changes a parsed query, and returns its root.
type Edit func(parser.Expr) parser.Expr

// Fit applies the edits to a query. One that they leave alone keeps its layout, less the tabs that indent it
// in Go source. Any other is printed from its tree.
func Fit(query string, edits ...Edit) (string, error) {
	query = strings.TrimSpace(strings.ReplaceAll(query, "\t", ""))
	tree, err := parser.NewParser(parser.Options{}).ParseExpr(query)
	if err != nil {
		return "", fmt.Errorf("%w, in\n%s", err, query)
	}
	written := tree.String()
	for _, edit := range edits {
		tree = edit(tree)
	}
	if tree.String() == written {
		return query, nil
	}
	return layOut(tree), nil
}

// editChildren replaces each operand of expr by what edit makes of it.
func editChildren(expr parser.Expr, edit Edit) {
	switch node := expr.(type) {
	case *parser.AggregateExpr:
		node.Expr = edit(node.Expr)
	case *parser.BinaryExpr:
		node.LHS = edit(node.LHS)
		node.RHS = edit(node.RHS)
	case *parser.Call:
		for i, argument := range node.Args {
			node.Args[i] = edit(argument)
		}
	case *parser.ParenExpr:
		node.Expr = edit(node.Expr)
	case *parser.SubqueryExpr:
		node.Expr = edit(node.Expr)
	case *parser.UnaryExpr:
		node.Expr = edit(node.Expr)
	}
}
