package config

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/llmload/llmload/internal/settings"
)

var labelName = regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_]*$`)

// reservedLabels are llmload's own, and those that Prometheus adds.
var reservedLabels = []string{
	"target", "model", "profile", "replica", "engine", "outcome", "reason", "class", "slo", "result",
	"metric", "check", "hash", "source", "job", "instance", "le", "quantile", "pushed_as",
}

const maxLabels = 32

// IsOwnLabel reports whether a target could have the label.
func IsOwnLabel(name, value string) bool {
	return validateLabels(map[string]string{name: value}) == nil
}

func validateLabels(labels map[string]string) error {
	if len(labels) > maxLabels {
		return errors.New("a target may have at most " + strconv.Itoa(maxLabels) + " labels")
	}
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		switch {
		case slices.Contains(reservedLabels, name) || strings.HasPrefix(name, "__"):
			return settings.Errorf(name, "this label name is reserved; choose another")
		case !labelName.MatchString(name):
			return settings.Errorf(name, "a label name may hold only letters, digits and _, and no digit first")
		case !FitsLabel(labels[name]):
			return settings.Errorf(name, "a label value must be one line of at most %d bytes", maxNameBytes)
		}
	}
	return nil
}
