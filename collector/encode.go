package collector

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"strconv"
	"strings"

	"github.com/prometheus/common/expfmt"
)

// Encode writes the page as expfmt would, and goes on after an error. In the text formats, the lines of plain samples
// are made here: as metrics for expfmt, a fleet's would cost a whole garbage collection at each scrape.
func (p Page) Encode(to io.Writer, format expfmt.Format) error {
	out := bufio.NewWriterSize(to, 16<<10)
	encoder, openMetrics := expfmt.NewEncoder(out, format), format.FormatType() == expfmt.TypeOpenMetrics
	var errs []error
	for _, family := range p {
		head, plain := family.head, family.plain
		if !openMetrics && format.FormatType() != expfmt.TypeTextPlain {
			head, plain = family.whole(), nil
		}
		errs = append(errs, encoder.Encode(head))
		writeLines(out, head.GetName(), plain, openMetrics)
	}
	if closer, ok := encoder.(expfmt.Closer); ok {
		errs = append(errs, closer.Close())
	}
	return cmp.Or(append(errs, out.Flush())...)
}

// writeLines leaves any error in out. No name needs quotes: a config or a server's page with such a name is refused.
func writeLines(out *bufio.Writer, name string, plain [][]sample, openMetrics bool) {
	var line []byte
	for _, block := range plain {
		for _, s := range block {
			line = s.appendValue(s.appendLabels(append(line[:0], name...)), openMetrics)
			_, _ = out.Write(line)
		}
	}
}

var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func (s sample) appendLabels(line []byte) []byte {
	before := byte('{')
	for _, label := range s.labels {
		line = append(append(line, before), label.GetName()...)
		line = append(append(line, `="`...), labelEscaper.Replace(label.GetValue())...)
		line, before = append(line, '"'), ','
	}
	if len(s.labels) > 0 {
		line = append(line, '}')
	}
	return line
}

func (s sample) appendValue(line []byte, openMetrics bool) []byte {
	start := len(line)
	line = strconv.AppendFloat(append(line, ' '), s.value, 'g', -1, 64)
	// OpenMetrics spells a whole number as a float. Inf and NaN have one of these letters too.
	if openMetrics && !bytes.ContainsAny(line[start:], ".eIN") {
		line = append(line, ".0"...)
	}
	return append(line, '\n')
}
