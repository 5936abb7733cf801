package loadgen

import (
	"maps"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/llmload/llmload/loadgen/internal/admit"
)

// router counts requests as a gateway does, and gives the engine a reading each four seconds.
type router struct {
	*rig
	others map[string]float64
}

// pass has users send so many requests a second to each model, and returns how many llmload sent.
func (g *router) pass(d time.Duration, rates map[string]float64) map[string]int {
	const interval = 4 * time.Second
	var sent []arrival
	for range d / interval {
		counts := maps.Clone(g.others)
		g.mu.Lock()
		for _, a := range g.arrivals {
			counts[a.Model]++
		}
		g.mu.Unlock()
		g.ReportServer("t", "", Reading{Read: true, Requests: counts})
		sent = append(sent, g.watch(interval)...)
		for model, rate := range rates {
			g.others[model] += rate * interval.Seconds()
		}
	}
	return countByModel(sent)
}

func onSleepyGateway(t *testing.T, test func(*testing.T, *router, *platform)) {
	onPlatform(t, func(t *testing.T, r *rig, p *platform) {
		p.list("a", "b")
		r.target().ScaleToZero, r.target().ViaGateway = true, true
		r.commit()
		test(t, &router{rig: r, others: map[string]float64{"a": 1000}}, p)
	})
}

func TestAGatewayIsSentToOnlyInCompany(t *testing.T) {
	onSleepyGateway(t, func(t *testing.T, g *router, p *platform) {
		if g.watch(time.Minute); g.total().skipped[SkipUnready] < 59 {
			t.Errorf("with no count, skipped %v", g.total().skipped)
		}
		if sent := g.pass(2*time.Minute, nil); len(sent) > 0 || p.gets > 0 {
			t.Errorf("while nobody else sent: %v, and %d listings", sent, p.gets)
		}
		if sent := g.pass(2*time.Minute, map[string]float64{"a": 5}); sent["a"] < 105 || sent["b"] > 0 {
			t.Errorf("while others sent to a: %v", sent)
		}
		g.pass(20*time.Second, nil)
		if sent := g.pass(10*time.Minute, nil); len(sent) > 0 {
			t.Errorf("after they stopped: %v", sent)
		}
		if seen := g.total(); seen.count(Success) != seen.sent {
			t.Errorf("%d of %d succeeded", seen.count(Success), seen.sent)
		}
	})
}

func TestAStartFromZeroIsExcusedForAWhile(t *testing.T) {
	onSleepyGateway(t, func(t *testing.T, g *router, p *platform) {
		busy := map[string]float64{"a": 5}
		p.set("a", refusalOf(503, "no backend"))
		g.pass(5*time.Minute, busy)
		p.set("a", nil)
		g.pass(time.Minute, busy)
		seen := g.ofModel("a")
		first := seen.results[seen.count(Incomplete)]
		if seen.count(Failure) > 0 || seen.count(Incomplete) == 0 {
			t.Fatalf("%d failures, and %d incomplete", seen.count(Failure), seen.count(Incomplete))
		}
		if !first.Untimed || seen.results[seen.sent-2].Untimed {
			t.Error("want the first success out of the figures, and the later ones in")
		}

		p.set("a", refusalOf(503, "no backend"))
		g.pass(time.Minute, busy)
		near(t, "failures of a model that was awake", g.ofModel("a").count(Failure), 60, 1)
		g.pass(time.Hour, nil)
		before := g.ofModel("a").count(Failure)
		if g.pass(time.Minute, busy); g.ofModel("a").count(Failure) < before+50 {
			t.Error("a lull excused an outage that had begun before it")
		}
	})
}

func TestAFleetThatNeverWakesFails(t *testing.T) {
	onSleepyGateway(t, func(t *testing.T, g *router, p *platform) {
		p.set("a", refusalOf(503, "no backend"))
		g.pass(admit.StartTime+time.Minute, map[string]float64{"a": 5})
		near(t, "failures", g.ofModel("a").count(Failure), 55, 5)
	})
}

func TestReplicasThatGoAndComeBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, healthy(ms))
		r.target().ScaleToZero, r.target().Discovered, r.target().Warmup = true, true, 10*time.Second
		r.profile().Load.Rate = 1
		r.commit()
		r.SetReplicas("t", []Replica{{Name: "first", Address: "first"}})
		time.Sleep(time.Minute)

		r.answer(script(cut{})) // The pod has gone, and discovery is yet to tell.
		time.Sleep(25 * time.Second)
		r.SetReplicas("t", nil)
		time.Sleep(time.Hour)

		r.SetReplicas("t", []Replica{{Name: "second", Address: "second"}})
		r.answer(script(http.StatusServiceUnavailable))
		time.Sleep(3 * time.Minute)
		r.answer(healthy(ms))
		time.Sleep(time.Minute)
		untimed := 0
		for _, result := range r.total(func(f Flow) bool { return f.Replica == "second" }).results {
			if result.Outcome == Success && result.Untimed {
				untimed++
			}
		}
		near(t, "successes in warm-up", untimed, 11, 1)
		near(t, "failures around the sleep", r.total().count(Failure), 0, 0)

		r.answer(script(cut{}))
		time.Sleep(time.Minute)
		near(t, "failures of a replica that is still listed", r.total().count(Failure), 60, 1)
	})
}
