package wire

import (
	"bytes"
	"strings"

	"github.com/go-faster/jx"

	"github.com/llmload/llmload/internal/text"
)

const (
	// maxMessageBytes is generous, so that the caller can remove secrets before it shortens a message.
	maxMessageBytes = 4096
	maxMessageDepth = 4
	maxCodeBytes    = 64
)

// ErrorMessage finds the server's own words in a body of any shape. They are one line of valid UTF-8.
func ErrorMessage(body []byte) string {
	body = unframed(body)
	if words := wordsInJSON(body, maxMessageDepth); words != "" {
		return oneLine(words)
	}
	if bytes.HasPrefix(body, []byte("<")) {
		return oneLine(wordsInMarkup(string(body[:min(len(body), 16*maxMessageBytes)])))
	}
	return oneLine(string(body[:min(len(body), maxMessageBytes)]))
}

// unframed takes an error out of the event that it may have been sent in.
func unframed(body []byte) []byte {
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte(byteOrderMark)))
	if data, ok := bytes.CutPrefix(body, []byte("data:")); ok {
		body, _, _ = bytes.Cut(bytes.TrimSpace(data), []byte("\n"))
	}
	return body
}

// ErrorCodes finds what an error's body gives as its type, its code and the parameter at fault.
// A server may put any text there.
func ErrorCodes(body []byte) []string { return codesInJSON(unframed(body), maxMessageDepth) }

func codesInJSON(value []byte, depth int) (codes []string) {
	if depth < 0 || len(value) == 0 {
		return nil
	}
	d := jx.DecodeBytes(value)
	if items, err := d.ArrIter(); err == nil && items.Next() {
		first, _ := d.Raw() // nil if broken, which holds no codes
		return codesInJSON(first, depth-1)
	}
	for _, key := range []string{"error", "detail", "errors", "response"} {
		if codes = codesInJSON(member(value, key), depth-1); codes != nil {
			return codes
		}
	}
	for _, key := range []string{"type", "error_type", "status", "code", "error_code", "param"} {
		raw := bytes.TrimSpace(member(value, key))
		code := wordsInJSON(raw, 0)
		if jx.DecodeBytes(raw).Next() == jx.Number {
			code = string(raw)
		}
		if code != "" && code != "error" && code != "None" && len(code) <= maxCodeBytes {
			codes = append(codes, code)
		}
	}
	return codes
}

func wordsInJSON(value []byte, depth int) string {
	if depth < 0 {
		return ""
	}
	d := jx.DecodeBytes(value)
	switch d.Next() {
	case jx.String:
		if words, err := d.Str(); err == nil && d.Next() == jx.Invalid {
			return words
		}
	case jx.Array:
		if items, err := d.ArrIter(); err == nil && items.Next() {
			first, _ := d.Raw() // nil if broken, which holds no words
			return wordsInJSON(first, depth-1)
		}
	case jx.Object:
		return wordsInObject(value, depth)
	default:
	}
	return ""
}

func wordsInObject(value []byte, depth int) string {
	keys := []string{"error", "message", "detail", "errors", "msg", "error_description", "response", "title"}
	for _, key := range keys {
		words := wordsInJSON(member(value, key), depth-1)
		if words == "" {
			continue
		}
		// Gateways put the status in "error" and the cause in "message".
		if cause := wordsInJSON(member(value, "message"), 0); key == "error" && cause != "" && cause != words {
			return words + ": " + cause
		}
		// FastAPI says "Field required", and names the field apart.
		if place := member(value, "loc"); key == "msg" && place != nil {
			return words + " at " + string(place)
		}
		return words
	}
	return ""
}

// member returns the value of an object's key, or nil.
func member(object []byte, key string) []byte {
	d := jx.DecodeBytes(object)
	members, err := d.ObjIter()
	for err == nil && members.Next() {
		var value []byte
		d.Next() // passes white space
		if value, err = d.Raw(); string(members.Key()) == key {
			return value
		}
	}
	return nil
}

// wordsInMarkup gives a page's title or, failing that, its text.
func wordsInMarkup(page string) string {
	var text strings.Builder
	for piece := range strings.SplitSeq(page, "<") {
		tag, words, _ := strings.Cut(piece, ">")
		name, _, _ := strings.Cut(strings.ToLower(tag), " ")
		switch {
		case name == "title" && strings.TrimSpace(words) != "":
			return words
		case name != "script" && name != "style":
			text.WriteString(words + " ")
		}
	}
	return text.String()
}

func oneLine(words string) string { return text.OneLine(words, maxMessageBytes) }
