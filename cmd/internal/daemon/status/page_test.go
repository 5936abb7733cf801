package status

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen"
	loadconfig "github.com/llmload/llmload/loadgen/config"
)

var (
	interactive = loadconfig.SLO{Name: "interactive", TTFT: 450 * time.Millisecond, Objective: 0.99}

	fast  = loadgen.Result{Outcome: loadgen.Success, TTFT: 100 * time.Millisecond, TPOT: 10 * time.Millisecond, Duration: time.Second}
	slow  = loadgen.Result{Outcome: loadgen.Success, TTFT: time.Second, Duration: 2 * time.Second}
	wrong = loadgen.Result{Outcome: loadgen.Success, Checks: []datasets.Verdict{datasets.Pass, datasets.Fail}}
)

func failed(class loadgen.Class) loadgen.Result {
	return loadgen.Result{Outcome: loadgen.Failure, Class: class}
}

// scene is a page with the one target "llm".
type scene struct {
	*Page
	state State
	rate  float64
}

func newScene() *scene {
	s := &scene{state: State{Targets: map[string]Target{"llm": {Replicas: 1}}}, rate: 1}
	s.Page = New(Options{State: func() State { return s.state }})
	return s
}

func (s *scene) open(changes ...func(*loadgen.Flow)) loadgen.Recorder {
	flow := loadgen.Flow{Target: "llm", Profile: "chat", SLOs: []loadconfig.SLO{interactive}, Checks: []string{"json", "sum"}, Rate: func() float64 { return s.rate }}
	for _, change := range changes {
		change(&flow)
	}
	return s.Open(flow)
}

func onReplica(name string) func(*loadgen.Flow) { return func(f *loadgen.Flow) { f.Replica = name } }
func onModel(name string) func(*loadgen.Flow)   { return func(f *loadgen.Flow) { f.Model = name } }
func inProfile(name string) func(*loadgen.Flow) { return func(f *loadgen.Flow) { f.Profile = name } }

func seeing(reason *loadgen.Blindness) func(*loadgen.Flow) {
	return func(f *loadgen.Flow) {
		f.Sights = func() []loadgen.Sight { return []loadgen.Sight{{What: loadgen.SubjectFingerprint, Reason: *reason}} }
	}
}

func repeat(to loadgen.Recorder, times int, result loadgen.Result) loadgen.Recorder {
	for range times {
		to.Done(&result, nil)
		to.Ended()
	}
	return to
}

func TestHealth(t *testing.T) {
	for name, c := range map[string]struct {
		play func(*scene)
		want string
	}{
		"no flow":          {func(*scene) {}, "No traffic"},
		"just started":     {func(s *scene) { s.open() }, "No data yet"},
		"one success":      {func(s *scene) { repeat(s.open(), 1, fast) }, "Healthy"},
		"never a reply":    {func(s *scene) { s.open(); time.Sleep(time.Minute) }, "No recent success"},
		"a hang":           {func(s *scene) { repeat(s.open(), 9, fast); time.Sleep(31 * time.Second) }, "No recent success"},
		"requests waiting": {func(s *scene) { repeat(s.open(), 9, fast).Sent(0); time.Sleep(6 * time.Second) }, "Requests waiting"},
		"a long reply": {func(s *scene) {
			repeat(s.open(), 1, slow)
			repeat(s.open(), 999, fast).Sent(0)
			time.Sleep(3 * time.Second)
		}, "Healthy"},
		"no key file": {func(s *scene) {
			f := repeat(s.open(), 1, fast)
			time.Sleep(time.Minute)
			repeat(f, 9, loadgen.Result{Outcome: loadgen.Incomplete})
			repeat(f, 1, loadgen.Result{Outcome: loadgen.Incomplete, Message: "no key"})
		}, "Cannot probe"},
		"an edit in an outage": {func(s *scene) { old := repeat(s.open(), 9, failed(loadgen.ClassStall)); s.open(); old.Close() }, "Failing"},
		"planned work": {func(s *scene) {
			repeat(s.open(), 9, failed(loadgen.ClassStall))
			s.state.Targets["llm"] = Target{PausedUntil: time.Now().Add(time.Hour)}
		}, "Paused"},
		"broken discovery": {func(s *scene) {
			repeat(s.open(), 1, fast)
			s.state.Targets["llm"] = Target{Replicas: 1, DiscoveryError: "bad file"}
		}, "Discovery failing"},
		"a low rate": {func(s *scene) { s.rate = 0.01; repeat(s.open(), 1, fast); time.Sleep(5 * time.Minute) }, "Healthy"},
		"a tiny rate": {func(s *scene) {
			s.rate = 1e-300
			repeat(s.open(), 1, fast)
			time.Sleep(time.Hour)
		}, "Between probes"},
		"a rare probe that has stopped": {func(s *scene) {
			s.rate = 1.0 / 3600
			repeat(s.open(), 1, fast)
			time.Sleep(9 * time.Hour)
		}, "No recent success"},
		"a rare probe that failed": {func(s *scene) {
			s.rate = 1.0 / 3600
			repeat(s.open(), 1, failed(loadgen.ClassStall))
			time.Sleep(50 * time.Minute)
		}, "Failing"},
		"a zero rate":   {func(s *scene) { s.rate = 0; repeat(s.open(), 1, fast); time.Sleep(time.Minute) }, "Idle"},
		"paused":        {func(s *scene) { repeat(s.open(), 1, fast); s.state.Paused = true }, "Paused"},
		"just resumed":  {func(s *scene) { f := s.open(); time.Sleep(time.Hour); f.Skipped(loadgen.SkipPaused, 1) }, "No data yet"},
		"no replicas":   {func(s *scene) { repeat(s.open(), 1, fast); s.state.Targets["llm"] = Target{} }, "No replicas"},
		"a refused key": {func(s *scene) { repeat(s.open(), 1, failed(loadgen.ClassAuth)) }, "Key refused"},
		"an outage":     {func(s *scene) { repeat(repeat(s.open(), 999, fast), 3, failed(loadgen.ClassStall)) }, "Failing chat: requests are failing with stall"},
		"one error":     {func(s *scene) { repeat(repeat(s.open(), 9, fast), 1, failed(loadgen.ClassStall)) }, "Some errors chat: 1 of 10"},
		"wrong answers": {func(s *scene) { repeat(s.open(), 2, wrong) }, "Failing checks"},
		"one slow":      {func(s *scene) { repeat(repeat(s.open(), 9, fast), 1, slow) }, "Healthy"},
		"many slow":     {func(s *scene) { repeat(repeat(s.open(), 9, fast), 3, slow) }, "Missing an SLO chat: 3 of 12 requests missed the SLO interactive"},
		"backoff":       {func(s *scene) { repeat(s.open(), 1, fast).Skipped(loadgen.SkipBackoff, 9) }, "Backed off"},
		"budget":        {func(s *scene) { repeat(s.open(), 1, fast).Skipped(loadgen.SkipBudget, 9) }, "Held by budget"},
		"an outage under backoff": {func(s *scene) {
			repeat(s.open(), 1, failed(loadgen.ClassConnect)).Skipped(loadgen.SkipBackoff, 9)
		}, "Failing"},
		"llmload's own trouble": {func(s *scene) {
			repeat(s.open(), 9, loadgen.Result{Outcome: loadgen.Incomplete, Message: "no descriptors"})
		}, "Cannot probe chat: the server's health is unknown: no descriptors"},
		"recovery": {func(s *scene) {
			f := repeat(s.open(), 9, failed(loadgen.ClassConnect))
			time.Sleep(40 * time.Second)
			repeat(f, 1, fast)
		}, "Healthy"},
		"a bad replica": {func(s *scene) {
			repeat(s.open(onReplica("a")), 9999, fast)
			repeat(s.open(onReplica("b")), 3, failed(loadgen.ClassConnect))
		}, "Some replicas failing chat: requests are failing on b"},
		"a slow replica": {func(s *scene) {
			time.Sleep(time.Second)
			repeat(s.open(onReplica("a")), 5, fast)
			repeat(s.open(onReplica("b")), 5, slow)
		}, "Missing an SLO chat: 5 of 10 requests missed the SLO interactive in the last 30 s, on b"},
		"a hung replica": {func(s *scene) {
			s.open(onReplica("b"))
			time.Sleep(time.Minute)
			repeat(s.open(onReplica("a")), 1, fast)
		}, "No recent success chat: nothing from b"},
		"a bad replica that is gone": {func(s *scene) {
			repeat(s.open(onReplica("a")), 9999, fast)
			repeat(s.open(onReplica("b")), 3, failed(loadgen.ClassConnect)).Retire()
		}, "Healthy"},
		"a bad model": {func(s *scene) {
			repeat(s.open(onModel("base")), 1, fast)
			repeat(s.open(onModel("lora")), 1, failed(loadgen.ClassClientError))
		}, "Some models failing 1 of 2 models: lora"},
		"asleep": {func(s *scene) { repeat(s.open(), 1, fast).Skipped(loadgen.SkipAsleep, 9) }, "Asleep"},
		"a refusal of llmload's own": {func(s *scene) {
			f := repeat(s.open(), 1, fast)
			f.Sent(0)
			f.Ended()
			time.Sleep(10 * time.Second)
			f.Done(&loadgen.Result{Outcome: loadgen.Incomplete, Refused: "a seed"}, nil)
		}, "Healthy"},
		"never watched": {func(s *scene) {
			stopped := s.open(inProfile("identity"), seeing(new(loadgen.BlindRefused)))
			time.Sleep(time.Hour)
			stopped.Skipped(loadgen.SkipBlind, 99)
			repeat(s.open(), 1, fast)
		}, "Healthy"},
		"no longer watched": {func(s *scene) {
			var reason loadgen.Blindness
			repeat(s.open(seeing(&reason)), 1, fast)
			reason = loadgen.BlindRefused
		}, "Went blind chat: fingerprint"},
		"a bad profile": {func(s *scene) {
			repeat(s.open(), 9999, fast)
			repeat(s.open(inProfile("long")), 1, failed(loadgen.ClassTimeout))
		}, "Failing long:"},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := newScene()
			c.play(s)
			target := s.view("").Targets[0]
			if got := target.Health + " " + target.Reason; !strings.HasPrefix(got, c.want) {
				t.Errorf("%s: got %q, want %q", name, got, c.want)
			}
		})
	}
}

func TestTheHistoryIsFifteenMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScene()
		f := repeat(s.open(), 7, failed(loadgen.ClassStall))
		untimed := slow
		untimed.Untimed, untimed.TTFT = true, time.Hour
		for range 2 * steps {
			time.Sleep(step)
			repeat(repeat(repeat(f, 3, fast), 1, slow), 1, untimed)
		}
		got := s.view("").Targets[0].Profiles[0]
		if got.Failed != (tally{0, 900}) || got.SLOs[0].Missed != (tally{7, 28}) || len(got.TTFT) != 180 || len(got.FailedAt) != 0 {
			t.Fatalf("failed %v, missed %v, %d points, errors at %v", got.Failed, got.SLOs[0].Missed, len(got.TTFT), got.FailedAt)
		}
		for _, point := range got.TTFT {
			if math.Abs(float64(point[1])-0.1) > 0.0011 || point[2] != 1 {
				t.Fatalf("got the point %v, want a median of 0.1 and a slowest of 1", point)
			}
		}
		time.Sleep(span)
		if got := s.view("").Targets[0].Profiles[0]; got.Failed.Total != 0 || len(got.TTFT) != 0 {
			t.Errorf("after a silence: %v and %d points", got.Failed, len(got.TTFT))
		}
	})
}

func TestAReloadKeepsWhatIsUnchangedAndFreesWhatIsGone(t *testing.T) {
	s := newScene()
	old := repeat(s.open(), 5, fast)
	stricter := loadconfig.SLO{Name: "strict", TTFT: time.Millisecond}
	changed := s.open(func(f *loadgen.Flow) { f.SLOs = []loadconfig.SLO{stricter, interactive} })
	old.Retire()
	repeat(old, 1, fast).Close()
	if slos := s.view("").Targets[0].Profiles[0].SLOs; slos[0].Missed.Total != 0 || slos[1].Missed.Total != 6 {
		t.Errorf("got %+v", slos)
	}
	changed.Close()
	if len(s.profiles) != 0 {
		t.Errorf("%d profiles are left", len(s.profiles))
	}
}

func TestFailuresAreFoldedAndBounded(t *testing.T) {
	s := newScene()
	repeat(s.open(), 1, wrong)
	noisy := s.open(inProfile("noisy"))
	for i := range 100 {
		noisy.Done(&loadgen.Result{Outcome: loadgen.Failure, Class: loadgen.ClassStall, Message: "no output", RequestID: fmt.Sprint(i)}, nil)
	}
	if got := s.view("").Failures; len(got) != 2 || got[0].Count != 100 || got[0].RequestID != "99" || got[1].Message != "The answer failed the check sum." {
		t.Errorf("got %+v", got)
	}
	for i := range 2 * maxFailures {
		repeat(s.open(inProfile(fmt.Sprint(i))), 1, failed(loadgen.ClassDNS))
	}
	if got := len(s.view("").Failures); got != maxFailures {
		t.Errorf("%d failures are kept", got)
	}
}

func TestManyTargetsChartTheWorstAndAnyOnRequest(t *testing.T) {
	s := newScene()
	for i := range 100 {
		name, result := fmt.Sprintf("t%02d", i), fast
		if i == 99 {
			result = failed(loadgen.ClassDNS)
		}
		s.state.Targets[name] = Target{Replicas: 1}
		repeat(s.open(func(f *loadgen.Flow) { f.Target = name }), 1, result)
	}
	delete(s.state.Targets, "llm")
	targets := s.view("").Targets
	if uncharted := slices.IndexFunc(targets, func(v targetView) bool { return v.Profiles == nil }); len(targets) != 100 || targets[0].Name != "t99" || uncharted != maxCharted {
		t.Errorf("%d targets, led by %s, %d with charts", len(targets), targets[0].Name, uncharted)
	}
	if alone := s.view("t50"); len(alone.Targets) != 1 || len(alone.Targets[0].Profiles) != 1 || len(alone.Failures) != 0 {
		t.Errorf("got %+v", alone)
	}
}

func serve(page *Page, method, target string, header http.Header) *httptest.ResponseRecorder {
	recorder, request := httptest.NewRecorder(), httptest.NewRequest(method, target, nil)
	request.Header = header
	page.ServeHTTP(recorder, request)
	return recorder
}

func TestRoutes(t *testing.T) {
	s := newScene()
	repeat(s.open(), 1, fast)
	for path, want := range map[string]string{"/": "text/html", "/status/page.js": "text/javascript", "/status/data.json": "application/json"} {
		got := serve(s.Page, http.MethodGet, path, nil)
		if got.Code != 200 || !strings.HasPrefix(got.Header().Get("Content-Type"), want) || !strings.Contains(got.Header().Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s: %d %v", path, got.Code, got.Header())
		}
		if want == "application/json" && !json.Valid(got.Body.Bytes()) {
			t.Errorf("%s: %s", path, got.Body)
		}
	}
	if got := serve(s.Page, http.MethodGet, "/other", nil); got.Code != 404 {
		t.Errorf("an unknown path answered %d", got.Code)
	}
	if got := serve(s.Page, http.MethodPost, "/status/fault?server=a&kind=cut", nil); got.Code != 404 {
		t.Errorf("outside the demo, the fault route answered %d", got.Code)
	}
}

type oneServer struct{ fault string }

func (*oneServer) Kinds() []string              { return []string{"cut"} }
func (o *oneServer) Servers() []SimulatedServer { return []SimulatedServer{{"a", o.fault}} }

func (o *oneServer) Set(server, kind string) error {
	if server != "a" {
		return errors.New("no such server")
	}
	o.fault = kind
	return nil
}

func TestOnlyThePageItselfSwitchesAFault(t *testing.T) {
	for _, c := range []struct {
		server string
		header http.Header
		want   int
	}{
		{"a", http.Header{"Sec-Fetch-Site": {"same-origin"}}, 204},
		{"a", http.Header{"Sec-Fetch-Site": {"cross-site"}}, 403},
		{"a", http.Header{"Origin": {"http://other.invalid"}}, 403},
		{"b", nil, 400},
	} {
		faults := new(oneServer)
		got := serve(New(Options{Faults: faults}), http.MethodPost, "/status/fault?kind=cut&server="+c.server, c.header)
		if got.Code != c.want || (faults.fault == "cut") != (c.want == 204) {
			t.Errorf("%+v: got %d, and the fault %q", c, got.Code, faults.fault)
		}
	}
}

func BenchmarkDone(b *testing.B) {
	f := newScene().open()
	b.ReportAllocs()
	for b.Loop() {
		f.Done(&fast, nil)
	}
}

func BenchmarkViewOf1000Replicas(b *testing.B) {
	s := newScene()
	for i := range 1000 {
		repeat(s.open(onReplica(fmt.Sprint(i))), 1, fast)
	}
	b.ReportAllocs()
	for b.Loop() {
		serve(s.Page, http.MethodGet, "/status/data.json", nil)
	}
}

func TestEachOfManyFailingTargetsKeepsItsOwnError(t *testing.T) {
	s := newScene()
	for i := range 41 {
		name := fmt.Sprint("t", i)
		s.state.Targets[name] = Target{Replicas: 1}
		repeat(s.open(func(f *loadgen.Flow) { f.Target = name }), 3, failed(loadgen.ClassConnect))
	}
	if got := s.view("t0").Failures; len(got) != 1 || got[0].Count != 3 {
		t.Errorf("got %+v", got)
	}
}

func TestTheFiguresAgreeWithTheBadge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScene()
		a, b := s.open(onReplica("a")), repeat(s.open(onReplica("b")), 50, slow)
		repeat(a, 50, fast)
		if got := s.view("").Targets[0].Profiles[0]; got.SLOs[0].Met || got.Replicas[0].TTFT > 0.11 || got.Replicas[1].TTFT < 0.99 {
			t.Errorf("in the fault: %+v", got)
		}
		time.Sleep(5 * time.Minute)
		repeat(a, 9, fast)
		repeat(b, 9, loadgen.Result{Outcome: loadgen.Success, Duration: time.Millisecond})
		if got := s.view("").Targets[0]; got.Health != "Healthy" || !got.Profiles[0].SLOs[0].Met || len(got.Profiles[0].Duration) != 1 {
			t.Errorf("after it: %+v", got)
		}
	})
}
