package judge

import (
	"regexp"
	"strings"
	"sync"
)

// WithoutReasoning drops the reasoning that a server with no reasoning parser leaves in the answer.
// Some chat templates put the opening tag in the prompt, so the closing one is enough.
func WithoutReasoning(reply string) string {
	if _, answer, closed := strings.Cut(reply, "</think>"); closed {
		return answer
	}
	if strings.HasPrefix(strings.TrimSpace(reply), "<think>") {
		return ""
	}
	return reply
}

// Extractor finds the answer in a reply, and puts an expected answer in the same form.
type Extractor struct {
	// Answer may guess from the reply's last words only if it is finished.
	Answer   func(reply string, finished bool) (answer string, found bool)
	Expected func(text string) string
}

// Choice extracts a letter from A to D.
func Choice() Extractor {
	return Extractor{Answer: findChoice, Expected: func(text string) string {
		if letter, found := findChoice(text, true); found {
			return letter
		}
		return text
	}}
}

// choicePatterns go from the surest to the loosest, and the first two hold for an unfinished reply.
var choicePatterns = sync.OnceValue(func() []*regexp.Regexp {
	const (
		lead  = `[\s*_$("'\[:：]*`
		after = `(?:[*_$)"'\].,;:。，]|[ \t]*(?:\n|$))`
		// "A" is also an article, unless it stands alone or before a word that no article precedes.
		letter = `(?:([B-D])\b|([Aa-d])` + after + `|(A) (?:because|since|as|is|and|[^a-z]))`
	)
	return []*regexp.Regexp{
		regexp.MustCompile(`\\boxed\{(?:\\[a-z]+\{)?\s*\(?([A-D])\b|` +
			`(?i:(?:answer|(?:correct|best) (?:choice|option))[*_"]*(?: is| would be)?(?::? option| choice)?|答案[是为]?)` +
			lead + letter),
		regexp.MustCompile(`^` + lead + `([A-D])[*_]*(?:[).:\]]|[ \t]*\n)[^\n]*$`),
		regexp.MustCompile(`(?m)^[ \t*_("'\[]*([A-Da-d])[ \t*_)"'\].]*$`),
		regexp.MustCompile(`\A` + lead + `([A-D])[*_]*[).:\]]`),
		regexp.MustCompile(`\(([A-D])\)|\*\*([A-D])\b[).]?\*\*|(?i:option|choice) ([A-D])\b|\b([A-D])[.!]?$`),
	}
})

func findChoice(reply string, finished bool) (string, bool) {
	const searchedTail = 32 << 10
	reply = strings.TrimSpace(reply[max(len(reply)-searchedTail, 0):])
	patterns := choicePatterns()
	if !finished {
		patterns = patterns[:2]
	}
	for _, pattern := range patterns {
		if all := pattern.FindAllStringSubmatch(reply, -1); len(all) > 0 {
			return strings.ToUpper(strings.Join(all[len(all)-1][1:], "")), true
		}
	}
	return "", false
}

// BoxedMath extracts the content of the last \boxed{}. What is expected may be a worked solution,
// which ends in a box in MATH, and in "#### 72" in GSM8K.
func BoxedMath() Extractor {
	return Extractor{Answer: findBoxed, Expected: func(text string) string {
		if boxed, found := findBoxed(text, true); found {
			return boxed
		}
		if _, last, found := strings.Cut(text, "#### "); found {
			text = last
		}
		return plainMath(text)
	}}
}

// IsWorkedSum reports whether an expected answer is in GSM8K's form, which no reply could match whole.
func IsWorkedSum(expected string) bool {
	_, last, found := strings.Cut(expected, "#### ")
	return found && decimal().MatchString(plainMath(last))
}

var anyNumber = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:\B-)?\$?\d+(?:,\d{3})*(?:\.\d+)?`)
})

// LastNumber extracts what is boxed, or else the number after ####, or else the last of a finished reply.
func LastNumber() Extractor {
	return Extractor{Expected: BoxedMath().Expected, Answer: func(reply string, finished bool) (string, bool) {
		_, marked, _ := strings.Cut(reply, "\n#### ")
		if boxed, found := findBoxed(reply, finished); found {
			marked = boxed
		}
		if line, _, _ := strings.Cut(marked, "\n"); decimal().MatchString(plainMath(line)) {
			return plainMath(line), true
		}
		numbers := anyNumber().FindAllString(reply, -1)
		if len(numbers) == 0 || !finished {
			return "", false
		}
		return plainMath(numbers[len(numbers)-1]), true
	}}
}

func findBoxed(reply string, _ bool) (string, bool) {
	at := max(strings.LastIndex(reply, `\boxed`), strings.LastIndex(reply, `\fbox`))
	if at < 0 {
		return "", false
	}
	content, found := braced(strings.TrimLeft(reply[at+1:], "boxedf "))
	return plainMath(content), found
}

// braced returns what is between the brace that text starts with and its match.
func braced(text string) (string, bool) {
	if !strings.HasPrefix(text, "{") {
		return "", false
	}
	for at, depth := 0, 0; at < len(text); at++ {
		switch text[at] {
		case '\\':
			at++
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return text[1:at], true
			}
		}
	}
	return "", false
}

var (
	mathSpelling = sync.OnceValue(func() *strings.Replacer {
		return strings.NewReplacer(
			`\\`, `\\`, `\dfrac`, `\frac`, `\tfrac`, `\frac`,
			`\left(`, "(", `\right)`, ")", `\left[`, "[", `\right]`, "]", `\left\{`, `\{`, `\right\}`, `\}`,
			`\!`, "", `\,`, "", `\;`, "", `\ `, "", `\$`, "", "$", "", "{,}", ",", " ", "", "\n", "",
		)
	})
	decimal = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(-?)0*(\d+|\d{1,3}(?:,\d{3})+)(?:(\.\d*[1-9])0*|\.0*)?$`)
	})
)

// plainMath removes differences of spelling. It does no algebra: 0.5 is not \frac{1}{2}.
func plainMath(text string) string {
	text = mathSpelling().Replace(strings.TrimSpace(text))
	for _, wrapper := range []string{`\text`, `\textbf`, `\mathbf`, `\mathrm`} {
		if inner, ok := braced(strings.TrimPrefix(text, wrapper)); ok && len(text) == len(wrapper)+len(inner)+2 {
			text = inner
		}
	}
	if number := decimal().FindStringSubmatch(text); number != nil {
		return number[1] + strings.ReplaceAll(number[2], ",", "") + number[3]
	}
	return text
}
