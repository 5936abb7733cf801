package settings

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
)

// fields are the places in a struct that keys can fill.
type fields struct {
	keys  []string
	byKey map[string]reflect.Value
	// rest is an inline map, which takes every other key.
	rest reflect.Value
}

func fieldsOf(value reflect.Value) *fields {
	found := &fields{byKey: make(map[string]reflect.Value)}
	found.add(value)
	return found
}

func (f *fields) add(value reflect.Value) {
	for field, content := range value.Fields() {
		key, options, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		switch inline := strings.Contains(options, "inline"); {
		case key == "-" || !field.IsExported() && !inline:
		case inline && content.Kind() == reflect.Map:
			f.rest = content
		case inline:
			f.add(content)
		default:
			key = cmp.Or(key, strings.ToLower(field.Name))
			f.keys = append(f.keys, key)
			f.byKey[key] = content
		}
	}
}

func (f *fields) unknownKey(key string) error {
	const maxEdits = 2
	best, least := "", maxEdits+1
	for _, known := range f.keys {
		if len(key) > len(known)+maxEdits {
			continue
		}
		if distance := editDistance(strings.ToLower(key), known); distance < least {
			best, least = known, distance
		}
	}
	if best != "" {
		return fmt.Errorf("%w; did you mean %q?", errUnknownKey, best)
	}
	return fmt.Errorf("%w; the keys here are %s", errUnknownKey, strings.Join(f.keys, ", "))
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
