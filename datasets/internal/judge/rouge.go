package judge

import (
	"strings"
	"unicode"
)

// maxRougeWords bounds a comparison, whose cost is the product of two lengths.
const maxRougeWords = 2048

// Rouge passes an answer whose ROUGE-L F1 score is at least threshold.
func Rouge(threshold float64) Method {
	return func(answer, expected string) Finding {
		got, want := rougeWords(answer), rougeWords(expected)
		if len(want) == 0 {
			return Unknown
		}
		common := commonSubsequence(got, want)
		score := func(extra int) float64 { return float64(2*(common+extra)) / float64(len(got)+extra+len(want)) }
		switch {
		case score(0) >= threshold:
			return Right
		case score(len(want)-common) >= threshold: // had every missing word followed
			return Lacking
		default:
			return Wrong
		}
	}
}

// RougeScore is the ROUGE-L F1 score of an answer.
func RougeScore(answer, expected string) float64 {
	got, want := rougeWords(answer), rougeWords(expected)
	return float64(2*commonSubsequence(got, want)) / float64(max(1, len(got)+len(want)))
}

// rougeWords are runs of letters and digits, and single characters in scripts that have no spaces.
func rougeWords(text string) []string {
	var words []string
	var word strings.Builder
	endWord := func() {
		if word.Len() > 0 {
			words = append(words, word.String())
			word.Reset()
		}
	}
	for _, char := range text {
		switch {
		case len(words) >= maxRougeWords:
			return words[:maxRougeWords]
		case unicode.In(char, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai):
			endWord()
			words = append(words, string(char))
		case unicode.In(char, unicode.Letter, unicode.Digit, unicode.Mark):
			word.WriteRune(unicode.ToLower(char))
		default:
			endWord()
		}
	}
	endWord()
	return words
}

func commonSubsequence(a, b []string) int {
	lengths := make([]int, len(b)+1)
	for _, word := range a {
		diagonal := 0
		for j, other := range b {
			above := lengths[j+1]
			if word == other {
				lengths[j+1] = diagonal + 1
			} else {
				lengths[j+1] = max(above, lengths[j])
			}
			diagonal = above
		}
	}
	return lengths[len(b)]
}
