package table

import (
	"bytes"
	"errors"
	"io"
)

// readJSON reads an array of rows, a row to each line, or indented rows one after another.
// Rows are cut out before they are parsed, so that a broken one costs only itself.
func readJSON(input io.Reader, visit Visitor) error {
	var splitter jsonSplitter
	lastLine := 1
	err := scan(input, splitter.split, func(line int, row []byte) error {
		lastLine = line
		record := Record{Place: Place{Line: line}}
		if splitter.inArray {
			record.Place.Item = splitter.items
		}
		record.Value, record.Err = ParseJSON(row)
		return visit(record)
	})
	if err == nil && splitter.inArray && !splitter.cutShort {
		return visit(Record{
			Place: Place{Line: lastLine},
			Err:   errors.New("the file ends before its closing ]: it may have been cut short"),
		})
	}
	return err
}

type jsonSplitter struct {
	inArray  bool
	items    int
	cutShort bool // the file ended inside a row
}

// lookahead is enough to see the first key of a list's first item.
const lookahead = 256

// split returns an empty row for whatever lies between rows.
func (s *jsonSplitter) split(data []byte, atEOF bool) (int, []byte, error) {
	if len(data) < lookahead && !atEOF {
		return 0, nil, nil
	}
	rest := bytes.TrimLeftFunc(data, func(char rune) bool { return char == ',' || isBlank(char) })
	if len(rest) < len(data) {
		return len(data) - len(rest), data[:0], nil
	}
	switch {
	case data[0] == '[' && !s.inArray && !opensTurns(data):
		s.inArray, s.items = true, 0
		return 1, data[:0], nil
	case data[0] == ']' && s.inArray:
		s.inArray = false
		return 1, data[:0], nil
	}
	size := s.rowSize(data)
	if size < 0 && !atEOF {
		return 0, nil, nil
	}
	if size < 0 {
		size, s.cutShort = len(data), true
	}
	if isComment(data) {
		return size, data[:0], nil
	}
	s.items++
	return size, data[:size], nil
}

func isComment(data []byte) bool {
	return data[0] == '#' || bytes.HasPrefix(data, []byte("//")) || bytes.HasPrefix(data, []byte("```"))
}

// opensTurns tells a list that is one conversation from a list of rows.
func opensTurns(data []byte) bool {
	opening := bytes.Join(bytes.Fields(data[:min(len(data), lookahead)]), nil)
	return bytes.HasPrefix(opening, []byte(`[{"role":`)) || bytes.HasPrefix(opening, []byte(`[{"from":`))
}

// rowSize is the length of the row that data starts with, or -1 if it doesn't end there.
func (s *jsonSplitter) rowSize(data []byte) int {
	if data[0] != '{' && data[0] != '[' && data[0] != '"' {
		if s.inArray && !isComment(data) {
			return bytes.IndexAny(data, ",]\n")
		}
		return bytes.IndexByte(data, '\n')
	}
	depth, indented := 0, len(data) > 1 && data[1] == '\n'
	for at := 0; at < len(data); at++ {
		switch data[at] {
		case '"':
			size := stringSize(data[at:])
			if size < 0 {
				return -1
			}
			if at += size - 1; data[at] == '\n' && (!s.inArray || depth == 0) {
				return at
			}
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case '\n':
			if !s.inArray && !indented && at+1 < len(data) && data[at+1] == '{' {
				return at // a line that was cut short, and the next row
			}
		}
		if depth == 0 {
			return at + 1
		}
	}
	return -1
}

// stringSize includes the closing quote, or the line end that breaks the string. It is -1 with neither.
func stringSize(data []byte) int {
	for at := 1; at < len(data); at++ {
		switch data[at] {
		case '"', '\n':
			return at + 1
		case '\\':
			if at+1 < len(data) && data[at+1] != '\n' {
				at++
			}
		}
	}
	return -1
}
