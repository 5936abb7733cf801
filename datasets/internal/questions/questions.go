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
	Copy         = "copy"
	Arithmetic   = "arithmetic"
	Needle       = "needle"
	CachedNeedle = "cached_needle"
	ToolCall     = "tool_call"
	JSONSchema   = "json_schema"
)

const (
	copiedWords = 5
	numberOnly  = " Reply with the number only."
	needleEnd   = "\nWhat is the parcel number?" + numberOnly
	// cachedTexts are few, so that each stays in a cache.
	cachedTexts = 2

	parcelSchema = `{"type":"object","properties":{"parcel":{"type":"integer"}},` +
		`"required":["parcel"],"additionalProperties":false}`
	parcelTools = `[{"type":"function","function":{"name":"track_parcel","description":"Finds where a parcel is.",` +
		`"parameters":` + parcelSchema + `}}]`
)

// Kinds lists every kind of question.
func Kinds() []string { return append(Defaults(), CachedNeedle, ToolCall, JSONSchema) }

// Defaults are those that need nothing of a server but text.
func Defaults() []string { return []string{Copy, Arithmetic, Needle} }

// IsLong reports whether a kind of question is made to a length.
func IsLong(kind string) bool { return kind == Needle || kind == CachedNeedle }

// Question may offer tools, in the form of OpenAI's chat, or ask for an answer that fits a schema.
type Question struct {
	Text, Answer  string
	Tools, Schema []byte
}

// Ask puts the nonce first, or else after what is to be cached. Only a long question is made size bytes long.
func Ask(kind string, random *rand.Rand, nonce string, size int) Question {
	switch kind {
	case Copy:
		picked := make([]string, copiedWords)
		for i := range picked {
			picked[i] = words.Pick(random)
		}
		answer := strings.Join(picked, " ")
		return Question{Text: nonce + "Repeat these words exactly, and write nothing else: " + answer, Answer: answer}
	case Arithmetic:
		a, b := 10+random.IntN(90), 10+random.IntN(90)
		return Question{Text: fmt.Sprintf("%sWhat is %d + %d?%s", nonce, a, b, numberOnly), Answer: strconv.Itoa(a + b)}
	case ToolCall:
		number := parcelNumber(random)
		return Question{
			Text:   nonce + "Call the tool track_parcel to find parcel " + number + ".",
			Answer: number,
			Tools:  []byte(parcelTools),
		}
	case JSONSchema:
		number := parcelNumber(random)
		return Question{
			Text:   nonce + `Write a JSON object whose key "parcel" has the number ` + number + ".",
			Answer: number,
			Schema: []byte(parcelSchema),
		}
	case CachedNeedle:
		// The texts are the same for ever, or the share of right answers would move with them.
		hay, answer := hideNeedle(rand.New(rand.NewPCG(uint64(random.IntN(cachedTexts)), 1)), size-len(nonce))
		return Question{Text: hay + "\n" + nonce + needleEnd, Answer: answer}
	default:
		hay, answer := hideNeedle(random, size-len(nonce))
		return Question{Text: nonce + hay + needleEnd, Answer: answer}
	}
}

func parcelNumber(random *rand.Rand) string { return strconv.Itoa(100_000 + random.IntN(900_000)) }

func hideNeedle(random *rand.Rand, size int) (hay, answer string) {
	answer, size = parcelNumber(random), max(size-len(needleEnd), 0)
	needle := "\nThe parcel number is " + answer + ".\n"

	var text strings.Builder
	text.Grow(size + len(needle))
	words.Fill(&text, random, int(random.Float64()*float64(max(size-len(needle), 0))))
	text.WriteString(needle)
	words.Fill(&text, random, size-text.Len())
	return text.String(), answer
}
