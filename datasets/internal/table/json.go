package table

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"sync"

	"github.com/go-faster/jx"
)

const maxDepth = 64

var (
	errTooManyValues = fmt.Errorf("it has more than %d values, or nests them more than %d deep", maxValues, maxDepth)

	// stringOrSlip finds what Python and people write that JSON forbids. Strings match so as to be passed over.
	stringOrSlip = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|-?Infinity|,\s*[}\]]`)
	})
)

// ParseJSON parses one value. It forgives NaN, Infinity and trailing commas.
func ParseJSON(text []byte) (Value, error) {
	value, err := parseStrictly(text)
	if err != nil && !errors.Is(err, errTooManyValues) {
		value, err = parseStrictly(stringOrSlip().ReplaceAllFunc(text, mendSlip))
	}
	switch {
	case errors.Is(err, errTooManyValues):
		return Value{}, errTooManyValues
	case err != nil:
		return Value{}, errors.New("it isn't valid JSON")
	default:
		return value, nil
	}
}

func mendSlip(match []byte) []byte {
	switch match[0] {
	case '"':
		return match
	case ',':
		return match[1:]
	default:
		return []byte("null")
	}
}

func parseStrictly(text []byte) (Value, error) {
	parser := jsonParser{decoder: jx.DecodeBytes(text)}
	value, err := parser.value(0)
	if err == nil && parser.decoder.Next() != jx.Invalid {
		err = errors.New("more follows the value")
	}
	return value, err
}

type jsonParser struct {
	decoder *jx.Decoder
	values  int
}

func (p *jsonParser) value(depth int) (value Value, err error) {
	if p.values++; p.values > maxValues || depth > maxDepth {
		return Value{}, errTooManyValues
	}
	addItem := func(_ *jx.Decoder, name string) error {
		item, err := p.value(depth + 1)
		item.Name = name
		value.Items = append(value.Items, item)
		return err
	}
	switch p.decoder.Next() {
	case jx.Object:
		value.Kind = Object
		err = p.decoder.Obj(addItem)
	case jx.Array:
		value.Kind = List
		err = p.decoder.Arr(func(d *jx.Decoder) error { return addItem(d, "") })
	case jx.String:
		value.Kind = Scalar
		value.Text, err = p.decoder.Str()
	case jx.Null:
		err = p.decoder.Null()
	default:
		var raw jx.Raw
		raw, err = p.decoder.Raw()
		value.Kind, value.Literal, value.Text = Scalar, true, string(bytes.TrimSpace(raw))
	}
	return value, err
}
