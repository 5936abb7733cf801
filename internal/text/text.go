// Package text reads files as UTF-8, and turns anyone's words into a line that is safe to show.
package text

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	stdunicode "unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read is Decode for the whole of a small file. One of over limit bytes is an error.
func Read(file io.Reader, limit int) ([]byte, error) {
	raw, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if err != nil {
		return nil, err
	}
	if len(raw) > limit {
		size := strings.Replace(humanize.IBytes(uint64(limit)), ".0", "", 1)
		return nil, fmt.Errorf("the file is larger than the limit of %s", size)
	}
	decoded, err := io.ReadAll(Decode(bufio.NewReader(bytes.NewReader(raw))))
	if err != nil {
		return nil, err
	}
	return decoded, nil
}

// Decode streams a file that is UTF-8, or UTF-16 with a byte order mark, as UTF-8 with no mark and
// with a line feed for each line end. At anything else, reading fails with an error that names the
// line. The caller names the file.
func Decode(input *bufio.Reader) io.Reader {
	// Only UTF-16's mark starts with so high a byte. An error comes again with the first read.
	first, _ := input.Peek(1)
	check := &validator{fromUTF16: len(first) == 1 && first[0] >= 0xfe}

	decoded := transform.NewReader(input, unicode.BOMOverride(transform.Nop))
	return transform.NewReader(&lineEndReader{source: decoded}, check)
}

// OneLine keeps about limit bytes, with no line break or control character.
func OneLine(words string, limit int) string {
	if len(words) > limit {
		words = words[:limit-len("…")] + "…"
	}
	apart := func(r rune) bool { return r == ' ' || !stdunicode.IsPrint(r) }
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(words, "?"), apart), " ")
}

// validator passes text on as far as its first fault.
type validator struct {
	fromUTF16 bool
	lineEnds  int
}

func (v *validator) Reset() { v.lineEnds = 0 }

func (v *validator) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	size, _, err := encoding.UTF8Validator.Transform(dst, src, atEOF)
	fault := ""
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		fault = "is not UTF-8"
	}
	// UTF-16 with no mark, and UTF-32, can be valid UTF-8.
	if at := bytes.IndexByte(dst[:size], 0); at >= 0 {
		size, fault = at, "holds a zero byte, and so is not UTF-8 text"
	}
	if v.fromUTF16 {
		// The decoder gives no error for a broken character, only this in its place.
		if at := bytes.IndexRune(dst[:size], utf8.RuneError); at >= 0 {
			size, fault = at, "holds a broken UTF-16 character"
		}
	}
	v.lineEnds += bytes.Count(dst[:size], []byte("\n"))
	if fault != "" {
		err = fmt.Errorf("line %d %s: save the file as UTF-8", v.lineEnds+1, fault)
	}
	return size, size, err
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
