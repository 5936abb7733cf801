package promql

import (
	"strings"
	"testing"

	"github.com/prometheus/prometheus/promql/parser"
)

func TestALongQueryIsBrokenAtOperatorsAndBrackets(t *testing.T) {
	want := strings.ReplaceAll(`topk by (a) (
  3,
  LONG
    / on (a) group_left (b) LONG > bool 1
  unless max_over_time(
    (
      LONG
      or LONG
    )[1h:] @ end()
  )
  unless up
)`, "LONG", strings.Repeat("x", 60))
	tree, err := parser.NewParser(parser.Options{}).ParseExpr(want)
	if err != nil {
		t.Fatal(err)
	}
	if got := layOut(tree); got != want {
		t.Errorf("got\n%s", got)
	}
}
