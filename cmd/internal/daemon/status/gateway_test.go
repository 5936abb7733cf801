package status

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/llmload/llmload/loadgen"
)

// gateway tells a scene's flows what the engine would.
type gateway struct {
	*scene
	own      loadgen.Recorder
	backends map[string]loadgen.Recorder
}

func newGateway() *gateway {
	s := newScene()
	time.Sleep(time.Second)
	return &gateway{scene: s, own: s.open(), backends: make(map[string]loadgen.Recorder)}
}

// answer has each of the backends end so many requests. The name "-" stands for a reply that names none.
func (g *gateway) answer(backends string, times int, result loadgen.Result) {
	g.backends["-"] = g.own
	for name := range strings.FieldsSeq(strings.Repeat(backends+" ", times)) {
		if g.backends[name] == nil {
			g.backends[name] = g.open(onReplica(name), func(f *loadgen.Flow) { f.Backend, f.Rate = true, nil })
		}
		g.own.Sent(0)
		g.backends[name].Done(&result, nil)
		g.own.Ended()
	}
}

func TestHealthOfAGateway(t *testing.T) {
	broken := failed(loadgen.ClassServerError)
	spare := loadgen.Result{Outcome: loadgen.Success, Untimed: true, Remarks: []loadgen.Remark{loadgen.RemarkFallback}}
	retried := loadgen.Result{Outcome: loadgen.Success, Remarks: []loadgen.Remark{loadgen.RemarkRetried}}
	// Each is what follows some successes on three backends.
	for name, c := range map[string]struct {
		play func(*gateway)
		want string
	}{
		"healthy": {func(*gateway) {}, "Healthy"},
		"idle backends": {func(g *gateway) {
			time.Sleep(time.Hour)
			g.answer("a", 1, fast)
		}, "Healthy"},
		"a low rate": {func(g *gateway) {
			g.rate = 0.01
			time.Sleep(5 * time.Minute)
		}, "Healthy"},
		"silence": {func(*gateway) { time.Sleep(time.Minute) }, "No recent success chat: no request"},
		"a failing backend": {
			func(g *gateway) { g.answer("b", 3, broken) },
			"Some replicas failing chat: requests are failing on b",
		},
		"a failing backend that gets no more": {func(g *gateway) {
			g.answer("b", 3, broken)
			time.Sleep(time.Minute)
			g.answer("a c", 1, fast)
		}, "Healthy"},
		"all backends failing": {func(g *gateway) { g.answer("a b c", 3, broken) }, "Failing"},
		"a slow backend": {
			func(g *gateway) { g.answer("b", 5, slow) },
			"Missing an SLO chat: 5 of 14 requests missed the SLO interactive in the last 30 s, on b",
		},
		"dead": {
			func(g *gateway) { g.answer("-", 3, failed(loadgen.ClassConnect)) },
			"Failing chat: requests are failing with connect",
		},
		"errors between successes": {func(g *gateway) {
			for range 5 {
				g.answer("-", 1, broken)
				g.answer("a", 1, fast)
			}
		}, "Some errors"},
		"hung": {func(g *gateway) {
			g.own.Sent(0)
			time.Sleep(6 * time.Second)
		}, "Requests waiting"},
		"only retries": {func(g *gateway) {
			time.Sleep(time.Minute)
			g.answer("-", 3, retried)
		}, "Healthy chat: 3 of 3 replies were odd"},
		"a spare":              {func(g *gateway) { g.answer("s", 3, spare) }, "A spare is answering chat: 3 of 12"},
		"a spare with no name": {func(g *gateway) { g.answer("-", 3, spare) }, "A spare is answering"},
		"a spare long ago": {func(g *gateway) {
			g.answer("s", 3, spare)
			time.Sleep(time.Minute)
			g.answer("a", 1, fast)
		}, "Healthy"},
	} {
		synctest.Test(t, func(t *testing.T) {
			g := newGateway()
			g.answer("a b c", 3, fast)
			c.play(g)
			target := g.view("").Targets[0]
			if got := target.Health + " " + target.Reason; !strings.HasPrefix(got, c.want) {
				t.Errorf("%s: got %q, want %q", name, got, c.want)
			}
		})
	}
}

func TestEachBackendHasItsLine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGateway()
		g.answer("a c", 3, fast)
		g.answer("b", 3, slow)
		got := g.view("").Targets[0].Profiles[0].Replicas
		if len(got) != 3 || got[1].Name != "b" || got[1].TTFT < 0.99 || got[1].Waiting != nil {
			t.Errorf("got %+v", got)
		}
	})
}
