package loadgen

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	promconfig "github.com/prometheus/common/config"

	"github.com/llmload/llmload/datasets"
)

func TestALongBodyAndAFailedCheckPassTheDoor(t *testing.T) {
	rows := filepath.Join(t.TempDir(), "rows.jsonl")
	if err := os.WriteFile(rows, []byte(`{"prompt": "`+strings.Repeat("Jane Roe ", 9000)+`"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, shown := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, script(`data: {"choices":[{"delta":{"content":"Rome hunter2a"}}]}`+"\n\n"+finish+done))
			r.options.ShowBodies = shown
			r.profile().Dataset = datasets.Config{Path: rows}
			r.profile().Request.ExtraBody = map[string]any{"api_key": "hunter2a"}
			r.profile().Checks = []datasets.CheckConfig{{Method: "exact_match", Expected: "Paris"}}
			_, got := r.onceWithEvidence()
			told := fmt.Sprint(got)
			if got.LongBody != nil {
				told += got.LongBody()
			}
			for _, private := range []string{`"content":"Jane Roe`, "Paris", "Rome"} {
				if strings.Contains(told, private) != shown {
					t.Errorf("with bodies shown %v, of %s: %.900s", shown, private, told)
				}
			}
			if strings.Contains(told, "hunter2") || got.Failed["exact_match"].Why == "" ||
				!strings.HasSuffix(got.Curl(), "@request.json") {
				t.Errorf("got %.900s", told)
			}
		})
	}
}

func TestTheCurlLineConnectsAsLLMLoadDoes(t *testing.T) {
	proxy, _ := url.Parse("http://me:hunter2a@proxy:3128")
	address, _ := url.Parse("https://server:8443/v1/models?code=hunter2b")
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, healthy(0))
		to := &target{Target: *r.target()}
		to.HTTP.ProxyURL.URL, to.HTTP.FollowRedirects = proxy, true
		to.HTTP.TLSConfig = promconfig.TLSConfig{
			CA: "hunter2c", CertFile: "/c.pem", Key: "hunter2d", ServerName: "llm", InsecureSkipVerify: true,
			MinVersion: promconfig.TLSVersions["TLS13"],
		}
		via := route{recipe: &recipe{target: to}, replica: &replica{endpoints: to.Endpoints("")}}
		line := curlFor(via, address, nil, time.Minute)
		const want = `curl --no-buffer --include --connect-to '::server:8443' ` +
			`--url 'https://llm:8443/v1/models?code=xxx' --max-time 60 --http1.1 --location ` +
			`--proxy 'http://proxy:3128' --noproxy '' --proxy-user "$PROXY_USER" ` +
			`--cacert "$CA_FILE" --cert '/c.pem' --key "$KEY_FILE" --insecure --tlsv1.3 -H 'Host: server:8443'`
		if line.String() != want {
			t.Errorf("got %s", line)
		}
		for _, need := range []string{"xxx", "PROXY_USER", "CA_FILE", "--cert", "KEY_FILE"} {
			if !slices.ContainsFunc(line.needs, func(said string) bool { return strings.Contains(said, need) }) {
				t.Errorf("nothing is said of %s: %q", need, line.needs)
			}
		}
	})
}

func TestOnlyAnUnusualWaitIsOverdue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		flow := &openFlow{route: route{recipe: &recipe{target: new(target)}, replica: new(replica)}}
		flow.recipe.target.Scraped = true
		toldIn := func(wait time.Duration) int64 {
			var told atomic.Int64
			answered := flow.watchWait(func(string, string, time.Time) { told.Add(1) })
			time.Sleep(wait)
			answered()
			time.Sleep(time.Minute)
			return told.Load()
		}
		if quick, queued := toldIn(50*time.Millisecond), toldIn(3800*time.Millisecond); quick != 0 || queued != 4 {
			t.Errorf("told %d times of a quick request, and %d of a queued one", quick, queued)
		}
		for range 40 {
			toldIn(2 * time.Second)
		}
		if usual, long := toldIn(2*time.Second), toldIn(5*time.Second); usual != 0 || long == 0 {
			t.Errorf("told %d times of a usual long prefill, and %d of a longer one", usual, long)
		}
	})
}

func TestAFailedListingHasItsLine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, script(http.StatusServiceUnavailable, "loading"))
		r.target().Model = ""
		_, got := r.onceWithEvidence()
		line := got.Curl()
		if !strings.Contains(line, "/v1/models'") || strings.Contains(line, "--data") || got.Reply != "loading" {
			t.Errorf("got %+v", got)
		}
	})
}
