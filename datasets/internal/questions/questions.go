// Package questions generates questions that any working instruction-tuned model answers correctly.
package questions

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/llmload/llmload/datasets/internal/words"
)

// The kinds of question.
const (
	Copy       = "copy"
	Arithmetic = "arithmetic"
	Needle     = "needle"
)

const (
	copiedWords = 5
	numberOnly  = " Reply with the number only."
)

// Kinds lists every kind of question.
func Kinds() []string { return []string{Copy, Arithmetic, Needle} }

// Ask returns a question and its answer. Only a needle is made size bytes long.
func Ask(kind string, random *rand.Rand, size int) (question, answer string) {
	switch kind {
	case Copy:
		picked := make([]string, copiedWords)
		for i := range picked {
			picked[i] = words.Pick(random)
		}
		answer = strings.Join(picked, " ")
		return "Repeat these words exactly, and write nothing else: " + answer, answer
	case Arithmetic:
		a, b := 10+random.IntN(90), 10+random.IntN(90)
		return fmt.Sprintf("What is %d + %d?%s", a, b, numberOnly), strconv.Itoa(a + b)
	default:
		return hideNeedle(random, size)
	}
}

func hideNeedle(random *rand.Rand, size int) (question, answer string) {
	const ending = "\nWhat is the parcel number?" + numberOnly
	answer = strconv.Itoa(100_000 + random.IntN(900_000))
	needle := "\nThe parcel number is " + answer + ".\n"
	hay := max(size-len(needle)-len(ending), 0)

	var text strings.Builder
	text.Grow(size + len(ending))
	words.Fill(&text, random, int(random.Float64()*float64(hay)))
	text.WriteString(needle)
	words.Fill(&text, random, size-text.Len()-len(ending))
	text.WriteString(ending)
	return text.String(), answer
}
