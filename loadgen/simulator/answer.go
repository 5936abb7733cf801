package simulator

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// words are one token each.
var words = [...]string{
	" the", " river", " turned", " north", " and", " every", " village", " along", " its", " bank", " kept", " a", " small", " boat",
	" for", " market", " days", " when", " farmers", " carried", " grain", " to", " town", " before", " morning", " light", " reached",
	" old", " bridge", " where", " children", " watched", " from", " stone", " steps", " while", " their", " parents", " talked",
	" about", " weather", " prices", " letters", " that", " never", " came", " in", " winter", " roads", " closed", " early", " so",
	" people", " stayed", " home", " reading", " mending", " nets", " or", " planning", " next", " garden", " with", " patience",
}

const corruptAnswerTokens = 64

// answer yields the tokens of a reply: the known answer if the question has one, else words at random.
type answer struct {
	tokens       int
	finishReason string

	known   string
	corrupt bool
	random  *rand.Rand
	given   int
}

func newAnswer(req *request, corrupt bool, random *rand.Rand) *answer {
	a := &answer{tokens: req.maxReply, finishReason: finishLength, corrupt: corrupt, random: random}
	a.known = knownAnswer(req.question)
	length := countTokens(a.known)
	if corrupt && length > 0 {
		length = corruptAnswerTokens
	}
	if length > 0 && length <= a.tokens && !req.IgnoreEOS {
		a.tokens, a.finishReason = length, finishStop
	}
	return a
}

func (a *answer) next() (text, finishReason string) {
	if a.given++; a.given == a.tokens {
		finishReason = a.finishReason
	}
	switch {
	case a.corrupt:
		// Logits that have turned to NaN pick token 0 every time, which is "!" in many vocabularies.
		text = "!!!!"
	case a.known != "":
		length := tokenLength(a.known)
		text, a.known = a.known[:length], a.known[length:]
	default:
		text = words[a.random.IntN(len(words))]
	}
	return text, finishReason
}

// knownAnswer answers the three questions of the known_answers dataset, and returns "" for any other.
func knownAnswer(question string) string {
	if _, toCopy, found := strings.Cut(question, "Repeat these words exactly, and write nothing else: "); found {
		return toCopy
	}
	if !strings.HasSuffix(question, "? Reply with the number only.") {
		return ""
	}
	if _, rest, found := strings.Cut(question, "The parcel number is "); found {
		number, _, _ := strings.Cut(rest, ".")
		return number
	}
	_, sum, _ := strings.Cut(question, "What is ")
	var a, b int
	if _, err := fmt.Sscanf(sum, "%d + %d?", &a, &b); err != nil {
		return ""
	}
	return strconv.Itoa(a + b)
}
