package gate

import (
	"fmt"
	"math"
	"strings"
	"text/tabwriter"

	"github.com/llmload/llmload/cmd/internal/bench/report"
)

// String is a table of the measures.
func (j *Judge) String() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "MEASURE\tPAIRS\tBASELINE\tCANDIDATE\tVERDICT")
	for _, m := range j.measures {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n",
			m.name, m.showPairs(), m.showMean(m.sum.baseline), m.showMean(m.sum.candidate), j.verdictOn(m))
	}
	_ = table.Flush() // a Builder takes all
	return text.String()
}

func (m *measure) showPairs() string {
	if m.missed == 0 {
		return fmt.Sprint(m.compared)
	}
	return fmt.Sprintf("%d of %d", m.compared, m.compared+m.missed)
}

func (m *measure) showMean(sum float64) string {
	switch {
	case m.compared == 0:
		return "-"
	case m.isTime:
		return report.Time(math.Exp2(sum / float64(m.compared)))
	}
	return report.Percent(sum / float64(m.compared))
}
