package enginepage

import (
	"maps"
	"slices"
	"strings"
)

// Limits on a series that is passed through.
const (
	maxNameBytes  = 256
	maxLabelBytes = 2048
	maxLabels     = 64
)

// families returns the engine's series under their own names, in the order of those names.
func (s samples) families(kinds map[string]Kind, helps map[string]string) []Family {
	names := make(map[string]bool)
	for name := range s {
		if name != startTimeName && len(name) <= maxNameBytes {
			names[familyOf(name, kinds)] = true
		}
	}
	var families []Family
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if series := slices.DeleteFunc(s.series(name, kinds[name]), unfit); len(series) > 0 {
			families = append(families, Family{Name: name, Help: helps[name], Kind: kinds[name], Series: series})
		}
	}
	return families
}

func familyOf(sample string, kinds map[string]Kind) string {
	if i := strings.LastIndexByte(sample, '_'); i > 0 && slices.Contains(kinds[sample[:i]].Suffixes(), sample[i:]) {
		return sample[:i]
	}
	return sample
}

func unfit(series Series) bool {
	return len(series.Labels) > maxLabels || slices.ContainsFunc(series.Labels, func(label Label) bool {
		return len(label.Name) > maxNameBytes || len(label.Value) > maxLabelBytes || strings.HasPrefix(label.Name, "__")
	})
}
