package table

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Kind is the sort of a Value. The zero Kind is a null or missing value.
type Kind uint8

// Numbers and booleans are scalars, kept as their text.
const (
	Null Kind = iota
	Scalar
	List
	Object
)

// maxValues bounds the cells or nested values of one record, each of which outweighs its text.
const maxValues = 500_000

// Value is a record or a part of one.
type Value struct {
	Kind Kind
	// Literal marks a scalar that is a number or a boolean in the file.
	Literal bool
	// Name is set on the items of an Object.
	Name  string
	Text  string
	Items []Value
}

// Field finds an object's item by name, whatever its letter case, spaces and punctuation.
// An exact name wins.
func (v Value) Field(name string) (found Value, ok bool) {
	if v.Kind != Object {
		return Value{}, false
	}
	for _, item := range v.Items {
		if item.Name == name {
			return item, true
		}
		if !ok && sameName(item.Name, name) {
			found, ok = item, true
		}
	}
	return found, ok
}

// Find is Field for a name whose dots may reach into objects, and by index into lists.
func (v Value) Find(path string) (Value, bool) {
	if found, ok := v.Field(path); ok {
		return found, true
	}
	first, rest, nested := strings.Cut(path, ".")
	found, ok := v.Field(first)
	if v.Kind == List {
		if index, err := strconv.Atoi(first); err == nil && index >= 0 && index < len(v.Items) {
			found, ok = v.Items[index], true
		}
	}
	if ok && nested {
		return found.Find(rest)
	}
	return found, ok
}

// First finds the first of paths that is there.
func (v Value) First(paths ...string) (Value, bool) {
	for _, path := range paths {
		if found, ok := v.Find(path); ok {
			return found, true
		}
	}
	return Value{}, false
}

// JSON writes the value back, in its order. It leaves out an object's nulls, with which Parquet pads its rows.
func (v Value) JSON() []byte {
	var items [][]byte
	for _, item := range v.Items {
		if v.Kind == List {
			items = append(items, item.JSON())
		} else if item.Kind != Null {
			items = append(items, slices.Concat(Value{Kind: Scalar, Text: item.Name}.JSON(), []byte(":"), item.JSON()))
		}
	}
	switch joined := bytes.Join(items, []byte(",")); {
	case v.Kind == List:
		return fmt.Appendf(nil, "[%s]", joined)
	case v.Kind == Object:
		return fmt.Appendf(nil, "{%s}", joined)
	case v.Kind == Null:
		return []byte("null")
	case v.Literal && json.Valid([]byte(v.Text)):
		return []byte(v.Text)
	}
	text, _ := json.Marshal(v.Text) // a string always can be
	return text
}

// Names lists an object's columns for a message, quoted and cut to a sensible length.
func (v Value) Names() string {
	const most = 20
	var names []string
	for _, item := range v.Items {
		if len(names) == most {
			return strings.Join(names, ", ") + " and more"
		}
		if item.Name != "" {
			names = append(names, Quote(item.Name))
		}
	}
	if len(names) == 0 {
		return "none"
	}
	return strings.Join(names, ", ")
}

// Quote makes a name or a number from a file safe to print. Longer text may be a prompt, and is left out.
func Quote(text string) string {
	const mostBytes, mostWords = 40, 3
	if len(text) > mostBytes || len(strings.Fields(text)) > mostWords {
		return "(a longer text)"
	}
	return strconv.Quote(text)
}

func sameName(a, b string) bool {
	for matched := false; ; matched = true {
		var x, y rune
		x, a = nextLetter(a)
		y, b = nextLetter(b)
		if x != y || x == 0 {
			return x == y && matched
		}
	}
}

func nextLetter(name string) (letter rune, rest string) {
	for name != "" {
		char, size := utf8.DecodeRuneInString(name)
		name = name[size:]
		if unicode.IsLetter(char) || unicode.IsDigit(char) {
			return unicode.ToLower(char), name
		}
	}
	return 0, ""
}

// isBlank includes the byte order marks that joining files leaves in the middle.
func isBlank(char rune) bool { return unicode.IsSpace(char) || char == '\ufeff' || char == '\x1a' }
