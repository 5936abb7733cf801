package scrape

import (
	"strconv"
	"strings"
	"testing"
)

func TestMixedReplicasAreToldFromRestarts(t *testing.T) {
	// Each scrape is start time:tokens, or x for a failure.
	for scrapes, want := range map[string]bool{
		"1:10 1:20 2:0 2:5 2:9":              false,
		":10 :20 :0 :5 :30 :2":               false,
		"1:9 x 2:5 x 3:4 x 4:3 x 5:2":        false,
		"1:10 2:10 1:10":                     true,
		"1:10 x 2:10 x 1:10":                 true,
		"1:10 2:20 3:30 4:40":                true,
		":900 :10 :901 :11 :902 :12":         true,
		":900 :900 :10 :901 :11 :12 :902 :9": true,
	} {
		var history continuity
		for scrape := range strings.FieldsSeq(scrapes) {
			if started, count, ok := strings.Cut(scrape, ":"); ok {
				tokens, _ := strconv.ParseFloat(count, 64)
				history.observe(started, tokens)
			} else {
				history.interrupt()
			}
		}
		if history.mixed != want {
			t.Errorf("%s: mixed is %t", scrapes, history.mixed)
		}
	}
}

func TestARouterThatStaysWithOneWorkerForAWhileIsStillMixed(t *testing.T) {
	var c continuity
	for i := range 100 {
		c.observe("", float64(i%2*500+i))
	}
	for i := range provenWindow + 1 {
		if !c.mixed && i < provenWindow-1 {
			t.Fatalf("the verdict was lifted after %d scrapes", i)
		}
		c.observe("", float64(1000+i))
	}
	if c.mixed {
		t.Error("the verdict is never lifted")
	}
}
