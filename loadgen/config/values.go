package config

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/llmload/llmload/internal/settings"
)

// maxNameBytes bounds the names that become label values.
const maxNameBytes = 256

// ValidateName is for a name that becomes a label's value.
func ValidateName(name string) error {
	switch {
	case strings.TrimSpace(name) == "":
		return settings.Errorf("name", "a name is required")
	case !FitsLabel(name):
		return settings.Errorf("name", "a name must be one line of at most %d bytes", maxNameBytes)
	}
	return nil
}

// FitsLabel reports whether a value is one short line of UTF-8.
func FitsLabel(value string) bool {
	return len(value) <= maxNameBytes && utf8.ValidString(value) && !strings.ContainsFunc(value, unicode.IsControl)
}

func oneOf(key, value string, allowed ...string) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	return settings.Errorf(key, "%q is not one of %s", value, strings.Join(allowed, ", "))
}

func notNegative[T ~int | ~int64 | ~float64](key string, value T) error {
	if value >= 0 {
		return nil
	}
	return settings.Errorf(key, "%v is negative", value)
}

func positive[T ~int | ~int64 | ~float64](key string, value T) error {
	if value > 0 {
		return nil
	}
	return settings.Errorf(key, "%v is not above zero", value)
}
func within[T ~int | ~int64 | ~float64](key string, value, least, most T) error {
	if value >= least && value <= most {
		return nil
	}
	return settings.Errorf(key, "%v is not from %v to %v", value, least, most)
}
