package push

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
)

// placeLabels say where a process happens to run, and so change when it is replaced.
var placeLabels = []string{"instance", "pod", "node"}

// addedLabels go on each series that lacks them. They are in the order of their names.
type addedLabels []*dto.LabelPair

func newAddedLabels(configured map[string]string) addedLabels {
	host, _ := os.Hostname()
	labels := map[string]string{"job": "llmload", "instance": host}
	maps.Copy(labels, configured)
	var added addedLabels
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		if value := labels[name]; value != "" {
			added = append(added, &dto.LabelPair{Name: &name, Value: &value})
		}
	}
	return added
}

// pushedAs names the site. It is one label's value, since a rule cannot match on labels whose names it does not know.
func (added addedLabels) pushedAs() string {
	var pairs []string
	for _, pair := range added {
		if !slices.Contains(placeLabels, pair.GetName()) {
			pairs = append(pairs, pair.GetName()+"="+pair.GetValue())
		}
	}
	return cmp.Or(strings.Join(pairs, ","), "no labels")
}

// with returns all of a series' labels. It never writes to own, which belongs to a collector.
func (added addedLabels) with(own []*dto.LabelPair) []*dto.LabelPair {
	all := append(make([]*dto.LabelPair, 0, len(own)+len(added)), own...)
	for _, extra := range added {
		i := slices.IndexFunc(own, func(pair *dto.LabelPair) bool { return pair.GetName() == extra.GetName() })
		switch {
		case i < 0:
			all = append(all, extra)
		case own[i].GetValue() == "":
			all[i] = extra
		}
	}
	return all
}
