package judge

import (
	"slices"
	"strings"
	"unicode"
)

// Script finds one of Unicode's scripts by its name, in any case. It is nil if there is none.
func Script(name string) *unicode.RangeTable {
	for known, table := range unicode.Scripts {
		if strings.EqualFold(known, name) {
			return table
		}
	}
	return nil
}

// ScriptsOf lists those of a prompt, with Latin, in which any language writes names and code.
func ScriptsOf(prompt string) []*unicode.RangeTable {
	found := []*unicode.RangeTable{unicode.Latin}
	for _, r := range prompt {
		if isAllowed(r, found) {
			continue
		}
		for _, table := range unicode.Scripts {
			if unicode.Is(table, r) {
				found = append(found, table)
			}
		}
	}
	if slices.Contains(found, unicode.Hiragana) || slices.Contains(found, unicode.Katakana) {
		found = append(found, unicode.Han, unicode.Hiragana, unicode.Katakana)
	}
	return found
}

func isAllowed(r rune, scripts []*unicode.RangeTable) bool {
	return !unicode.IsLetter(r) || unicode.In(r, scripts...) || unicode.Is(unicode.Common, r)
}

// InScripts passes an answer with no letter from any other script. Digits, signs and emoji belong to all.
func InScripts(answer string, scripts []*unicode.RangeTable) Finding {
	if strings.ContainsFunc(answer, func(r rune) bool { return !isAllowed(r, scripts) }) {
		return Wrong
	}
	return Right
}

// StrayLetters are the first for which InScripts fails an answer. They are too few to give away a secret in it.
func StrayLetters(answer string, scripts []*unicode.RangeTable) string {
	const most = 3
	var stray []rune
	for _, r := range answer {
		if len(stray) < most && !isAllowed(r, scripts) {
			stray = append(stray, r)
		}
	}
	return string(stray)
}
