package main

import (
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/llmload/llmload/cmd/internal/config"
	"github.com/llmload/llmload/internal/testkit"
	"github.com/llmload/llmload/loadgen"
	"github.com/llmload/llmload/loadgen/simulator"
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

type skipCounter struct {
	loadgen.NopRecorder
	sent, skipped atomic.Int64
}

func (c *skipCounter) Open(loadgen.Flow) loadgen.Recorder { return c }

func (c *skipCounter) Sent(time.Duration) { c.sent.Add(1) }

func (c *skipCounter) Skipped(loadgen.SkipReason, int) { c.skipped.Add(1) }

func TestTheBudgetThatTheTemplateAdvisesForSessionsSkipsNothing(t *testing.T) {
	_, text, _ := initialise(t, "--template=canary")
	advised := regexp.MustCompile(`raise the budget to (\d+)`).FindStringSubmatch(text)[1]
	text = regexp.MustCompile(`tokens_per_hour: \d+`).ReplaceAllString(text, "tokens_per_hour: "+advised)
	option := regexp.MustCompile(`  # - name: cache\n(  #   .*\n)+`).FindString(text)
	loaded, err := config.Load(saveConfig(t, strings.Replace(text, option, strings.ReplaceAll(option, "  # ", "  "), 1)))
	if err != nil {
		t.Fatal(err)
	}
	for i := range loaded.Profiles {
		loaded.Profiles[i].Load.Seed = 1
	}
	synctest.Test(t, func(t *testing.T) {
		simulated, _ := simulator.New(simulator.DefaultConfig())
		defer simulated.Close()
		seen := new(skipCounter)
		engine := loadgen.New(loadgen.Options{Observer: seen, Dial: testkit.Serve(t, simulated)})
		defer engine.Shutdown(t.Context())
		plan, err := engine.Prepare(t.Context(), loaded.Engine())
		if err != nil {
			t.Fatal(err)
		}
		engine.Commit(plan)
		time.Sleep(time.Hour)
		if sent, skipped := seen.sent.Load(), seen.skipped.Load(); sent < 400 || skipped > 0 {
			t.Errorf("%d requests were sent, and %d skipped", sent, skipped)
		}
	})
}
