package promql

import (
	"strings"

	"github.com/prometheus/prometheus/promql/parser"
)

// maxWidth is the longest expression that stays on one line, not counting its indentation.
const maxWidth = 100

// layOut prints a tree as queries are written here: an operator starts a line, and brackets indent.
// Prometheus's Prettify indents once more for each operator, which makes a staircase of a chain of `unless`.
func layOut(expr parser.Expr) string {
	flat := expr.String()
	if len(flat) <= maxWidth {
		return flat
	}
	switch node := expr.(type) {
	case *parser.BinaryExpr:
		separator := "\n"
		if _, isNumber := node.RHS.(*parser.NumberLiteral); isNumber {
			separator = " "
		}
		return operand(node, node.LHS) + separator + node.ShortString() + " " + operand(node, node.RHS)
	case *parser.AggregateExpr:
		if node.Param != nil {
			return node.ShortString() + bracketed(node.Param, node.Expr)
		}
		return node.ShortString() + bracketed(node.Expr)
	case *parser.Call:
		return node.Func.Name + bracketed(node.Args...)
	case *parser.ParenExpr:
		return bracketed(node.Expr)
	case *parser.SubqueryExpr:
		return layOut(node.Expr) + strings.TrimPrefix(flat, node.Expr.String())
	}
	return flat
}

// operand indents the later lines of the arithmetic under an `and`, `or` or `unless`, so that those stand out.
func operand(parent *parser.BinaryExpr, side parser.Expr) string {
	inner, isBinary := side.(*parser.BinaryExpr)
	if isBinary && parent.Op.IsSetOperator() && !inner.Op.IsSetOperator() {
		return indentLaterLines(layOut(side))
	}
	return layOut(side)
}

func bracketed(arguments ...parser.Expr) string {
	var lines []string
	for _, argument := range arguments {
		lines = append(lines, layOut(argument))
	}
	return indentLaterLines("(\n"+strings.Join(lines, ",\n")) + "\n)"
}

// indentLaterLines cannot change a string in the query, since a newline in one is printed as an escape.
func indentLaterLines(text string) string { return strings.ReplaceAll(text, "\n", "\n  ") }
