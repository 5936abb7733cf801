package secret

import (
	"bytes"
	"hash/maphash"
	"slices"
	"strings"
	"unicode"
)

const (
	// minBytes spares values so short that they would match by chance.
	minBytes = 3
	// distinctBytes is the length from which a secret is not mistaken for a word, as "none" and "EMPTY" would be.
	distinctBytes = 8
	// tellingBytes is how much of a longer secret, from any place in it, is enough to know it by.
	tellingBytes = 12
)

var seed = maphash.MakeSeed()

// Set finds secrets in a text, whole or in part, in any spelling. It holds a hash of each telling piece of
// each, so the cost of a search depends on the text alone. The zero Set is empty.
type Set struct {
	pieces map[uint64]struct{}
	// sizes are those that the pieces have.
	sizes []int
	// short ones are found only whole, and in their own case.
	short [][]byte
}

// Add puts secrets in the set.
func (s *Set) Add(secrets ...string) {
	for _, secret := range secrets {
		plain := unescaped(secret)
		if folded := plain.folded().text; len(folded) >= distinctBytes {
			s.addPieces(folded)
		} else if len(plain.text) >= minBytes {
			s.short = append(s.short, plain.text)
		}
	}
}

func (s *Set) addPieces(folded []byte) {
	if s.pieces == nil {
		s.pieces = make(map[uint64]struct{}, len(folded))
	}
	size := min(len(folded), tellingBytes)
	if !slices.Contains(s.sizes, size) {
		s.sizes = append(s.sizes, size)
	}
	for at := 0; at+size <= len(folded); at++ {
		s.pieces[maphash.Bytes(seed, folded[at:at+size])] = struct{}{}
	}
}

// Redact puts Hidden in the place of the set's secrets, and changes nothing else.
func (s *Set) Redact(text string) string { return redact(text, s) }

func redact(text string, sets ...*Set) string {
	plain := unescaped(text)
	found := find(plain, sets)
	for place, decoded := range plain.decodings() {
		if len(find(unescaped(decoded), sets)) > 0 {
			found = append(found, place)
		}
	}
	if len(found) == 0 {
		return text
	}
	slices.SortFunc(found, func(a, b span) int { return int(a.start - b.start) })
	var clean strings.Builder
	done := int32(0)
	for i, place := range found {
		if i == 0 || place.start > done {
			clean.WriteString(text[done:place.start] + Hidden)
		}
		done = max(done, place.end)
	}
	return clean.String() + text[done:]
}

func find(plain reading, sets []*Set) (found []span) {
	folded := plain.folded()
	for _, set := range sets {
		for _, size := range set.sizes {
			for at := 0; at+size <= len(folded.text); at++ {
				if _, known := set.pieces[maphash.Bytes(seed, folded.text[at:at+size])]; known {
					found = append(found, folded.placeOf(at, at+size))
				}
			}
		}
		for _, secret := range set.short {
			found = append(found, findShort(plain, secret)...)
		}
	}
	return found
}

// findShort passes over a secret that is a word where it is part of a longer one, as "low" is of "below".
func findShort(plain reading, secret []byte) (found []span) {
	isWord := !bytes.ContainsFunc(secret, func(char rune) bool { return !unicode.IsLetter(char) })
	isLetter := func(at int) bool {
		if at < 0 || at == len(plain.text) {
			return false
		}
		return plain.text[at] <= unicode.MaxASCII && unicode.IsLetter(rune(plain.text[at]))
	}
	for from := 0; ; {
		skipped := bytes.Index(plain.text[from:], secret)
		if skipped < 0 {
			return found
		}
		start, end := from+skipped, from+skipped+len(secret)
		if !isWord || !isLetter(start-1) && !isLetter(end) {
			found = append(found, plain.placeOf(start, end))
		}
		from = start + 1
	}
}
