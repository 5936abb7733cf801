package wire

import (
	"bytes"
	"strings"
)

const thinkTag = "<think>"

// An opening tells whether a reply answered at all. It keeps text only until that is sure, which for
// most replies is at the first word.
type opening struct {
	sure bool
	// text has no leading space. It is a <think> block, or could yet become one.
	text []byte
}

func (o *opening) see(text []byte) {
	if len(o.text) == 0 {
		text = bytes.TrimSpace(text)
	}
	o.text = append(o.text, text...)
	tag := min(len(o.text), len(thinkTag))
	o.sure = string(o.text[:tag]) != thinkTag[:tag] || len(o.text) > maxAnswerBytes
}

func (o *opening) answered() bool {
	if o.sure {
		return true
	}
	_, answer := cutThinking(string(o.text))
	return strings.TrimSpace(answer) != ""
}

// cutThinking takes out the reasoning that a server with no reasoning parser leaves in the text.
func cutThinking(text string) (thought, answer string) {
	thought, ok := strings.CutPrefix(strings.TrimLeft(text, " \t\r\n"), thinkTag)
	if !ok {
		return "", text
	}
	thought, answer, _ = strings.Cut(thought, "</think>")
	return thought, strings.TrimLeft(answer, " \t\r\n")
}

// keptText is valid UTF-8, of about 1 MiB at most.
func keptText(text []byte) string {
	return strings.ToValidUTF8(string(text[:min(len(text), maxAnswerBytes)]), "\uFFFD")
}
