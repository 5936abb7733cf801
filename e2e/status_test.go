//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
)

func healthOnPage(target string) string {
	return fmt.Sprintf(`document.querySelector('[data-target="%s"] .health').textContent`, target)
}

func textOnPage(selector string) string {
	return fmt.Sprintf(`document.querySelector(%q).textContent`, selector)
}

func (b *browser) switchFault(server, kind string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`(select => { select.value = %q; select.dispatchEvent(new Event("change")); return select.value; })(document.querySelector('[data-server="%s"]'))`, kind, server), kind)
}

// behindPrefix serves a server under a path, as a reverse proxy does, and nothing outside it.
func behindPrefix(t *testing.T, behind *server) string {
	proxy := httptest.NewServer(http.StripPrefix("/some/prefix", httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: behind.address})))
	t.Cleanup(proxy.Close)
	return proxy.URL + "/some/prefix/"
}

func TestStatusPageOfTheDemo(t *testing.T) {
	t.Parallel()
	demo := startLLMLoad(t, "demo")
	page := startBrowser(t)
	page.visit(behindPrefix(t, demo))
	// On a busy machine the simulators do miss their SLO.
	for _, target := range []string{"small", "large", "gateway"} {
		page.shows(target, ".heading .health", "Healthy|Missing an SLO")
	}
	page.await(`document.querySelectorAll(".plot:has(.median)").length >= 6`, "true")

	page.shows("small", ".facts", `the server has \d+ running`)
	page.shows("large", ".replica", `^large-2 .* the server has \d+ running`)

	page.switchFault("large-2", "server_error")
	page.await(healthOnPage("large"), "Some replicas failing")
	page.await(healthOnPage("gateway"), "Some replicas failing")
	page.await(textOnPage(`[data-target="gateway"]`)+`.includes("large-2 is failing")`, "true")
	page.shows("gateway", ".hop", "large, are in trouble too")
	page.await(textOnPage("#failures")+`.includes("server_error")`, "true")
	page.await(`document.querySelectorAll('[data-target="large"] .replica').length > 1`, "true")
	// A selected request id neither freezes the list nor loses the focus when another failure comes before it.
	page.evaluate(`(link => { link.focus(); getSelection().selectAllChildren(link); })(document.querySelector('[data-key^="large"] h2 a'))`)
	page.evaluate(`getSelection().selectAllChildren(document.querySelector(".failure code"))`)
	page.switchFault("small", "corrupt")
	page.await(healthOnPage("small"), "Failing checks")
	page.await(textOnPage("#failures")+`.includes("wrong answer") && document.activeElement.textContent`, "large")
	page.switchFault("large-2", "corrupt")
	page.await(healthOnPage("large"), "Failing checks")

	background := `getComputedStyle(document.body).backgroundColor`
	page.emulate(320, 640, "light")
	light := page.evaluate(background)
	page.emulate(320, 640, "dark")
	if dark := page.evaluate(background); dark == light && page.instead == nil {
		t.Errorf("the background is %s in both colour schemes", dark)
	}
	page.await(`document.documentElement.scrollWidth`, "320")

	demo.must(http.MethodPost, "/-/pause")
	page.await(healthOnPage("small"), "Paused")
	demo.kill()
	page.await(healthOnPage("small"), "Unknown")
	if len(page.complaints) > 0 {
		t.Errorf("the browser complained: %s", page.complaints)
	}
}

func TestStatusPageShowsHostileTextAsText(t *testing.T) {
	t.Parallel()
	const markup = `</p><img id="injected" src=x onerror="document.title='injected'"><script>document.title='injected'</script>&lt;`
	quoted, _ := json.Marshal(markup)
	hostile := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.Method == http.MethodGet {
			fmt.Fprintf(w, `{"data":[{"id":%s}]}`, quoted)
			return
		}
		w.WriteHeader(http.StatusInternalServerError)
		fmt.Fprintf(w, `{"error":{"message":%s}}`, quoted)
	}))
	t.Cleanup(hostile.Close)
	config := writeFile(t, "llmload.yml", fmt.Sprintf("targets: [{name: %s, url: %q}]\n", quoted, hostile.URL))
	daemon := startLLMLoad(t, "--config.file="+config)
	page := startBrowser(t)
	page.emulate(320, 640, "light")
	page.visit("http://someone:password@" + daemon.address)

	page.await(textOnPage(".health"), "Failing")
	for _, selector := range []string{".target h2", ".target .facts", ".failure .message"} {
		page.await(fmt.Sprintf("%s.includes(%s)", textOnPage(selector), quoted), "true")
	}
	page.await(textOnPage(".failure code")+".length > 8", "true")
	page.await(`document.getElementById("demo").hidden`, "true")

	rewriteFile(t, config, "targets: [{name: &twice '<img id=injected>', url: '127.0.0.1:1'}, {name: *twice, url: '127.0.0.1:1'}]\n")
	page.await(textOnPage(".notice")+`.includes("<img id=injected>")`, "true")
	page.await(`document.documentElement.scrollWidth`, "320")
	if got := page.evaluate(`[document.getElementById("injected"), document.title]`); got != ",0 of 1 target healthy · llmload" || len(page.complaints) > 0 {
		t.Errorf("the injected element and the title are %q; the browser's complaints: %s", got, page.complaints)
	}

	page.evaluate(`document.querySelector(".failure a").click()`)
	page.await(fmt.Sprintf(`%s.includes(%s) && !document.getElementById("injected")`, textOnPage("#request"), quoted), "true")
	again := page.evaluate(`[...document.querySelectorAll("pre")].at(-1).textContent`)
	if said := mustRun(t, "sh", "-c", again); !strings.Contains(said, "500 Internal Server Error") || len(page.complaints) > 0 {
		t.Errorf("%s gave %s; the browser's complaints: %s", again, said, page.complaints)
	}
	// Firefox tells of no new hash while the address has a password.
	path := page.evaluate("location.pathname + location.search")
	page.visit("about:blank")
	page.visit(daemon.url + path)
	page.await(textOnPage("#request")+`.includes("server_error")`, "true")
	page.evaluate(`location.hash = "llmload-dropped"`)
	page.await(fmt.Sprintf(`%s.includes("the latest one like it") && %[1]s.includes(%s)`, textOnPage("#request"), quoted), "true")
	page.complaints = nil // of the 404
	page.visit(daemon.url + "/?target=absent")
	page.await(textOnPage("#summary"), "No such target")
}
