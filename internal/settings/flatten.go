package settings

import (
	"fmt"
	"iter"

	"go.yaml.in/yaml/v4"
)

// Limits on a document once its aliases are written out.
const (
	maxNodes     = 250_000
	maxDepth     = 64
	maxTextBytes = 4 * MaxBytes
)

// flattener copies a tree with its aliases and merge keys written out. Its errors start with a line.
type flattener struct {
	nodes, textBytes int
}

func (f *flattener) flatten(node *yaml.Node, depth int) (*yaml.Node, error) {
	f.nodes++
	f.textBytes += len(node.Value)
	switch {
	case f.nodes > maxNodes || f.textBytes > maxTextBytes:
		return nil, fmt.Errorf("%d: with its aliases written out, the file is past the limit of %d values or %d MiB",
			node.Line, maxNodes, maxTextBytes>>20)
	case depth > maxDepth:
		return nil, fmt.Errorf("%d: values or aliases nest deeper than the limit of %d", node.Line, maxDepth)
	case node.Kind == yaml.AliasNode:
		return f.flatten(node.Alias, depth+1)
	}
	flat := &yaml.Node{
		Kind:   node.Kind,
		Style:  node.Style,
		Tag:    node.Tag,
		Value:  node.Value,
		Line:   node.Line,
		Column: node.Column,
	}
	for _, child := range node.Content {
		copied, err := f.flatten(child, depth+1)
		if err != nil {
			return nil, err
		}
		flat.Content = append(flat.Content, copied)
	}
	if flat.Kind == yaml.MappingNode {
		return flat, merge(flat)
	}
	return flat, nil
}

// merge replaces a mapping's << key with the pairs that it brings, and refuses a repeated key.
func merge(mapping *yaml.Node) error {
	var own, sources []*yaml.Node
	lines := make(map[string]int)
	for key, value := range pairs(mapping) {
		switch first, repeated := lines[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			return fmt.Errorf("%d: a key must be plain text", key.Line)
		case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
			sources = append(sources, value.Content...)
		case key.ShortTag() == "!!merge":
			sources = append(sources, value)
		case repeated:
			return fmt.Errorf("%d: the key %q is given twice, first on line %d", key.Line, shownKey(key.Value), first)
		default:
			lines[key.Value] = key.Line
			own = append(own, key, value)
		}
	}
	for _, source := range sources {
		if source.Kind != yaml.MappingNode {
			return fmt.Errorf("%d: << takes a mapping or a list of them", source.Line)
		}
		for key, value := range pairs(source) {
			if _, set := lines[key.Value]; !set {
				lines[key.Value] = key.Line
				own = append(own, key, value)
			}
		}
	}
	mapping.Content = own
	return nil
}

// pairs yields the keys and values of a mapping, and nothing for any other node.
func pairs(node *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
			if !yield(node.Content[i], node.Content[i+1]) {
				return
			}
		}
	}
}
