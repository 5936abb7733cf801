package simulator

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
)

// words are one token each.
var words = [...]string{
	" the", " river", " turned", " north", " and", " every", " village", " along", " its", " bank", " kept", " a",
	" small", " boat", " for", " market", " days", " when", " farmers", " carried", " grain", " to", " town",
	" before", " morning", " light", " reached", " old", " bridge", " where", " children", " watched", " from",
	" stone", " steps", " while", " their", " parents", " talked", " about", " weather", " prices", " letters",
	" that", " never", " came", " in", " winter", " roads", " closed", " early", " so", " people", " stayed",
	" home", " reading", " mending", " nets", " or", " planning", " next", " garden", " with", " patience",
}

const corruptAnswerTokens = 64

// parcelNumber finds it in the questions that want a tool call or JSON.
var parcelNumber = regexp.MustCompile(`(?:to find parcel|"parcel" has the number) (\d+)\.$`)

// answer yields the tokens of a reply: the known answer if the question has one, else words at random.
type answer struct {
	tokens       int
	finishReason string

	// function is set if the tokens are the arguments of a call.
	known, function string
	stray           bool
	corrupt         bool
	random          *rand.Rand
	given           int
}

func newAnswer(req *request, fault FaultKind, random *rand.Rand) *answer {
	corrupt := fault == Corrupt
	a := &answer{
		tokens:       req.maxReply,
		finishReason: finishLength,
		corrupt:      corrupt,
		stray:        fault == StrayScript,
		random:       random,
	}
	a.known = knownAnswer(req.question)
	if number := parcelNumber.FindStringSubmatch(req.question); number != nil {
		switch a.known = `{"parcel": ` + number[1] + "}"; {
		case len(req.Tools) > 0 && fault == BrokenTools:
			a.known = `<tool_call>{"name": "track_parcel", "arguments": ` + a.known + "}</tool_call>"
		case len(req.Tools) > 0:
			a.function = req.Tools[0].Function.Name
		case req.ResponseFormat.Type != "json_schema" || fault == BrokenTools:
			a.known = "Here it is: " + a.known
		}
	}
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
	if a.stray && finishReason != "" {
		text += " สวัสดี"
	}
	return text, finishReason
}

// knownAnswer answers the plain questions of the known_answers dataset, and returns "" for any other.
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

// logprobsOf gives a chat's first token log-probabilities that follow from the prompt, with a batch's noise.
func logprobsOf(req *request, changed bool, noise *rand.Rand) string {
	if req.TopLogprobs <= 0 {
		return ""
	}
	own, top := rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(req.rendered))), 0)), []string{}
	for i, logprob := 0, -0.7; i < min(req.TopLogprobs, len(words)); i, logprob = i+1, logprob-own.Float64() {
		shift := 0.02 * noise.NormFloat64()
		if changed {
			shift -= 0.5
		}
		top = append(top, fmt.Sprintf(`{"token":%q,"logprob":%.4f}`, words[i], logprob+shift))
	}
	return `{"content":[` + strings.TrimSuffix(top[0], "}") + `,"top_logprobs":[` + strings.Join(top, ",") + "]}]}"
}
