package judge

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// The compiler's work grows much faster than a schema's size in each of these, and can't be
// interrupted. They are counts, not a time, so that a busy machine accepts what an idle one does.
const (
	maxSchemaDepth = 64
	// Any value may be a fault, and the compiler collects them all.
	maxSchemaValues = 50_000
	// maxSchemaParts counts objects and booleans, since either may be a subschema.
	maxSchemaParts = 5000
	// maxPartDepths is for all the parts together. A $ref to anything above a part may have it checked again.
	maxPartDepths = 50_000
	// maxSchemaLinks counts the distinct IDs, anchors and references.
	maxSchemaLinks = 1000
	// maxPathBytes is for the locations of all the values together, each with the IDs and keys above it.
	maxPathBytes = 2 << 20
	// Numbers are turned into exact fractions.
	maxNumberBytes, maxExponent = 400, 400
)

var errTooDeep = fmt.Errorf("it nests deeper than the limit of %d: move inner parts to $defs", maxSchemaDepth)

// schemaSize adds up a parsed schema.
type schemaSize struct {
	values, pathBytes int
	parts, partDepths int
	links             map[string]bool
	patterns          patternBudget
}

// checkSize returns the first limit that a parsed schema passes.
func checkSize(document any) error {
	size := schemaSize{links: make(map[string]bool)}
	return size.add(document, 0, 0)
}

func (s *schemaSize) add(value any, depth, pathBytes int) error {
	s.values++
	s.pathBytes += pathBytes
	switch {
	case depth > maxSchemaDepth:
		return errTooDeep
	case s.values > maxSchemaValues:
		return fmt.Errorf("it has more than the limit of %d values", maxSchemaValues)
	case s.pathBytes > maxPathBytes:
		return fmt.Errorf("the paths to its values add up to more than the limit of %d MiB", maxPathBytes>>20)
	}
	switch value := value.(type) {
	case json.Number:
		return checkNumber(value)
	case bool:
		return s.addPart(depth)
	case map[string]any:
		return s.addObject(value, depth, pathBytes)
	case []any:
		for i, item := range value {
			if err := s.add(item, depth+1, pathBytes+1+len(strconv.Itoa(i))); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *schemaSize) addObject(object map[string]any, depth, pathBytes int) error {
	for _, key := range []string{"$id", "id"} {
		id, _ := object[key].(string)
		pathBytes += len(id)
	}
	for key, member := range object {
		if err := s.addKeyword(key, member); err != nil {
			return err
		}
		if err := s.add(member, depth+1, pathBytes+1+len(key)); err != nil {
			return err
		}
	}
	return s.addPart(depth)
}

func (s *schemaSize) addKeyword(key string, member any) error {
	text, isText := member.(string)
	switch key {
	case "$id", "id", "$anchor", "$dynamicAnchor", "$ref", "$dynamicRef", "$recursiveRef":
		if isText {
			s.links[text] = true
		}
		if len(s.links) > maxSchemaLinks {
			return fmt.Errorf("it has more than the limit of %d different IDs, anchors and references", maxSchemaLinks)
		}
	case "pattern":
		return s.patterns.spend(text)
	case "patternProperties":
		properties, _ := member.(map[string]any)
		for pattern := range properties {
			if err := s.patterns.spend(pattern); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *schemaSize) addPart(depth int) error {
	s.parts++
	s.partDepths += depth
	switch {
	case s.parts > maxSchemaParts:
		return fmt.Errorf("it has more than the limit of %d objects and booleans", maxSchemaParts)
	case s.partDepths > maxPartDepths:
		return fmt.Errorf("the depths of its objects and booleans add up to more than the limit of %d: "+
			"move inner parts to $defs", maxPartDepths)
	}
	return nil
}

func checkNumber(number json.Number) error {
	if len(number) > maxNumberBytes {
		return fmt.Errorf("it has a number longer than the limit of %d characters", maxNumberBytes)
	}
	if _, written, found := strings.Cut(strings.ToLower(number.String()), "e"); found {
		if exponent, err := strconv.Atoi(written); err != nil || exponent > maxExponent || exponent < -maxExponent {
			return fmt.Errorf("it has a number whose exponent is past the limit of ±%d", maxExponent)
		}
	}
	return nil
}
