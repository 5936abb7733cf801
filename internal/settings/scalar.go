package settings

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"
	"go.yaml.in/yaml/v4"
)

// decodeScalar reads a value by the type that is wanted, whatever YAML would have guessed: a model
// may be named 1.10, and a rate may come from a quoted variable.
func decodeScalar(node *yaml.Node, value reflect.Value) error {
	if node.Kind != yaml.ScalarNode {
		return fmt.Errorf("want a single value, not %s", describe(node))
	}
	switch text := strings.TrimSpace(node.Value); {
	case value.Kind() == reflect.String:
		value.SetString(node.Value)
	case text == "":
		// An empty variable, as in ${RATE:-}, leaves the default.
	case value.Type() == reflect.TypeFor[time.Duration]():
		duration, err := parseDuration(text)
		if err != nil {
			return fmt.Errorf("%s is not a duration; write it with a unit, as in 450ms, 30s or 2m", describe(node))
		}
		value.SetInt(int64(duration))
	case value.Kind() == reflect.Bool:
		truth, known := truths[strings.ToLower(text)]
		if !known {
			return fmt.Errorf("%s is neither true nor false", describe(node))
		}
		value.SetBool(truth)
	default:
		if err := setNumber(strings.ReplaceAll(text, "_", ""), value); err != nil {
			return fmt.Errorf("%s %w", describe(node), err)
		}
	}
	return nil
}

var truths = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

// parseDuration takes Go's fractions as well as Prometheus's days and weeks.
func parseDuration(text string) (time.Duration, error) {
	if duration, err := time.ParseDuration(text); err == nil {
		return duration, nil
	}
	duration, err := model.ParseDuration(text)
	return time.Duration(duration), err
}

func setNumber(text string, value reflect.Value) error {
	number, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil || math.IsNaN(number) || math.IsInf(number, 0):
		return errors.New("is not a number")
	case value.CanFloat():
		value.SetFloat(number)
		return nil
	case number != math.Trunc(number):
		return errors.New("is not a whole number")
	case strings.ContainsAny(text, ".eE"):
		text = strconv.FormatFloat(number, 'f', 0, 64)
	}
	signed, signedErr := strconv.ParseInt(text, 10, 64)
	unsigned, unsignedErr := strconv.ParseUint(text, 10, 64)
	switch {
	case signedErr == nil && value.CanInt() && !value.OverflowInt(signed):
		value.SetInt(signed)
	case unsignedErr == nil && value.CanUint() && !value.OverflowUint(unsigned):
		value.SetUint(unsigned)
	default:
		return errors.New("is out of range")
	}
	return nil
}

// shapeOf does not quote a value, which in the place of basic_auth's keys would be the password.
func shapeOf(node *yaml.Node) string {
	if node.Kind == yaml.ScalarNode {
		return "a single value"
	}
	return describe(node)
}

// describe shows a short value. A long one is left out whole, since it may be a misplaced key.
func describe(node *yaml.Node) string {
	const maxShownBytes = 24
	switch {
	case node.Kind == yaml.MappingNode:
		return "keys and values"
	case node.Kind == yaml.SequenceNode:
		return "a list"
	case len(node.Value) > maxShownBytes:
		return "this text"
	}
	return strconv.Quote(node.Value)
}
