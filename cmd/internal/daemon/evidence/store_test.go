package evidence

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/llmload/llmload/collector"
	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen"
	"github.com/llmload/llmload/loadgen/config"
)

type rig struct {
	*Store
	slos        []config.SLO
	readings    []collector.Load
	recorders   map[flowKey]loadgen.Recorder
	sent, built int
}

func newRig() *rig {
	r := &rig{recorders: make(map[flowKey]loadgen.Recorder), readings: []collector.Load{{Waiting: 7}}}
	r.Store = New(func(string, string) []collector.Load { return r.readings })
	return r
}

func (r *rig) end(target, replica string, result loadgen.Result, e loadgen.Evidence) {
	r.endIn(flowKey{target: target, replica: replica}, result, e)
}

func (r *rig) endIn(key flowKey, result loadgen.Result, e loadgen.Evidence) {
	if r.recorders[key] == nil {
		r.recorders[key] = r.Open(loadgen.Flow{
			Target: key.target, Replica: key.replica, Profile: key.profile, Model: key.model,
			Checks: []string{"sum"}, SLOs: r.slos,
		})
	}
	r.sent++
	time.Sleep(time.Millisecond)
	result.RequestID, result.TraceID, result.Start = fmt.Sprint("r", r.sent), fmt.Sprint("t", r.sent), time.Now()
	r.recorders[key].Done(&result, func() loadgen.Evidence { r.built++; return e })
}

func (r *rig) list(t *testing.T, query string) (page list) {
	t.Helper()
	_, body := r.get("?" + query)
	if err := json.Unmarshal([]byte(body), &page); err != nil {
		t.Fatal(err, body)
	}
	return page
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
		if r.built != 2 {
			t.Errorf("the evidence of %d normal requests was built", r.built)
		}
		for path, want := range map[string]int{
			"/r1": 200, "/t1": 200, "/r2": 404, "?kind=odd": 400, "?order=odd": 400, "?limit=0": 400, "?offset=-1": 400,
		} {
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
		for _, kept := range r.find(func(owner) bool { return true }) {
			size += len(kept.Reply)
		}
		if r.ids("target=quiet") != "r1" || r.ids("replica=quiet") != "r2" || size > 16<<20 || size < 8<<20 {
			t.Errorf("%d MiB are kept, and of the quiet ones %q and %q", size>>20, r.ids("target=quiet"), r.ids("replica=quiet"))
		}
	})
}

func TestABodyIsOfferedOrSaidToBeLacking(t *testing.T) {
	long := func(size int) loadgen.Evidence {
		body := func() string { return "<secret>" + strings.Repeat("x", size-8) }
		return loadgen.Evidence{Command: "curl", BodyBytes: size, LongBody: body}
	}
	for name, c := range map[string]struct {
		evidence loadgen.Evidence
		offered  int
		says     string
	}{
		"withheld":  {loadgen.Evidence{Withheld: true, Command: "curl", BodyBytes: 9}, 0, "--web.show-bodies"},
		"long":      {long(100_000), 100_000, `Save request.json in the folder where you run it.","Put back each`},
		"too long":  {long(maxLongBody + 1), 0, "no room"},
		"short":     {loadgen.Evidence{Command: "curl", BodyBytes: 2, Body: "{}"}, 0, `"curl --data-raw '{}'"`},
		"a listing": {loadgen.Evidence{Command: "curl"}, 0, `"curl":"curl"`},
	} {
		r := newRig()
		r.end("t", "", failure, c.evidence)
		_, one := r.get("/r1")
		status, body := r.get("/r1/request.json")
		offered := strings.Contains(one, `"offers_body":true`)
		if !strings.Contains(one, c.says) || offered != (c.offered > 0) || offered != (status == 200) ||
			offered && len(body) != c.offered {
			t.Errorf("%s: request.json gave %d, with %d bytes, for %s", name, status, len(body), one)
		}
	}
}

func TestLongBodiesAreBoundedAndPushOutNoRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, searched := newRig(), 0
		body := func() string { searched++; return strings.Repeat("x", maxLongBody) }
		long := loadgen.Evidence{Command: "curl", BodyBytes: maxLongBody, LongBody: body}
		for i := range 120 {
			time.Sleep(time.Second)
			r.end("t", fmt.Sprint(i), failure, long)
		}
		size, all := 0, r.find(func(owner) bool { return true })
		for _, kept := range all {
			size += len(kept.longBody)
		}
		if len(all) != 120 || size == 0 || size > troubleBytes || searched > 20 {
			t.Errorf("%d are kept, with %d bytes of the %d bodies that were searched", len(all), size, searched)
		}
	})
}

func TestEveryRequestOfAFleetCanBeReached(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig()
		for i := range 90 {
			key := flowKey{"t", fmt.Sprint("pod-", i/3), fmt.Sprint("p", i%3), fmt.Sprint("m", i%2)}
			for _, result := range []loadgen.Result{timed(50, 10), timed(50, 10), timed(200+i, 10), timed(50, 20+i)} {
				r.endIn(key, result, loadgen.Evidence{})
			}
		}
		first, rest := r.list(t, "target=t&order=worst"), r.list(t, "target=t&order=worst&offset=200")
		if first.Total != 270 || len(first.Requests) != 200 || len(rest.Requests) != 70 {
			t.Errorf("%d and %d of %d", len(first.Requests), len(rest.Requests), first.Total)
		}
		if worst := first.Requests[0]; worst.Summary != "TPOT 109 ms (normally 10 ms)" {
			t.Errorf("the worst is %+v", worst.Standing)
		}
		narrow := r.list(t, "target=t&replica=pod-0&profile=p1&model=m1")
		if replicas := narrow.Choices["replica"]; narrow.Total != 3 || len(replicas) != 30 || replicas[2] != "pod-2" {
			t.Errorf("%d fit, and the choices are %v", narrow.Total, narrow.Choices)
		}
	})
}

func TestOneModelsFailuresPushOutNoOthers(t *testing.T) {
	r := newRig()
	r.endIn(flowKey{target: "t", model: "busy"}, failure, loadgen.Evidence{})
	r.endIn(flowKey{target: "t", model: "rare"}, failure, loadgen.Evidence{})
	for range 9 {
		r.endIn(flowKey{target: "t", model: "busy"}, failure, loadgen.Evidence{})
	}
	if got := r.ids("order=worst&limit=3"); got != "r11 r2 r10" {
		t.Errorf("the worst are %s", got)
	}
}

func TestAGatewaysRequestsAreKeptWithTheirBackends(t *testing.T) {
	r := newRig()
	r.loadsOf = func(_, replica string) []collector.Load { return map[string][]collector.Load{"": {{}}}[replica] }
	offer := func(id string, flow loadgen.Flow, result loadgen.Result) {
		flow.Target, result.RequestID, result.Outcome = "t", id, loadgen.Success
		r.Open(flow).Done(&result, func() loadgen.Evidence { return loadgen.Evidence{} })
	}
	backend := loadgen.Flow{Replica: "b", Backend: true}
	phases := []loadgen.Phase{{Name: "queue", Time: time.Second}}
	offer("split", backend, loadgen.Result{Backend: "b", PrefillWorker: "7", Phases: phases})
	offer("spare", backend, loadgen.Result{Untimed: true, Remarks: []loadgen.Remark{loadgen.RemarkFallback}})
	offer("again", loadgen.Flow{}, loadgen.Result{Backend: "c", Remarks: []loadgen.Remark{loadgen.RemarkRetried}})
	for path, wanted := range map[string][]string{
		"/split": {
			`"backend":"b","prefill_worker":"7"`,
			`"phases":[{"name":"queue","seconds":1}]`,
			`"server_load":{`,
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
