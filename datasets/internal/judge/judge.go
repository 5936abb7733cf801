// Package judge holds the ways of testing an answer, and of finding the answer in a reply.
// Each takes time in proportion to its input, or has a bound of its own.
package judge

import (
	"regexp"
	"strings"
	"unicode"
)

// Finding is what a method makes of an answer.
type Finding int

const (
	// Wrong stays wrong however the answer might have gone on.
	Wrong Finding = iota
	// Lacking is wrong as it stands, but more text could have put it right.
	Lacking
	// Right passes, finished or not.
	Right
	// Unknown says that there was nothing to judge, or no time to.
	Unknown
)

// Method tests an answer against what was expected, if it needs that.
type Method func(answer, expected string) Finding

// Exact compares the two character by character.
func Exact(answer, expected string) Finding {
	switch {
	case answer == expected:
		return Right
	case strings.HasPrefix(expected, answer):
		return Lacking
	default:
		return Wrong
	}
}

// Loose is Exact but for letter case, spacing, and the quotes, emphasis and full stop around an answer.
func Loose(answer, expected string) Finding {
	const wrapping = " \"'`*_“”‘’"
	bare := func(text string) string {
		return strings.TrimRight(strings.TrimLeft(fold(text), wrapping), wrapping+".!。")
	}
	if bare(expected) == "" {
		return Exact(fold(answer), fold(expected))
	}
	return Exact(bare(answer), bare(expected))
}

// Contains looks for expected whatever its case and spacing, but not inside a longer word or number.
func Contains(answer, expected string) Finding {
	answer, expected = fold(answer), fold(expected)
	// Each miss costs the length of expected, so their number is bounded.
	const mostMisses = 1000
	for from, misses := 0, 0; misses < mostMisses; misses++ {
		at := strings.Index(answer[from:], expected)
		if at < 0 || expected == "" {
			return Lacking
		}
		start := from + at
		if !splitsWord(answer, start) && !splitsWord(answer, start+len(expected)) {
			return Right
		}
		from = start + 1
	}
	return Lacking
}

// splitsWord knows only ASCII words, since Chinese puts no space between its own.
func splitsWord(text string, at int) bool {
	is := func(at int, lowest, highest byte) bool {
		return at >= 0 && at < len(text) && text[at] >= lowest && text[at] <= highest
	}
	digit := func(at int) bool { return is(at, '0', '9') }
	return is(at-1, 'a', 'z') && is(at, 'a', 'z') ||
		digit(at-1) && (digit(at) || is(at, '.', '.') && digit(at+1)) ||
		digit(at) && is(at-1, '.', '.') && digit(at-2)
}

// KnownAnswer is Contains for a question that asks for the answer alone. A corrupt model tends to
// ramble on to the cap, and must not be let off for that.
func KnownAnswer(answer, expected string) Finding {
	const ramblingBytes = 200
	// Models group digits, put commas between words and add emphasis.
	plain := strings.NewReplacer(",", "", "*", "", "\u202f", "")
	finding := Contains(plain.Replace(answer), plain.Replace(expected))
	if finding == Lacking && len(answer) > ramblingBytes {
		return Wrong
	}
	return finding
}

// Matches looks for pattern anywhere in an answer.
func Matches(pattern *regexp.Regexp) Method {
	return func(answer, _ string) Finding {
		if pattern.MatchString(answer) {
			return Right
		}
		return Lacking
	}
}

func fold(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), unicode.IsSpace), " ")
}
