package table

import (
	"bufio"
	"bytes"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const byteOrderMark = "\ufeff"

// decodeText gives a file's text with no byte order mark, and a line feed at the end of each line.
// Bytes that aren't UTF-8 are left for repair, since the first may come far into the file.
func decodeText(input *bufio.Reader) io.Reader {
	if wide := wideEncoding(input); wide != nil {
		return &lineEndReader{source: wide.NewDecoder().Reader(input)}
	}
	if startsWith(input, byteOrderMark) {
		_, _ = input.Discard(len(byteOrderMark)) // they are in the buffer
	}
	return &lineEndReader{source: input}
}

// wideEncoding knows UTF-16 with no byte order mark by the zero in every other byte.
func wideEncoding(input *bufio.Reader) encoding.Encoding {
	head, _ := input.Peek(512)
	var zeros [2]int
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch many := len(head) / 4; {
	case startsWith(input, "\xff\xfe\x00\x00"), startsWith(input, "\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case startsWith(input, "\xff\xfe"), startsWith(input, "\xfe\xff"), zeros[1] > many && zeros[0] < many/4+1:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case zeros[0] > many && zeros[1] < many/4+1:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	default:
		return nil
	}
}

// repair reads each byte that isn't part of a UTF-8 character as Windows-1252.
func repair(row []byte) (text []byte, repaired bool) {
	if utf8.Valid(row) {
		return row, false
	}
	text = make([]byte, 0, len(row)+len(row)/8)
	for len(row) > 0 {
		char, size := utf8.DecodeRune(row)
		if char == utf8.RuneError && size == 1 {
			char = charmap.Windows1252.DecodeByte(row[0])
		}
		text, row = utf8.AppendRune(text, char), row[size:]
	}
	return text, true
}

// lineEndReader turns CRLF and CR into LF.
type lineEndReader struct {
	source  io.Reader
	afterCR bool
}

func (r *lineEndReader) Read(into []byte) (int, error) {
	n, err := r.source.Read(into)
	if !r.afterCR && bytes.IndexByte(into[:n], '\r') < 0 {
		return n, err
	}
	kept := into[:0]
	for _, b := range into[:n] {
		if b == '\r' {
			kept = append(kept, '\n')
		} else if b != '\n' || !r.afterCR {
			kept = append(kept, b)
		}
		r.afterCR = b == '\r'
	}
	return len(kept), err
}
