package loadgen

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/llmload/llmload/internal/testkit"
	"github.com/llmload/llmload/loadgen/config"
)

const period = 15 * time.Minute

func rareRig(t *testing.T, handler http.HandlerFunc) *rig {
	r := newRig(t, handler)
	r.profile().Load = config.Load{Every: period}
	return r
}

func deadModel(name, retryAfter string) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		if !strings.Contains(bodyOf(request), fmt.Sprintf(`"model":%q`, name)) {
			healthy(0)(w, request)
			return
		}
		w.Header().Set("Retry-After", retryAfter)
		w.WriteHeader(http.StatusServiceUnavailable)
	}
}

func modelsOf(arrivals []arrival) (names string) {
	for _, a := range arrivals {
		names += a.Model
	}
	return names
}

func TestAnOutageIsConfirmedOnce(t *testing.T) {
	for retryAfter, gap := range map[string]time.Duration{"": 10 * time.Second, "55": time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			r := rareRig(t, deadModel("m", retryAfter))
			r.commit()
			first := r.watch(2 * period)
			near(t, "requests in two periods", len(first), 2+3, 0)
			for i := 1; i <= 3; i++ {
				near(t, "a confirmation's gap", first[i].at-first[i-1].at, gap, ms)
			}
			r.target().Labels = map[string]string{"edited": "yes"}
			r.commit()
			near(t, "requests in two more, after a reload", len(r.watch(2*period)), 2, 0)
			r.answer(healthy(0))
			near(t, "requests in a healthy one", len(r.watch(period)), 1, 0)
			r.answer(deadModel("m", retryAfter))
			near(t, "requests in two of the next outage", len(r.watch(2*period)), 2+3, 0)

			judged := slices.DeleteFunc(r.total().results, func(result Result) bool {
				return !result.Against(config.SLO{E2E: time.Minute}).Judged
			})
			near(t, "requests that an SLO judges", len(judged), 7, 0)
		})
	}
}

func TestASuccessEndsTheConfirmation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := rareRig(t, nil)
		r.answer(func(w http.ResponseWriter, _ *http.Request) {
			r.answer(healthy(0))
			w.WriteHeader(http.StatusBadGateway)
		})
		r.commit()
		near(t, "requests in two periods", len(r.watch(2*period)), 2+1, 0)
	})
}

func TestOnlyTheModelThatFailedIsAskedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := rareRig(t, deadModel("b", ""))
		r.target().Model, r.target().Models = "", map[string]float64{"a": 1, "b": 1, "c": 1}
		r.commit()
		if asked := modelsOf(r.watch(6 * period)); len(asked) != 6+3 || !strings.Contains(asked, "bbbb") {
			t.Errorf("it asked for %s", asked)
		}
	})
}

func TestRestartsAndReloadsMoveNoRareProbe(t *testing.T) {
	run := func(interrupt func(*testing.T, *rig)) (arrivals []arrival) {
		synctest.Test(t, func(t *testing.T) {
			r := rareRig(t, healthy(0))
			r.target().Model, r.target().Models = "", map[string]float64{"a": 1, "b": 1, "c": 1}
			r.commit()
			for range 15 {
				arrivals = append(arrivals, r.watch(7*time.Minute)...)
				interrupt(t, r)
			}
		})
		return arrivals
	}
	want := run(func(*testing.T, *rig) {})
	near(t, "requests", len(want), 7, 0)
	for name, interrupt := range map[string]func(*testing.T, *rig){
		"reloads": func(_ *testing.T, r *rig) {
			r.profile().Load.Seed++
			r.commit()
		},
		"restarts": func(t *testing.T, r *rig) {
			r.Shutdown(context.WithoutCancel(t.Context()))
			r.Engine = New(Options{Dial: testkit.Serve(t, r)})
			r.commit()
		},
	} {
		same := func(a, b arrival) bool { return a.Model == b.Model && (a.at-b.at).Abs() < ms }
		if got := run(interrupt); !slices.EqualFunc(got, want, same) {
			t.Errorf("with %s it sent\n%v, want\n%v", name, got, want)
		}
	}
}

func TestRareProbesAreSpreadOverTheirPeriod(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := rareRig(t, healthy(0))
		for i := range 59 {
			another := *r.target()
			another.Name = fmt.Sprint("t", i)
			r.wanted.Targets = append(r.wanted.Targets, another)
		}
		r.commit()
		for range 3 {
			near(t, "requests in a third of the period", len(r.watch(period/3)), 20, 10)
		}
		near(t, "requests in all of it", r.total().sent, 60, 0)
	})
}
