package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// encoding/csv has no bound on a row, and either refuses the stray quotes of hand-made files or lets
// one of them swallow the rows that follow. Here a stray quote costs its own row at most.

const (
	separators = ",;\t|"
	// noSeparator keeps the commas of a file with one column, which nobody quotes.
	noSeparator    = '\n'
	maxTitleRows   = 30
	maxHeaderBytes = 64
)

var errOpenQuote = errors.New(`a quote is opened and never closed (write a quote inside a cell as "")`)

// header is the row that names the columns.
type header struct {
	separator  byte
	names      []string
	line       int
	recognised bool
}

func (h header) width() int {
	named := 0
	for _, name := range h.names {
		if name != "" {
			named++
		}
	}
	return named
}

// convincing tells a header from a line of prose that has a comma and a column's name in it.
func (h header) convincing() bool {
	return h.recognised && h.width() > 1 && (h.line == 1 || h.separator == '\t') &&
		!slices.ContainsFunc(h.names, func(name string) bool {
			return len(name) > maxHeaderBytes || strings.Count(name, " ") > 2
		})
}

// beats prefers a recognised header, then one that isn't a lone title, then the first and widest.
func (h header) beats(other header) bool {
	switch {
	case h.recognised != other.recognised:
		return h.recognised
	case (h.width() > 1) != (other.width() > 1):
		return h.width() > 1
	case h.line != other.line:
		return h.line < other.line
	default:
		return len(h.names) > len(other.names)
	}
}

// findHeader tries each separator on the first rows. If none is recognised, its best guess serves to
// tell the user which columns were found.
func findHeader(head []byte, isHeader func(Value) bool) header {
	var best header
	for _, separator := range []byte(separators) {
		splitter, rows := cellSplitter{separator: separator}, 0
		_ = scan(bytes.NewReader(head), splitter.split, func(line int, _ []byte) error { // head is too short to fail
			found := header{separator: separator, names: splitter.texts(), line: line}
			if found.width() == 0 {
				return nil
			}
			found.recognised = isHeader(found.record(found.names))
			if best.line == 0 || found.beats(best) {
				best = found
			}
			if rows++; rows > maxTitleRows {
				return ErrStop
			}
			return nil
		})
	}
	if len(best.names) <= 1 {
		best.separator = noSeparator
	}
	best.names = withoutEmptyTail(best.names)
	return best
}

func withoutEmptyTail(cells []string) []string {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func (h header) record(cells []string) Value {
	record := Value{Kind: Object, Items: make([]Value, len(h.names))}
	for i, name := range h.names {
		record.Items[i].Name = name
		if i < len(cells) {
			record.Items[i].Kind, record.Items[i].Text = Scalar, cells[i]
		}
	}
	return record
}

func readDelimited(input io.Reader, h header, visit Visitor) error {
	splitter, rows := cellSplitter{separator: h.separator}, 0
	err := scan(input, splitter.split, func(line int, _ []byte) error {
		cells := withoutEmptyTail(splitter.texts())
		filled := len(cells)
		// Joined files repeat their header, and a table copied from a chat ends in a code fence.
		isFiller := filled == 0 || slices.Equal(cells, h.names) || filled == 1 && cells[0] == "```"
		if line <= h.line || splitter.err == nil && isFiller {
			return nil
		}
		rows++
		record := Record{Place: Place{Line: line}, Value: h.record(cells), Err: splitter.err}
		if filled > len(h.names) {
			record.Err = fmt.Errorf("it has %d cells under a header of %d: put quotes around a cell that holds %q",
				filled, len(h.names), h.separator)
		}
		return visit(record)
	})
	if err == nil && rows == 0 && h.line > 0 {
		return fmt.Errorf("it has no rows below its header, whose columns are %s", h.record(nil).Names())
	}
	return err
}

// cellSplitter cuts one row at a time, and holds its cells until the next.
type cellSplitter struct {
	separator byte
	cells     [][]byte
	err       error
}

func (s *cellSplitter) texts() []string {
	texts := make([]string, len(s.cells))
	for i, cell := range s.cells {
		texts[i] = string(bytes.TrimFunc(cell, isBlank))
	}
	return texts
}

func (s *cellSplitter) split(data []byte, atEOF bool) (int, []byte, error) {
	s.cells, s.err = s.cells[:0], nil
	for at := 0; ; {
		cell, size := s.cut(data[at:], atEOF)
		if at += size; at == len(data) && !atEOF {
			return 0, nil, nil
		}
		if len(s.cells) == maxValues {
			return 0, nil, fmt.Errorf("a row has more than %d cells", maxValues)
		}
		s.cells = append(s.cells, cell)
		if at == len(data) {
			return at, data, nil
		}
		if at++; data[at-1] == '\n' {
			return at, data[:at], nil
		}
	}
}

// cut returns the first cell of data, and how far it is to the separator or line end after it.
func (s *cellSplitter) cut(data []byte, atEOF bool) (cell []byte, size int) {
	quoted, ok := bytes.CutPrefix(bytes.TrimLeft(data, " "), []byte(`"`))
	if !ok {
		return s.cutBare(data)
	}
	end := closingQuote(quoted)
	if end < 0 && !atEOF {
		return nil, len(data)
	}
	if end >= 0 {
		after := bytes.TrimLeft(quoted[end+1:], " ")
		if len(after) == 0 || after[0] == s.separator || after[0] == '\n' {
			return bytes.ReplaceAll(quoted[:end], []byte(`""`), []byte(`"`)), len(data) - len(after)
		}
	}
	if end < 0 || bytes.IndexByte(quoted[:end], '\n') >= 0 {
		s.err = errOpenQuote
	}
	// Such as: "Hello" in French?
	return s.cutBare(data)
}

func (s *cellSplitter) cutBare(data []byte) (cell []byte, size int) {
	for size < len(data) && data[size] != s.separator && data[size] != '\n' {
		size++
	}
	return data[:size], size
}

func closingQuote(quoted []byte) int {
	for at := 0; ; at += 2 {
		next := bytes.IndexByte(quoted[at:], '"')
		if next < 0 {
			return -1
		}
		if at += next; at+1 == len(quoted) || quoted[at+1] != '"' {
			return at
		}
	}
}
