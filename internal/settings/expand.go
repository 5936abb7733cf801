package settings

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/llmload/llmload/internal/secret"
)

// reference matches $${, ${NAME}, ${NAME:-default}, a relabelling rule's ${1}, or a stray ${.
var reference = regexp.MustCompile(`\$\$\{|\$\{(?:([A-Za-z_]\w*)(:-[^}]*)?\}|\d+\})?`)

// literals are the texts that a variable in an unquoted value may bring as other than a string.
var literals = map[string]*regexp.Regexp{
	"!!bool":  regexp.MustCompile(`^(true|false)$`),
	"!!int":   regexp.MustCompile(`^-?(0|[1-9]\d{0,17})$`),
	"!!float": regexp.MustCompile(`^-?\d+\.\d+$`),
}

// expand returns node with the environment put into its values. It works on the parsed tree, so
// that a variable's text cannot change the structure.
func (d *Document) expand(node *yaml.Node) (*yaml.Node, error) {
	expanded := *node
	if node.Kind == yaml.ScalarNode && strings.Contains(node.Value, "${") {
		var err error
		expanded.Value, err = d.expandText(node.Value)
		expanded.Tag = "!!str"
		for tag, literal := range literals {
			if node.Style == 0 && literal.MatchString(expanded.Value) {
				expanded.Tag = tag
			}
		}
		return &expanded, err
	}
	expanded.Content = make([]*yaml.Node, len(node.Content))
	for i, child := range node.Content {
		step := strconv.Itoa(i)
		if node.Kind == yaml.MappingNode {
			if i%2 == 0 {
				expanded.Content[i] = child
				continue
			}
			step = node.Content[i-1].Value
		}
		var err error
		if expanded.Content[i], err = d.expand(child); err != nil {
			return nil, Under(step, err)
		}
	}
	return &expanded, nil
}

func (d *Document) expandText(text string) (string, error) {
	var fault error
	size := 0
	text = reference.ReplaceAllStringFunc(text, func(match string) string {
		parts := reference.FindStringSubmatch(match)
		name, fallback := parts[1], parts[2]
		value, set := os.LookupEnv(name)
		switch size += len(value); {
		case fault != nil:
		case match == "$${":
			return "${"
		case match == "${":
			fault = errors.New("a variable is written ${NAME} or ${NAME:-default}; write $${ for a literal ${")
		case name == "":
			return match
		case value == "" && fallback != "":
			return fallback[len(":-"):]
		case !set && secret.LooksRandom(name):
			fault = errors.New("the environment variable is not set; ${…} takes a variable's name, not its value")
		case !set:
			fault = fmt.Errorf("the environment variable %s is not set; set it, or give a default as in ${%s:-}",
				name, name)
		case size > MaxBytes:
			fault = fmt.Errorf("with its variables put in, the value is past the limit of %d MiB", MaxBytes>>20)
		default:
			d.expanded[name] = value
			return value
		}
		return ""
	})
	return text, fault
}
