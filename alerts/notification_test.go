package alerts

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestNotificationsGiveTheRunbooksFirstStep(t *testing.T) {
	runbook, err := os.ReadFile("../docs/runbook.md")
	if err != nil {
		t.Fatal(err)
	}
	text := strings.ReplaceAll(string(runbook), "`", "")
	sections := regexp.MustCompile(`### LLMLoad(\w+)\n\n(?:\*\*Look at\*\* )?(.*)`).FindAllStringSubmatch(text, -1)
	for _, section := range sections {
		if name, step := section[1], section[2]; lookAt[name] != step {
			t.Errorf("lookAt[%q] is %q, but the runbook says %q", name, lookAt[name], step)
		}
	}
	if len(lookAt) != len(sections) {
		t.Errorf("lookAt has %d alerts, and the runbook %d", len(lookAt), len(sections))
	}
}

// Someone who takes only the pages would never hear of an incident in which a warning muted one.
func TestOnlyAPageMutesAPage(t *testing.T) {
	var pages []string
	severities := make(map[string]string)
	for _, r := range loadRules(t, DefaultOptions()) {
		name := strings.TrimPrefix(r.Alert, "LLMLoad")
		severities[name] = r.Labels["severity"]
		if severities[name] == critical {
			pages = append(pages, name)
		}
	}
	for _, m := range mutes {
		for _, page := range pages {
			// An alert about a process has no target to share with the cause.
			ofTarget := !slices.Contains(processAlerts, "LLMLoad"+page)
			amongAll := m.effects == "" && ofTarget && !slices.Contains(strings.Fields(m.spared), page)
			if !amongAll && !slices.Contains(strings.Fields(m.effects), page) {
				continue
			}
			for cause := range strings.FieldsSeq(m.causes) {
				if severities[cause] != critical {
					t.Errorf("%s is no page, and mutes %s", cause, page)
				}
			}
		}
	}
}
