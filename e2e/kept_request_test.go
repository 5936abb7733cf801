//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestAKeptRequestShowsItsBackendAndPhases(t *testing.T) {
	t.Parallel()
	const backend = `<img id=injected src=x>`
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(20 * time.Millisecond)
		w.Header().Set("Content-Type", "text/event-stream")
		w.Header().Set("X-Litellm-Model-Id", backend)
		w.Header().Set("X-Litellm-Attempted-Fallbacks", "1")
		fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"hi"},"finish_reason":"stop"}],`+
			`"metrics":{"queue_time_ms":3,"time_to_first_token_ms":4}}`+"\n\ndata: [DONE]\n\n")
	}))
	t.Cleanup(gateway.Close)
	daemon := startLLMLoad(t, "--url="+gateway.URL, "--model=m", "--rate=5")
	page := startBrowser(t)
	page.visit(daemon.url)
	page.await(textOnPage(".health"), "A spare is answering")
	page.visit(daemon.url + "/status/request?kind=rerouted")
	for _, want := range []string{"Backend" + backend, "fallback", "queue3 ms", "prefill4 ms"} {
		page.await(fmt.Sprintf("%s.includes(%q)", textOnPage("#request"), want), "true")
	}
	page.await(`!document.getElementById("injected")`, "true")
}

// Each width has every page, so the checks share a daemon and a browser.
var desktopAndPhone = []int{1200, 360}

func TestKeptRequestsLeadToTheCause(t *testing.T) {
	t.Parallel()
	r := startKeptRig(t)
	r.daemon.awaitMetric(1, "llmload_checks_total", "target=model", "result=pass")
	r.model.must(http.MethodPut, "/-/fault?kind=changed_model")
	r.daemon.awaitMetric(1, "llmload_checks_total", "target=model", "result=fail")
	r.pause("model")
	r.queue.must(http.MethodPut, "/-/fault?kind=hang")

	r.checksSayWhy()
	r.curlLinesFailAlike(t)
	r.aDroppedRowLeadsToItsProfile()
	r.everyReplicaCanBeFound()
	r.theQueueIsShown()
	r.theWorstStandOut()

	r.open("odd", 1200)
	r.daemon.kill()
	r.page.says("#kept-count", "Out of date")
	if len(r.page.complaints) > 0 {
		t.Errorf("the browser complained: %s", r.page.complaints)
	}
}

// rowLike waits for a row whose text matches a pattern, and returns a selector for it.
func (b *browser) rowLike(pattern string) string {
	b.t.Helper()
	b.await(fmt.Sprintf(`!!(window.found = [...document.querySelectorAll(".kept")].find((row) =>
		new RegExp(%q).test(row.textContent)))`, pattern), "true")
	return fmt.Sprintf(`.kept[href$=%q]`, b.evaluate("found.hash"))
}

// A busy machine may hold llmload up, and a slow request is then only "maybe slow".
func (r *keptRig) theWorstStandOut() {
	const slowDecode = `slow.*TPOT [4-9]\d\d ms \(normally`
	const worstOnBoth, worseTTFT = slowDecode, `slow.*TTFT [89]\S* s`
	r.open("odd", 1200)
	r.page.rowLike(worstOnBoth)
	r.page.rowLike(worseTTFT)
	r.open("decode", 1200)
	r.page.rowLike(slowDecode)
	r.pause("odd", "decode")
	eventually(r.page.t, "the last odd request to end", func() error {
		if open := r.daemon.scrape().sum("llmload_requests_in_flight", "target=odd"); open > 0 {
			return fmt.Errorf("%v are open", open)
		}
		return nil
	})
	for _, width := range desktopAndPhone {
		r.open("decode", width)
		r.page.await(fmt.Sprintf(`document.querySelector(%q) != null`, r.page.rowLike(slowDecode)+" .notable"), "true")

		// The first request, which was slow, must not be the typical one.
		r.open("odd", width)
		r.page.rowLike(`^typicalTTFT [\d.]+ ms`)
		r.page.rowLike(worseTTFT)
		r.page.tabTo(r.page.rowLike(worstOnBoth), 12)
		r.page.press("Enter")
		r.page.says(".times", `A normal one.*Decoding[\d.]+ s[\d.]+ ms`)
		r.page.says("title", `slow · serial · odd · \d\d:`)
		r.page.fits()
		r.page.tabTo(".times a", 4)
		r.page.press("Enter")
		r.page.says("title", `^typical · serial · odd`)
	}
}

func (r *keptRig) theQueueIsShown() {
	r.daemon.awaitMetric(1, "llmload_server_requests_waiting", "target=queue")
	r.queue.must(http.MethodDelete, "/-/fault")
	for _, width := range desktopAndPhone {
		r.open("queue", width)
		r.page.says(".kept", `slow.*TTFT [\d.]+ s`)
		r.page.evaluate(`document.querySelector(".kept").click()`)
		r.page.says("#load", `While it waited.*?Waiting[1-9]`)
		r.page.fits()
	}
	r.pause("queue")
}

func (r *keptRig) everyReplicaCanBeFound() {
	r.open("fleet", 1200)
	r.page.await(`document.querySelectorAll("#kept-replica option, #kept-profile option").length`, "35")
	r.daemon.awaitMetric(180, "llmload_requests_total", "target=fleet")
	r.pause("fleet")
	for _, width := range desktopAndPhone {
		r.open("fleet", width)
		r.page.says("#kept-count", `^1 to 20 of \d{2,3}, `)
		r.page.fits()
		r.page.await(`[...document.querySelectorAll(".kept")].every((row) =>
			row.offsetHeight >= 44 && row.offsetWidth > 0.8 * innerWidth)`, "true")
		r.page.tabTo("#kept-next", 10)
		r.page.press("Enter")
		r.page.says("#kept-count", `^21 to 40 of`)

		r.open("fleet", width)
		r.page.tabTo("#kept-kind", 6)
		r.page.press("End")
		r.page.tabTo("#kept-replica", 1)
		r.page.press("ArrowDown")
		r.page.says("#kept", `^(typical[^p]*pod-0 · [abc][^a]*ago){3,}$`)
		r.page.tabTo(".kept", 2)
		r.page.press("Enter")
		r.page.says("title", `^typical · pod-0`)
		r.page.evaluate(`history.back()`)
		r.page.await(`document.getElementById("kept-replica").value`, "pod-0")
	}
}

func (r *keptRig) aDroppedRowLeadsToItsProfile() {
	const ofFirst = `.kept[data-like*="profile=first"]`
	for _, width := range desktopAndPhone {
		r.open("busy", width)
		r.page.tabTo(ofFirst, 12)
		link := r.page.evaluate(`document.activeElement.href`)
		r.page.await(fmt.Sprintf(`[...document.links].some((link) => link.href == %q)`, link), "false")
		r.page.await(fmt.Sprintf(`document.activeElement.matches(%q)`, ofFirst), "true")
		r.page.press("Enter")
		r.page.says("title", `^server_error · first`)
		r.page.visit("about:blank")
		r.page.visit(link)
		r.page.says("#request", `^That request has been dropped.*busyserver_errorfirst`)
	}
	r.pause("busy")
}

func (r *keptRig) checksSayWhy() {
	for _, width := range desktopAndPhone {
		r.page.emulate(width, 800, "light")
		r.openLatest("wrong", "wrong")
		r.page.says("[data-check=contains]", `does not contain.*ExpectedParisFoundIt is in Rome`)
		r.page.says("[data-check=regex]", `matches the pattern.*Expected\^\\d\+\$`)
		r.page.says("[data-check=json]", `not one JSON value.*"required":\["city"\].*invalid character`)
		r.page.await(`["regex", "degenerate"].map((name) =>
			document.querySelector("[data-check=" + name + "] .label").className)`, "label bad,label good")
		r.page.fits()
		r.openLatest("model", "wrong")
		r.page.says("[data-check=fingerprint]", `from the reference's, and the limit is.*Expected".* -\d.*Found".* -\d`)
		r.page.fits()
	}
	r.pause("wrong")
}

func (r *keptRig) curlLinesFailAlike(t *testing.T) {
	for target, needs := range map[string]string{
		"long":    "Save request.json",
		"own":     `Write the request's JSON body to request.json.*--web.show-bodies.*llmload probe`,
		"tls":     `--cacert.*Set LLMLOAD_API_KEY`,
		"listing": "^Send it againcurl",
	} {
		r.openLatest(target, "failed")
		r.pause(target)
		r.page.says("#again", needs)
		r.page.fits()
		folder := t.TempDir()
		switch target {
		case "long":
			r.page.call("Page.setDownloadBehavior", devtoolsParams{"behavior": "allow", "downloadPath": folder})
			r.page.tabTo("#again a", 8)
			r.page.press("Enter")
			eventually(t, "the download", func() error {
				_, err := os.Stat(filepath.Join(folder, "request.json"))
				return err
			})
		case "own":
			r.page.await(fmt.Sprintf("%s.includes(%q)", textOnPage("#request"), privateMark), "false")
			r.page.await(`document.querySelector("#again a")`, "null")
			rewriteFile(t, filepath.Join(folder, "request.json"), "{}")
		}
		line := r.page.evaluate(textOnPage(".command"))
		said := mustRun(t, "sh", "-c", fmt.Sprintf("cd %s; LLMLOAD_API_KEY=%s; %s", folder, stageKey, line))
		// The stage's message has a hash of the body.
		summary := r.page.evaluate(textOnPage("#request .summary"))
		same := regexp.MustCompile(`\d{3} [\w ]+|died of \w+|cannot GET [\w/]+`).FindAllString(summary, -1)
		if len(same) < 2 && target != "own" {
			t.Errorf("%s failed with %s", target, summary)
		}
		for _, part := range same {
			if !strings.Contains(said, part) {
				t.Errorf("%s failed with %s, but %s gave %s", target, summary, line, said)
			}
		}
	}
}

func TestAReportGivesTheCauseOfAMissAtAnyWidth(t *testing.T) {
	t.Parallel()
	failing, folder := startSimulator(t), t.TempDir()
	failing.must(http.MethodPut, "/-/fault?kind=server_error&share=0.5")
	runProgram(t, llmload, "bench", "--report.dir="+folder, "--config.file="+writeFile(t, "llmload.yml", fmt.Sprintf(`
targets: [{name: t, url: %q}]
profiles: [{name: p, dataset: {output_tokens: 2}}]
slos: [{name: s, ttft: 1m, objective: 0.9}]
bench: {requests: 40, sweep: {steps: 2}}`, failing.url)))
	page := startBrowser(t)
	for _, width := range desktopAndPhone {
		page.emulate(width, 800, "light")
		page.visit("file://" + filepath.Join(folder, "report.html"))
		page.says(".cards", `\d+ failed \(\d+ server_error: 500 .*engine core has died`)
		page.says(`[data-label="Why"]`, `\d+ failed \(\d+ server_error: 500`)
		page.fits()
		page.await(`[...document.querySelectorAll('[data-label="Why"], [data-label="SLOs met"]')].every((cell) =>
			cell.getBoundingClientRect().right <= innerWidth && cell.scrollWidth <= cell.clientWidth)`, "true")
	}
	page.await(`[...document.querySelectorAll(".scroll")].some((box) => box.scrollWidth > box.clientWidth)`, "false")
}
