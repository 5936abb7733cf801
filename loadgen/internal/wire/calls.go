package wire

import (
	"bytes"
	"slices"

	"github.com/llmload/llmload/datasets"
)

const maxCalls = 64

// call is a tool call, as far as it has come. index is how the stream refers to it, if it does.
type call struct {
	index, name string
	arguments   []byte
}

// addToCall takes a piece of a call. The name has its quotes, and so do the arguments unless they are an object.
func (p *parser) addToCall(index, name, arguments []byte) {
	p.callBytes += len(name) + len(arguments)
	if !p.keepAnswer || p.callBytes > maxAnswerBytes || len(name)+len(arguments) == 0 {
		return
	}
	at, named := len(p.calls)-1, string(appendUnquoted(nil, name))
	for at >= 0 && index != nil && p.calls[at].index != string(index) {
		at--
	}
	// Some servers give every call one index, and some repeat the name with each piece.
	if at < 0 || named != "" && p.calls[at].name != "" && (named != p.calls[at].name || isJSON(p.calls[at].arguments)) {
		if len(p.calls) == maxCalls {
			return
		}
		at, p.calls = len(p.calls), append(p.calls, call{index: string(index)})
	}
	c := &p.calls[at]
	if named != "" {
		c.name = named
	}
	if bytes.HasPrefix(arguments, []byte(`"`)) {
		c.arguments = appendUnquoted(c.arguments, arguments)
	} else if string(arguments) != "null" {
		c.arguments = append(c.arguments, arguments...)
	}
}

func (p *parser) finishedCalls() []datasets.Call {
	calls := slices.Grow([]datasets.Call(nil), len(p.calls))
	for _, c := range p.calls {
		calls = append(calls, datasets.Call{Name: c.name, Arguments: string(c.arguments)})
	}
	return calls
}
