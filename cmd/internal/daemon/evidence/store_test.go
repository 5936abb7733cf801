package evidence

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/llmload/llmload/collector/scrape"
	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen"
)

type rig struct {
	*Store
	sent, built int
}

func newRig() *rig {
	return &rig{Store: New(func(string, string) (scrape.Snapshot, bool) {
		return scrape.Snapshot{Values: map[string]float64{"llmload_server_requests_waiting": 7}}, true
	})}
}

func (r *rig) end(target, replica string, result loadgen.Result, e loadgen.Evidence) {
	r.sent++
	time.Sleep(time.Millisecond)
	result.RequestID, result.TraceID, result.Start = fmt.Sprint("r", r.sent), fmt.Sprint("t", r.sent), time.Now()
	r.Offer(loadgen.Flow{Target: target, Replica: replica, Checks: []string{"sum"}}, &result, func() loadgen.Evidence { r.built++; return e })
}

func (r *rig) get(path string) (int, string) {
	routes, reply := http.NewServeMux(), httptest.NewRecorder()
	r.Routes(routes)
	routes.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/api/v1/requests"+path, nil))
	return reply.Code, reply.Body.String()
}

func (r *rig) ids(query string) string {
	_, body := r.get("?" + query)
	return strings.Join(regexp.MustCompile(`\br\d+\b`).FindAllString(body, -1), " ")
}

var failure = loadgen.Result{Outcome: loadgen.Failure, Class: loadgen.ClassServerError}

func TestTheFirstAndTheLatestAndTheSlowestAreKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig()
		for range 100 {
			r.end("t", "", failure, loadgen.Evidence{})
		}
		r.end("t", "", loadgen.Result{Outcome: loadgen.Success, Checks: []datasets.Verdict{datasets.Fail}}, loadgen.Evidence{})
		r.built = 0
		for i := range 1000 {
			r.end("t", "", loadgen.Result{Outcome: loadgen.Success, TTFT: time.Second + map[int]time.Duration{500: time.Second}[i]}, loadgen.Evidence{})
		}
		for query, want := range map[string]string{
			"kind=failed": "r100 r99 r98 r97 r1", "kind=wrong": "r101", "kind=sample": "r102", "kind=slow": "r602", "target=other": "", "replica=a": "",
		} {
			if got := r.ids(query); got != want {
				t.Errorf("%s: got %q, want %q", query, got, want)
			}
		}
		if r.built != 3 {
			t.Errorf("the evidence of %d normal requests was built", r.built)
		}
		for path, want := range map[string]int{"/r1": 200, "/t1": 200, "/r2": 404, "?kind=odd": 400} {
			if status, body := r.get(path); status != want || want == 200 && !strings.Contains(body, `"waiting":7`) {
				t.Errorf("%s: %d %s", path, status, body)
			}
		}
	})
}

func TestANoisyFleetPushesOutNobodyAndStaysInItsBound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, large := newRig(), loadgen.Evidence{Reply: strings.Repeat("x", 8<<10)}
		r.end("quiet", "", failure, large)
		r.end("fleet", "quiet", failure, loadgen.Evidence{})
		for i := range 2500 {
			r.end("fleet", fmt.Sprint(i%500), failure, large)
			r.end("fleet", fmt.Sprint(i), loadgen.Result{Outcome: loadgen.Success}, large)
		}
		size := 0
		for _, kept := range r.find(func(*Request) bool { return true }) {
			size += len(kept.Reply)
		}
		if r.ids("target=quiet") != "r1" || r.ids("replica=quiet") != "r2" || size > 16<<20 || size < 8<<20 {
			t.Errorf("%d MiB are kept, and of the quiet ones %q and %q", size>>20, r.ids("target=quiet"), r.ids("replica=quiet"))
		}
	})
}

func TestWithheldBodiesAreSaidToBe(t *testing.T) {
	r := newRig()
	r.end("t", "", failure, loadgen.Evidence{Withheld: true, Command: "curl"})
	_, body := r.get("/r1")
	if !strings.Contains(body, `"bodies_hidden":true`) || !strings.Contains(body, "@request.json") {
		t.Error(body)
	}
}

func TestAGatewaysRequestsAreKeptWithTheirBackends(t *testing.T) {
	r := newRig()
	r.loadOf = func(_, replica string) (scrape.Snapshot, bool) { return scrape.Snapshot{}, replica == "" }
	offer := func(id string, flow loadgen.Flow, result loadgen.Result) {
		flow.Target, result.RequestID, result.Outcome = "t", id, loadgen.Success
		r.Offer(flow, &result, func() loadgen.Evidence { return loadgen.Evidence{} })
	}
	backend := loadgen.Flow{Replica: "b", Backend: true}
	phases := []loadgen.Phase{{Name: "queue", Time: time.Second}}
	offer("split", backend, loadgen.Result{Backend: "b", PrefillWorker: "7", Phases: phases})
	offer("spare", backend, loadgen.Result{Untimed: true, Remarks: []loadgen.Remark{loadgen.RemarkFallback}})
	offer("again", loadgen.Flow{}, loadgen.Result{Backend: "c", Remarks: []loadgen.Remark{loadgen.RemarkRetried}})
	for path, wanted := range map[string][]string{
		"/split": {
			`"backend":"b","prefill_worker":"7"`,
			`"phases":[{"name":"queue","seconds":1}],"server_load":{`,
		},
		"/again":         {`"replica":"","backend":"c"`},
		"?kind=rerouted": {`"spare"`, `"again"`, `"total":2`},
	} {
		_, body := r.get(path)
		for _, want := range wanted {
			if !strings.Contains(body, want) {
				t.Errorf("%s lacks %s: %s", path, want, body)
			}
		}
	}
}

func TestAllOfAGatewaysBackendsStayInTheBound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, large := newRig(), loadgen.Evidence{Reply: strings.Repeat("x", TextBytes)}
		spare := loadgen.Result{Outcome: loadgen.Success, Remarks: []loadgen.Remark{loadgen.RemarkFallback}}
		r.end("quiet", "", failure, large)
		for i := range 256 * 5 {
			r.end("gateway", fmt.Sprint(i%256), spare, large)
		}
		if r.trouble.bytes > troubleBytes || len(r.trouble.boxes) != 257 || r.ids("target=quiet") != "r1" {
			t.Errorf("%d bytes are kept, for %d owners", r.trouble.bytes, len(r.trouble.boxes))
		}
	})
}
