//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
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
	demo := startLLMLoad(t, "demo")
	page := startBrowser(t)
	page.visit(behindPrefix(t, demo))
	page.await(textOnPage("#summary"), "2 of 2 targets healthy")
	page.await(`[...document.querySelectorAll(".plot")].filter(plot => plot.querySelector(".median")).length`, "4")

	page.switchFault("large-2", "server_error")
	page.await(healthOnPage("large"), "Some replicas failing")
	page.await(textOnPage(".failure .class"), "server_error")
	page.switchFault("small", "corrupt")
	page.await(healthOnPage("small"), "Failing checks")

	background := `getComputedStyle(document.body).backgroundColor`
	page.emulate(320, 640, "light")
	light := page.evaluate(background)
	page.emulate(320, 640, "dark")
	if dark := page.evaluate(background); dark == light {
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
	page.visit(daemon.url)

	page.await(textOnPage(".health"), "Failing")
	for _, selector := range []string{".target h2", ".target .facts", ".failure .message"} {
		page.await(fmt.Sprintf("%s.includes(%s)", textOnPage(selector), quoted), "true")
	}
	page.await(textOnPage(".failure code")+".length > 8", "true")
	page.await(`document.getElementById("demo").hidden`, "true")

	rewriteFile(t, config, "targets: []\n'<img id=injected>': 1\n")
	page.await(textOnPage(".notice")+`.includes("<img id=injected>")`, "true")
	page.await(`document.documentElement.scrollWidth`, "320")
	if got := page.evaluate(`[document.getElementById("injected"), document.title]`); got != ",0 of 1 target healthy · llmload" || len(page.complaints) > 0 {
		t.Errorf("the injected element and the title are %q; the browser's complaints: %s", got, page.complaints)
	}
}
