package main

import (
	"regexp"
	"strings"
	"testing"
)

func TestTheTemplatesSessionCostsWhatItSays(t *testing.T) {
	_, text, _ := initialise(t, "--template=canary")
	cost := regexp.MustCompile(`([\d,]+) tokens a day`).FindStringSubmatch(text)
	option := regexp.MustCompile(`  # - name: cache\n(  #   .*\n)+`).FindString(text)
	if cost == nil || option == "" {
		t.Fatal("the template has no session, or no cost for it")
	}
	alone := "targets: [{name: t, url: 'http://127.0.0.1:1'}]\nprofiles:\n" + strings.ReplaceAll(option, "  # ", "  ")
	wantRun(t, 0, []string{"check", "--config.file=" + saveConfig(t, alone)}, cost[1])
}
