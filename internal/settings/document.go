package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/llmload/llmload/internal/text"
)

// MaxBytes is the size of the largest file that Parse accepts.
const MaxBytes = 4 << 20

// Document is a parsed file, with its aliases and merge keys resolved.
type Document struct {
	name string
	root *yaml.Node
	// expanded holds the variables that Decode has put in, by name, to keep them out of errors.
	expanded map[string]string
}

// Parse reads one YAML or JSON document. The name is only for errors.
func Parse(name string, data []byte) (*Document, error) {
	data, err := text.Read(bytes.NewReader(data), MaxBytes)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if countMarks(data) > maxNodes {
		return nil, fmt.Errorf("%s: the file holds more than the limit of %d values", name, maxNodes)
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var next yaml.Node
		err := decoder.Decode(&next)
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, fmt.Errorf("%s: the file is empty", name)
		case errors.Is(err, io.EOF):
			flat, err := new(flattener).flatten(root, 0)
			if err != nil {
				return nil, fmt.Errorf("%s:%w", name, err)
			}
			return &Document{name: name, root: flat, expanded: make(map[string]string)}, nil
		case err != nil:
			return nil, syntaxError(name, data, err)
		case len(next.Content) == 0 || isNull(next.Content[0]):
		case root != nil:
			return nil, fmt.Errorf("%s:%d: a second YAML document starts here; the file must hold one", name, next.Line)
		default:
			root = next.Content[0]
		}
	}
}

// countMarks bounds the values in data from its punctuation, before the parser spends memory on each.
func countMarks(data []byte) int {
	count := 0
	for i, mark := range data {
		spaced := i+1 < len(data) && data[i+1] <= ' '
		if mark == ',' || mark == '[' || mark == '{' || spaced && (mark == '-' || mark == ':' || mark == '?') {
			count++
		}
	}
	return count
}

func syntaxError(name string, data []byte, err error) error {
	fault, ok := errors.AsType[*yaml.LoadError](err)
	if !ok || fault.Mark.Line == 0 {
		return fmt.Errorf("%s: not valid YAML: %w", name, err)
	}
	lines := strings.Split(string(data), "\n")
	number := min(fault.Mark.Line, len(lines))
	message, line := fault.Message, lines[number-1]
	if strings.HasPrefix(message, "unknown anchor") {
		// The parser's message has the value, which may be a key.
		message = "a value that starts with * is an alias, and no anchor has this name; if it is text, quote it"
	}
	if opened := fault.ContextMark.Line; opened > 0 && opened != number {
		message += fmt.Sprintf(" %s that starts on line %d", fault.ContextMsg, opened)
	}
	switch indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]; {
	case strings.Contains(indent, "\t"):
		message += "; indent with spaces, not tabs"
	case strings.Contains(strings.Join(lines[max(0, number-2):number], ""), "\u00a0"):
		message += "; this line or the one before has a no-break space, as text copied from a web page may"
	case strings.Contains(line, "${"):
		message += `; inside {…} or […], put quotes around "${NAME}"`
	}
	return fmt.Errorf("%s:%d: not valid YAML: %s", name, number, message)
}

func isNull(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null"
}

// Keys returns the top-level keys.
func (d *Document) Keys() []string {
	var keys []string
	for key := range pairs(d.root) {
		keys = append(keys, key.Value)
	}
	return keys
}

// minHiddenBytes spares values too short to be secrets, whose text would match by chance.
const minHiddenBytes = 8

// Locate puts the file before err, and the line if err is an *Error. A variable's text in the
// message gives way to its name, since it may be a secret.
func (d *Document) Locate(err error) error {
	if err == nil {
		return nil
	}
	message := err.Error()
	for name, value := range d.expanded {
		if len(value) >= minHiddenBytes {
			quoted := strconv.Quote(value)
			message = strings.NewReplacer(value, "${"+name+"}", quoted[1:len(quoted)-1], "${"+name+"}").Replace(message)
		}
	}
	if fault, ok := errors.AsType[*Error](err); ok {
		return located{fmt.Sprintf("%s:%d: %s", d.name, d.lineOf(fault.Path), message), err}
	}
	return located{d.name + ": " + message, err}
}

type located struct {
	message string
	cause   error
}

func (l located) Error() string { return l.message }
func (l located) Unwrap() error { return l.cause }

// lineOf follows path as far as the file goes: a missing key is its parent's fault.
func (d *Document) lineOf(path []string) int {
	node, line := d.root, d.root.Line
	for _, step := range path {
		parent := node
		index, err := strconv.Atoi(step)
		if err == nil && node.Kind == yaml.SequenceNode && index >= 0 && index < len(node.Content) {
			node, line = node.Content[index], node.Content[index].Line
			continue
		}
		for key, value := range pairs(parent) {
			if key.Value == step {
				node, line = value, key.Line
			}
		}
		if node == parent {
			break
		}
	}
	return line
}
