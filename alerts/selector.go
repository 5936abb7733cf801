package alerts

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

const maxSelectorBytes = 4096

// matcher is one label matcher of a selector.
type matcher struct{ label, operator, value string }

// String quotes the value afresh, so that no text of the user's is ever read as PromQL.
func (m matcher) String() string { return m.label + m.operator + strconv.Quote(m.value) }

// matchesAbsent says whether m accepts a series that lacks its label.
func (m matcher) matchesAbsent() bool {
	empty := m.value == ""
	if strings.HasSuffix(m.operator, "~") {
		empty, _ = regexp.MatchString("^(?:"+m.value+")$", "") // parseSelector has compiled it
	}
	return empty != strings.HasPrefix(m.operator, "!")
}

// parseSelector reads label matchers as PromQL writes them, with or without the braces.
// Prometheus's own parser would bring its storage packages into the binary.
func parseSelector(text string) ([]matcher, error) {
	if len(text) > maxSelectorBytes {
		return nil, fmt.Errorf("it is longer than %d bytes; select by a label that all the series share", maxSelectorBytes)
	}
	rest := strings.TrimSpace(text)
	if strings.HasPrefix(rest, "{") && strings.HasSuffix(rest, "}") {
		rest = strings.TrimSpace(rest[1 : len(rest)-1])
	}
	next := regexp.MustCompile(`^([a-zA-Z_]\w*)\s*(=~|!~|!=|=)\s*("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|` + "`[^`]*`" + `)\s*(?:,\s*|$)`)
	var matchers []matcher
	for rest != "" {
		parts := next.FindStringSubmatch(rest)
		if parts == nil {
			return nil, fmt.Errorf(`cannot read a label matcher at %q; write it as job="llmload",env=~"prod|staging", and keep the shell from removing the quotes`, rest)
		}
		m, err := newMatcher(parts[1], parts[2], parts[3])
		if err != nil {
			return nil, fmt.Errorf("the value for %s: %w", parts[1], err)
		}
		matchers = append(matchers, m)
		rest = rest[len(parts[0]):]
	}
	return matchers, nil
}

func newMatcher(label, operator, quoted string) (matcher, error) {
	value, err := unquote(quoted)
	if err != nil {
		return matcher{}, err
	}
	if !utf8.ValidString(quoted) || !utf8.ValidString(value) || strings.ContainsRune(value, utf8.RuneError) {
		return matcher{}, errors.New("it is not valid UTF-8")
	}
	if strings.HasSuffix(operator, "~") {
		if _, err := regexp.Compile(value); err != nil {
			return matcher{}, err
		}
	}
	return matcher{label, operator, value}, nil
}

func unquote(quoted string) (string, error) {
	quote, rest := quoted[0], quoted[1:len(quoted)-1]
	if quote == '`' {
		return rest, nil
	}
	var value []byte
	for rest != "" {
		r, multibyte, tail, err := strconv.UnquoteChar(rest, quote)
		if err != nil {
			return "", fmt.Errorf("unknown escape at %q; write a backslash as two", rest)
		}
		if multibyte {
			value = utf8.AppendRune(value, r)
		} else {
			value = append(value, byte(r))
		}
		rest = tail
	}
	return string(value), nil
}
