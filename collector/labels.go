package collector

import (
	"maps"
	"slices"
	"strings"
	"sync"

	dto "github.com/prometheus/client_model/go"

	"github.com/llmload/llmload/internal/catalog"
)

const maxSharedPairs, maxSharedPairBytes = 8192, 256

// sharedPairs has the labels that were made lately. A fleet's series then point to a few, which stay in the CPU's
// caches through a scrape.
var sharedPairs = struct {
	sync.Mutex
	byText map[[2]string]*dto.LabelPair
}{byText: make(map[[2]string]*dto.LabelPair)}

// pairOf returns a label that must not be changed.
func pairOf(name, value string) *dto.LabelPair {
	sharedPairs.Lock()
	defer sharedPairs.Unlock()
	key := [2]string{name, value}
	if pair := sharedPairs.byText[key]; pair != nil {
		return pair
	}
	if len(sharedPairs.byText) == maxSharedPairs {
		clear(sharedPairs.byText)
	}
	pair := &dto.LabelPair{Name: new(name), Value: new(value)}
	if len(name)+len(value) <= maxSharedPairBytes {
		sharedPairs.byText[key] = pair
	}
	return pair
}

func byName(a, b *dto.LabelPair) int { return strings.Compare(a.GetName(), b.GetName()) }

// scope is the labels that many series share.
type scope struct {
	key   string
	pairs []*dto.LabelPair
}

func newScope(labels map[string]string) scope {
	var s scope
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		s.key += name + "\x00" + labels[name] + "\x00"
		s.pairs = append(s.pairs, pairOf(name, labels[name]))
	}
	return s
}

// labelsOf adds to shared the values of the last labels of a metric.
func labelsOf(metric *catalog.Metric, shared []*dto.LabelPair, own ...string) []*dto.LabelPair {
	if len(own) == 0 {
		return slices.Clip(shared)
	}
	labels := append(make([]*dto.LabelPair, 0, len(shared)+len(own)), shared...)
	for i, name := range metric.Labels[len(metric.Labels)-len(own):] {
		// A target may have had a label of this name before the metric did.
		labels = slices.DeleteFunc(labels, func(pair *dto.LabelPair) bool { return pair.GetName() == name })
		labels = append(labels, pairOf(name, own[i]))
	}
	slices.SortFunc(labels, byName)
	return slices.Clip(labels)
}
