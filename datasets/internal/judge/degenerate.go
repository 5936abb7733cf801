package judge

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// A loop doesn't end once it has begun, so only this much of an answer's end is searched.
	searchedBytes = 16 << 10
	maxPeriod     = 2048
	anchors       = 8
)

// Degenerate is Wrong for the output of a broken model: a loop, one character over and over, or bytes
// that aren't text. It knows no language, so random words pass.
func Degenerate(answer, _ string) Finding {
	if answer == "" {
		return Unknown
	}
	if isGarbled(answer) || hasLoop([]rune(answer[max(len(answer)-searchedBytes, 0):])) {
		return Wrong
	}
	return Right
}

func isGarbled(answer string) bool {
	// The cap can fall inside a character, which a server then sends as a replacement.
	answer = strings.TrimSuffix(answer, string(utf8.RuneError))
	characters, broken := 0, 0
	for _, char := range answer {
		characters++
		if char == utf8.RuneError || char < ' ' && !unicode.IsSpace(char) && char != '\x1b' {
			broken++
		}
	}
	return broken >= 3 || broken > 0 && broken*10 >= characters
}

// hasLoop tries each period at a few anchors: any stretch long enough to matter covers one of them.
func hasLoop(text []rune) bool {
	for period := 1; period <= min(maxPeriod, len(text)/4); period++ {
		start := len(text)
		for i := anchors; i > 0; i-- {
			anchor := len(text)*i/anchors - 1
			if anchor < period || anchor >= start || text[anchor] != text[anchor-period] {
				continue
			}
			found := stretchAt(text, anchor, period)
			if found.isLoop(text) {
				return true
			}
			start = found.start
		}
	}
	return false
}

// stretch is a part of a text that repeats every period characters.
type stretch struct{ start, end, period int }

func stretchAt(text []rune, anchor, period int) stretch {
	start, end := anchor, anchor
	for start > period && text[start-1] == text[start-1-period] {
		start--
	}
	for end < len(text) && text[end] == text[end-period] {
		end++
	}
	return stretch{start - period, end, period}
}

func (s stretch) isLoop(text []rune) bool {
	length := s.end - s.start
	repeats := length / s.period
	if repeats < 4 {
		return false
	}
	wording := slices.ContainsFunc(text[s.start:s.start+s.period], isWording)
	allOfIt := length*10 >= len(text)*9 && (wording || s.start <= 1)
	if allOfIt && (s.period == 1 && length >= 16 || repeats >= 5 && length >= 32) {
		return true
	}
	toTheEnd, mostOfIt := s.end >= len(text)-2, length*2 >= len(text)
	if !wording {
		// Rules, padding, empty cells and rows of zeros repeat in good text, but they come to an end.
		return toTheEnd && length >= 256
	}
	switch {
	case s.period == 1:
		return length >= 512 || length >= 48 && (toTheEnd || mostOfIt)
	case toTheEnd:
		return length >= 200 || length >= 100 && repeats >= 10
	default:
		return mostOfIt && length >= 200 && repeats >= 10
	}
}

// isWording is false for the characters that layout and figures are made of.
func isWording(char rune) bool { return unicode.IsLetter(char) || char == '!' || char == '?' }
