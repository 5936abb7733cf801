//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestStatusPageGivesOneAnswer(t *testing.T) {
	t.Parallel()
	r := startVerdictRig(t)
	r.emulate(1280, 720, "light")
	r.visit(r.daemon.url)
	r.await(textOnPage("#summary"), "14 of 15 targets healthy")
	r.sick.Store(true)
	rewriteFile(t, r.config, strings.Replace(r.settings, "baseline: first", "baseline: second", 1))

	for _, size := range [][2]int{{1280, 720}, {360, 640}} {
		r.emulate(size[0], size[1], "light")
		r.slownessIsNamed()
		r.failuresAreNamed()
		r.chartsStateTheirLimits()
		r.gatewaysAndBlindSpotsShow()
		r.await(inSight(`#attention [data-key="zoo"]`), "true")
		r.await(`document.documentElement.scrollWidth <= innerWidth`, "true")
	}
	r.aMendedFaultRecovers()
	r.aFailuresLinkKeepsTheFocus()
	r.staleIsPlain()
	if len(r.complaints) > 0 {
		t.Errorf("the browser complained: %s", r.complaints)
	}
}

func (r *verdictRig) slownessIsNamed() {
	r.shows("fifth", ".lead", `^fifth is slow: TTFT [\d.]+ s, limit 2 s \d+ of \d+ requests.*since \d`)
	r.shows("hung", ".lead", `^hung is not answering: \d+ requests open for up to \d+ s.*TTFT limit 2 s`)
	r.shows("hung", ".latest", `^TTFT over \d+ s TPOT –`)
	r.shows("decode", ".lead", `^large-2 is slow: TPOT [\d.]+ m?s, limit 400 ms`)
	r.shows("prefill", ".lead", `^prefill is slow: TTFT`)
	r.shows("whole", ".lead", `^whole is slow: Duration [\d.]+ s, limit 2 s`)
	for _, target := range []string{"fifth", "hung", "decode", "prefill", "whole"} {
		r.await(healthOnPage(target), "Missing an SLO")
		r.shows(target, ".slo strong", "^missed$")
	}
}

func (r *verdictRig) failuresAreNamed() {
	r.await(healthOnPage("refused"), "Key refused")
	r.shows("refused", ".slo strong", "^not judged$")
	r.await(coloured("[data-target=refused]", "good"), "0")
	r.shows("replica", ".replica", `^large-2 Failing chat: open \d+ large-2 is failing: server_error$`)
	r.shows("replica", ".replica", `^large-1 Healthy chat: TTFT`)
	r.await(healthOnPage("zoo"), "Some models failing")
	r.shows("zoo", ".lead", "^qwen is failing: server_error")
	r.shows("zoo", ".slo", "missed on qwen")
	r.shows("corner", ".lead", "^qwen on large-2 is failing")
	r.shows("corner", ".models", "qwen: large-2 is failing")
	for _, replica := range []string{"large-1", "large-2"} {
		row := `/zoo · qwen · ` + replica + ` · chat\s*HTTP 500\s*\d+ times/`
		r.await(row+".test("+textOnPage("#failures")+")", "true")
	}
}

func (r *verdictRig) chartsStateTheirLimits() {
	r.shows("decode", "figcaption", `^Time per output token limit 400 ms \(interactive\) chat$`)
	r.shows("well", "figcaption", `^Time per output token limit 400 ms \(interactive\) chat$`)
	r.shows("whole", "figcaption", `^Duration of a request limit 2 s \(complete\) whole$`)
	r.await(`[".median", ".limit"].every(part => document.querySelector("[data-target=whole] " + part))`, "true")
	r.await(`[...document.querySelectorAll("figure")].some(figure => {
		const boxes = [...figure.querySelectorAll("text, figcaption > span")].map(label => label.getBoundingClientRect());
		return boxes.some((a, i) => boxes.slice(i + 1).some(b =>
			a.left + 1 < b.right && b.left + 1 < a.right && a.top + 1 < b.bottom && b.top + 1 < a.bottom));
	})`, "false")
}

func (r *verdictRig) gatewaysAndBlindSpotsShow() {
	r.shows("gateway", ".replica", "^pod-1 Healthy m, chat: TTFT")
	r.shows("front", ".hop", "well, are well: the fault is in the gateway")
	r.await(healthOnPage("spare"), "A spare is answering")
	r.await(healthOnPage("sleeper"), "Asleep")
	r.shows("well", ".blind", `^Not watched: backoff \(the server's metrics can't be read`)
	r.shows("well", ".baseline", "^New baseline")
}

// It also watches a steady fault for as long as the recovery takes.
func (r *verdictRig) aMendedFaultRecovers() {
	r.await(healthOnPage("mended"), "Failing")
	r.evaluate(`(window.states = new Set(), setInterval(() => states.add(` + healthOnPage("prefill") + `), 200))`)
	r.cured.Store(true)
	r.shows("mended", ".slo", `: recovering .* last miss \d+ s ago`)
	r.await(healthOnPage("mended"), "Recovering")
	r.await(coloured("[data-target=mended]", "bad"), "0")
	if states := r.evaluate("[...states]"); states != "Missing an SLO" {
		r.t.Errorf("a slow prefill was by turns %s", states)
	}
}

func (r *verdictRig) aFailuresLinkKeepsTheFocus() {
	for _, width := range []int{1280, 360} {
		r.emulate(width, 720, "light")
		r.visit(r.daemon.url + "/?target=replica")
		r.await(`location.search == "?target=replica" && !!document.querySelector(".failure a")`, "true")
		r.tabTo(".failure a", 12)
		r.await(fmt.Sprintf(`document.activeElement.matches(".failure a") && document.activeElement.href != %q`,
			r.evaluate("document.activeElement.href")), "true")
		r.press("Enter")
		r.await(textOnPage("#request")+`.includes("the engine is dead")`, "true")
	}
	r.visit(r.daemon.url + "/?target=decode")
	r.shows("decode", ".lead", "^large-2 is slow")
	r.tabTo(".lead a", 5)
	time.Sleep(2500 * time.Millisecond) // past a refresh
	r.press("Enter")
	r.await(textOnPage("#request")+`.includes("large-2")`, "true")
}

func (r *verdictRig) staleIsPlain() {
	r.visit(r.daemon.url)
	r.shows("well", ".slo strong", "^met$")
	r.daemon.kill()
	for _, width := range []int{1280, 360} {
		r.emulate(width, 720, "light")
		r.await(`/^llmload has not answered since \d+:\d+:\d+/.test(`+textOnPage("#out-of-touch")+")", "true")
		r.await("(scrollTo(0, 1e6), scrollY > 0) && "+inSight("#out-of-touch .notice"), "true")
		r.await(coloured("#targets", "good", "warn", "bad"), "0")
		r.await(`/Error\b|\bnow\b|\bago\b|: met\b|Healthy/.test(`+
			`["out-of-touch", "targets"].map(id => document.getElementById(id).innerText))`, "false")
	}
}

func TestStatusPageOfTwoHundredTargets(t *testing.T) {
	t.Parallel()
	models := startThirtyModels(t)
	models.broken.Store(true)
	var targets []string
	for i := range 199 {
		targets = append(targets,
			fmt.Sprintf("{name: t%03d, url: %q, model: m, server_metrics: {enabled: false}}", i, models.url))
	}
	targets = append(targets, fmt.Sprintf("{name: t199, url: %q, model: %s}", models.url, deadModel))
	daemon := startLLMLoad(t, "--config.file="+writeFile(t, "llmload.yml", fmt.Sprintf(`
targets: [%s]
profiles: [{load: {type: constant, rate: 0.2}, dataset: {prompt_tokens: 16}}]`, strings.Join(targets, ", "))))
	page := startBrowser(t)
	page.visit(daemon.url)
	for _, width := range []int{1280, 360} {
		page.emulate(width, 640, "light")
		page.await(textOnPage("#summary"), "199 of 200 targets healthy")
		page.await(inSight(`#attention [data-key="t199"]`), "true")
		page.await(`[".target", ".other"].map(kind => document.querySelectorAll(kind).length)`, "20,180")
		page.await(`document.documentElement.scrollWidth <= innerWidth`, "true")
	}
}
