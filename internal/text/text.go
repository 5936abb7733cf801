// Package text turns files into UTF-8, and anyone's words into a line that is safe to show.
package text

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strings"
	stdunicode "unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/transform"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// Read returns the whole of a small file as UTF-8. One of over limit bytes is an error.
func Read(file io.Reader, limit int) ([]byte, error) {
	raw, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if err != nil {
		return nil, err
	}
	if len(raw) > limit {
		return nil, fmt.Errorf("the file is larger than the limit of %s", strings.Replace(humanize.IBytes(uint64(limit)), ".0", "", 1))
	}
	decoded, err := io.ReadAll(Decode(bufio.NewReader(bytes.NewReader(raw))))
	decoded, _ = Repair(decoded)
	return decoded, err
}

// Decode gives a file's text with no byte order mark, and a line feed at the end of each line.
// Bytes that aren't UTF-8 are left for Repair.
func Decode(input *bufio.Reader) io.Reader {
	return &lineEndReader{source: transform.NewReader(input, decoderOf(input))}
}

// OneLine keeps about limit bytes, with no line break or control character.
func OneLine(words string, limit int) string {
	if len(words) > limit {
		words = words[:limit-len("…")] + "…"
	}
	apart := func(r rune) bool { return r == ' ' || !stdunicode.IsPrint(r) }
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(words, "?"), apart), " ")
}

// decoderOf goes by the byte order mark. Released datasets may also be UTF-32, or UTF-16 with no mark.
func decoderOf(input *bufio.Reader) transform.Transformer {
	head, _ := input.Peek(512)
	var zeros [2]int
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	unmarked := encoding.Nop
	switch many := len(head) / 4; {
	case bytes.HasPrefix(head, []byte("\xff\xfe\x00\x00")), bytes.HasPrefix(head, []byte("\x00\x00\xfe\xff")):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM).NewDecoder()
	case zeros[1] > many && zeros[0] < many/4+1:
		unmarked = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case zeros[0] > many && zeros[1] < many/4+1:
		unmarked = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return unicode.BOMOverride(unmarked.NewDecoder())
}

// Repair reads each byte that isn't part of a UTF-8 character as Windows-1252.
func Repair(row []byte) (text []byte, repaired bool) {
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
