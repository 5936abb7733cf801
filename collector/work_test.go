package collector

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/llmload/llmload/loadgen"
)

func TestExtraScrapesAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine := &fakeEngine{}
		engine.serve("vllm:num_requests_running 5\nvllm:kv_cache_usage_perc 0.25\n")
		server := engine.server("t")
		server.Config.Interval = 15 * time.Second
		servers, _ := startServers(t, server)
		for range 1500 {
			elapse(100 * time.Millisecond)
			servers.AskLoad("t", "")
		}
		if scrapes := engine.count(); scrapes < 25 || scrapes > 35 {
			t.Errorf("%d scrapes in ten intervals, want three in each and a few to spare", scrapes)
		}
		if load := servers.LoadNear("t", "", time.Now()); load == nil || load.Running != 5 || load.KVCacheUsage != 0.25 || time.Since(load.At) > 5*time.Second {
			t.Errorf("got %+v", load)
		}
		if load := servers.LoadNear("other", "", time.Now()); load != nil {
			t.Errorf("a server with no metrics has %+v", load)
		}
	})
}

type steadyLoad Load

func (steadyLoad) AskLoad(_, _ string) {}

func (l steadyLoad) LoadNear(_, _ string, at time.Time) *Load {
	l.At = at
	return new(Load(l))
}

func TestWorkIsTheStepWithoutOthersPrefillsOrAProxysMerging(t *testing.T) {
	traffic, flow := New(bothForms), loadgen.Flow{Target: "t", Hash: "h", Streamed: true, Labels: map[string]string{"measure": "own"}}
	traffic.MeasureWork(steadyLoad{Running: 5, KVCacheUsage: -1})
	r := traffic.Open(flow)
	for range 4 {
		result := &loadgen.Result{Outcome: loadgen.Success, TTFT: time.Second, Headers: 250 * time.Millisecond, Start: time.Now()}
		r.Output(loadgen.Output{Of: &loadgen.Send{Start: result.Start}, At: result.TTFT, First: true})
		for range 8 {
			for _, gap := range []int{125, 125, 250, 0, 900} {
				r.Output(loadgen.Output{Of: new(loadgen.Send), Gap: time.Duration(gap) * time.Millisecond})
			}
		}
		end(r, result)
	}
	// The first two replies only show what is usual.
	const series = `llmload_work_total{batch_up_to="%s",hash="h",measure="%s",model="",moment="%s",profile="",target="t"} %v`
	wantLines(t, exposedText(t, traffic), fmt.Sprintf(series, "8", "decode_tpot", "n", 2), fmt.Sprintf(series, "8", "decode_tpot", "y", 0.25),
		fmt.Sprintf(series, "8", "decode_tpot", "x", 10), fmt.Sprintf(series, "all", "network_ttft", "y", 0.25))
}

func TestAServerHasFewIdentitiesAndOldOnesGo(t *testing.T) {
	traffic, began := New(bothForms), time.Now()
	r := traffic.Open(loadgen.Flow{Target: "t"})
	for i := range 50 {
		end(r, &loadgen.Result{Outcome: loadgen.Incomplete, Start: began, ServedModel: fmt.Sprint(i, strings.Repeat("é", 300))})
	}
	if page := exposedText(t, traffic); strings.Count(page, "\nllmload_served_info") != maxIdentities+1 || strings.Contains(page, strings.Repeat("é", 200)) {
		t.Errorf("got %s", page)
	}
	end(r, &loadgen.Result{Outcome: loadgen.Incomplete, Start: began.Add(time.Hour), ServedModel: "new"})
	if page := exposedText(t, traffic); strings.Count(page, "\nllmload_served_info") != 1 || !strings.Contains(page, `served_model="new"`) {
		t.Errorf("got %s", page)
	}
}
