package judge

import (
	"regexp"
	"strings"
)

// templateTokens open and close a chat's turns. A server that writes them out has the wrong template or stop tokens.
var templateTokens = regexp.MustCompile(
	`<[|｜][\w▁]{2,40}[|｜]>|<(start|end)_of_turn>|<(bos|eos|pad|unk)>|\[/?INST\]|</s>`)

// vocabularySigns are how tokenizers spell spaces, line ends and raw bytes. Maltese has Ġ and Ċ as capitals,
// so those count only where no capital can stand.
var vocabularySigns = regexp.MustCompile(`[\p{Ll}\d.,:;!?][ĠĊ]|[ĠĊ]\d|(^|\s)[ĠĊ]{2}|▁[\p{L}\d]|<0x[0-9A-F]{2}>`)

// HasTokenizerMarks reports whether text holds what a server should have taken out or translated.
// A prompt that has such marks may be asking about them.
func HasTokenizerMarks(text, prompt string) bool {
	if strings.Contains(text, "<s>") { // and so </s> is HTML's
		text = strings.ReplaceAll(text, "</s>", "")
	}
	for _, marks := range []*regexp.Regexp{templateTokens, vocabularySigns} {
		if marks.MatchString(text) && !marks.MatchString(prompt) {
			return true
		}
	}
	return false
}
