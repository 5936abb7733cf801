package secret

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"html"
	"iter"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// This file undoes the ways in which a server may spell what it was sent.

// maxLayers is how many escapings on top of each other are undone, as when a gateway quotes an engine.
const maxLayers = 4

// span is a range of bytes in the text as it was given.
type span struct{ start, end int32 }

// reading is a text in another spelling, with the place that each of its bytes came from.
type reading struct {
	text   []byte
	places []span
}

func (r reading) placeOf(start, end int) span {
	return span{r.places[start].start, r.places[end-1].end}
}

// unescaped reads text without the escapes of JSON, Go, Python, URLs and HTML.
func unescaped(text string) reading {
	r := reading{text: []byte(text), places: make([]span, len(text))}
	for i := range r.places {
		r.places[i] = span{int32(i), int32(i + 1)}
	}
	for layer := 0; layer < maxLayers && bytes.ContainsAny(r.text, `\%&`); layer++ {
		before := len(r.text)
		if r = r.withoutOneLayer(); len(r.text) == before {
			break
		}
	}
	return r
}

func (r reading) withoutOneLayer() reading {
	plain := reading{text: make([]byte, 0, len(r.text)), places: make([]span, 0, len(r.text))}
	for at := 0; at < len(r.text); {
		meaning, size := firstEscape(r.text[at:])
		for _, b := range meaning {
			plain.text = append(plain.text, b)
			plain.places = append(plain.places, r.placeOf(at, at+size))
		}
		at += size
	}
	return plain
}

var (
	entity        = regexp.MustCompile(`^&#?\w{1,8};`)
	surrogatePair = regexp.MustCompile(`^(?i)u(d[89ab][0-9a-f]{2})\\+u(d[c-f][0-9a-f]{2})`)
)

// firstEscape returns what text starts with, and the size of its spelling.
func firstEscape(text []byte) (meaning []byte, size int) {
	switch text[0] {
	case '%':
		if decoded, err := hex.AppendDecode(nil, text[1:min(3, len(text))]); err == nil && len(decoded) == 1 {
			return decoded, 3
		}
	case '&':
		if spelled := entity.Find(text); spelled != nil {
			return []byte(html.UnescapeString(string(spelled))), len(spelled)
		}
	case '\\':
		// Each layer of quoting doubles the backslashes, so any number of them count as one.
		rest := bytes.TrimLeft(text, `\`)
		meaning, size = afterBackslash(rest)
		return meaning, len(text) - len(rest) + size
	}
	return text[:1], 1
}

func afterBackslash(text []byte) (meaning []byte, size int) {
	if pair := surrogatePair.FindSubmatch(text); pair != nil {
		high, _ := strconv.ParseInt(string(pair[1]), 16, 32)
		low, _ := strconv.ParseInt(string(pair[2]), 16, 32)
		return utf8.AppendRune(nil, utf16.DecodeRune(rune(high), rune(low))), len(pair[0])
	}
	// Any other backslash is dropped, and what follows it stands for itself.
	if len(text) == 0 || !strings.ContainsRune("uUxnrt", rune(text[0])) {
		return nil, 0
	}
	head := text[:min(len(text), len("U0001F600"))]
	char, isRune, tail, err := strconv.UnquoteChar(`\`+string(head), 0)
	switch {
	case err != nil:
		return nil, 0
	case isRune:
		return utf8.AppendRune(nil, char), len(head) - len(tail)
	}
	return []byte{byte(char)}, len(head) - len(tail)
}

// folded is in lower case, and lacks white space, and the + that stands for it in a query.
func (r reading) folded() reading {
	folded := reading{text: make([]byte, 0, len(r.text)), places: make([]span, 0, len(r.text))}
	for i, b := range r.text {
		if 'A' <= b && b <= 'Z' {
			b += 'a' - 'A'
		}
		if b > ' ' && b != '+' {
			folded.text = append(folded.text, b)
			folded.places = append(folded.places, r.places[i])
		}
	}
	return folded
}

var (
	base64Run   = regexp.MustCompile(`[\w+/-]{8,}=*`)
	hexRun      = regexp.MustCompile(`[[:xdigit:]]{12,}`)
	standardize = strings.NewReplacer("-", "+", "_", "/", "=", "")
)

// decodings yields each run that could be base64 or hex, decoded from every place at which a byte could start.
func (r reading) decodings() iter.Seq2[span, string] {
	return func(yield func(span, string) bool) {
		for _, at := range base64Run.FindAllIndex(r.text, -1) {
			run := string(r.text[at[0]:at[1]])
			for _, decoded := range decodingsOf(run) {
				if !yield(r.placeOf(at[0], at[1]), string(decoded)) {
					return
				}
			}
		}
	}
}

// decodingsOf ignores errors: a run may end in the middle of a byte, and all before that is still returned.
func decodingsOf(run string) (all [][]byte) {
	if run == strings.ToLower(run) && !strings.ContainsAny(run, "0123456789") {
		return nil // a word, or a path
	}
	standard := standardize.Replace(run)
	for skipped := range 4 {
		decoded, _ := base64.RawStdEncoding.DecodeString(standard[skipped:])
		all = append(all, decoded)
	}
	for _, digits := range hexRun.FindAllString(run, -1) {
		for skipped := range 2 {
			decoded, _ := hex.DecodeString(digits[skipped:])
			all = append(all, decoded)
		}
	}
	return all
}
