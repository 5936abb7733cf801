// Package settings decodes YAML strictly, and ties each fault in it to a key and a line.
//
// A config type gives its defaults in a SetDefaults method and reports a bad value with Errorf.
// Its parent adds its own key with Under, and Document.Locate adds the file and the line.
package settings

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/llmload/llmload/internal/secret"
)

// Error is a fault in the value at Path, whose steps are keys and list indexes.
type Error struct {
	Path []string
	Err  error
}

var (
	errUnknownKey = errors.New("unknown key")
	likeAKey      = regexp.MustCompile(`^[\pL_.-]{0,40}\d{0,2}[\pL_]{0,20}$`)
	leadingWord   = regexp.MustCompile(`^[a-z_]{0,20}`)
)

// shownKey shows a key only as far as it looks like one: a slip beside api_key makes a key of the secret.
func shownKey(key string) string {
	if likeAKey.MatchString(key) {
		return key
	}
	return leadingWord.FindString(key) + "…"
}

func (e *Error) Error() string {
	var text strings.Builder
	for i, step := range e.Path {
		if i == len(e.Path)-1 && errors.Is(e.Err, errUnknownKey) || secret.LooksRandom(step) {
			step = shownKey(step)
		}
		if _, err := strconv.Atoi(step); err == nil {
			text.WriteString("[" + step + "]")
			continue
		}
		if text.Len() > 0 {
			text.WriteByte('.')
		}
		text.WriteString(step)
	}
	if text.Len() > 0 {
		text.WriteString(": ")
	}
	return text.String() + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// Errorf reports a fault in the value of key.
func Errorf(key, format string, args ...any) error {
	return &Error{Path: []string{key}, Err: fmt.Errorf(format, args...)}
}

// Under places err beneath key. It returns nil for a nil err.
func Under(key string, err error) error {
	if err == nil {
		return nil
	}
	var inner *Error
	if errors.As(err, &inner) && err == error(inner) { //nolint:errorlint // A wrapped fault keeps its wrapper's words.
		return &Error{Path: append([]string{key}, inner.Path...), Err: inner.Err}
	}
	return &Error{Path: []string{key}, Err: err}
}

// UnderItem places err beneath one item of the list at key. It returns nil for a nil err.
func UnderItem(key string, index int, err error) error {
	return Under(key, Under(strconv.Itoa(index), err))
}
