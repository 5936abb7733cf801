package loadgen

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	promconfig "github.com/prometheus/common/config"

	"github.com/llmload/llmload/datasets"
)

func newSessionRig(t *testing.T, handler http.HandlerFunc) *rig {
	r := newRig(t, handler)
	r.profile().Dataset = datasets.Config{Type: datasets.TypeSession}
	return r
}

func TestSessionsStayOnTheirReplicaAndEachIsJudgedAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const counts = `data: {"choices":[],"usage":{"prompt_tokens":4500,"completion_tokens":1,` +
			`"prompt_tokens_details":{"cached_tokens":%d}}}` + "\n\n"
		var hosts sync.Map
		var broken atomic.Bool
		r := newSessionRig(t, func(w http.ResponseWriter, request *http.Request) {
			host, warm := hosts.LoadOrStore(request.Header.Get("X-Session-Id"), request.Host)
			if host != request.Host {
				t.Errorf("a session moved from %s to %s", host, request.Host)
			}
			cached := 0
			if warm && (host == "good:1" || host == "lost:1" && !broken.Load()) {
				cached = 4480
			}
			script(10*ms, token, finish, fmt.Sprintf(counts, cached), done)(w, request)
		})
		r.target().Discovered, r.profile().Load.Rate = true, 1
		r.commit()
		r.SetReplicas("t", []Replica{{"good", "good:1"}, {"lost", "lost:1"}, {"never", "never:1"}})
		time.Sleep(30 * time.Second)
		broken.Store(true)
		time.Sleep(time.Minute)

		for _, flow := range r.opened() {
			failed := false
			for _, result := range flow.results {
				failed = failed || result.Checks[0] == datasets.Fail
			}
			blind := flow.Sights()[0].Reason == BlindNoCacheHit
			if failed != (flow.Replica == "lost") || blind != (flow.Replica == "never") {
				t.Errorf("%s: failed is %t, and blind is %t", flow.Replica, failed, blind)
			}
		}

		r.SetReplicas("t", nil)
		time.Sleep(2 * absenceTime)
		r.SetReplicas("t", nil)
		near(t, "sources kept", len(r.steadyRosters["t"].sources), 0, 0)
	})
}

func TestASessionsCurlLineHasWhatKeepsItTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sent http.Header
		r := newSessionRig(t, func(w http.ResponseWriter, request *http.Request) {
			sent = request.Header
			healthy(0)(w, request)
		})
		r.target().API = "anthropic"
		own := map[string]promconfig.Header{"x-session-id": {Values: []string{"mine"}}}
		r.target().HTTP.HTTPHeaders = &promconfig.Headers{Headers: own}
		_, kept := r.onceWithEvidence()
		if got := strings.Join(sent.Values("X-Session-Id"), ","); got != "mine" {
			t.Errorf("the user's header became %q", got)
		}
		for _, want := range []string{"X-Smg-Routing-Key: llmload-", sent.Get("X-Smg-Routing-Key"), "cache_control"} {
			if !strings.Contains(kept.Curl(), want) {
				t.Errorf("the curl line lacks %q", want)
			}
		}
	})
}
