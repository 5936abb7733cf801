package loadgen

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/llmload/llmload/internal/settings"
)

// maxNameBytes bounds the names that become label values.
const maxNameBytes = 256

func validateName(name string) error {
	switch {
	case strings.TrimSpace(name) == "":
		return settings.Errorf("name", "a name is required")
	case !fitsLabel(name):
		return settings.Errorf("name", "a name must be one line of at most %d bytes", maxNameBytes)
	}
	return nil
}

func fitsLabel(value string) bool {
	return len(value) <= maxNameBytes && utf8.ValidString(value) && !strings.ContainsFunc(value, unicode.IsControl)
}
