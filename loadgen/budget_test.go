package loadgen

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/llmload/llmload/loadgen/config"
)

func TestABudgetHoldsInTheServersTokens(t *testing.T) {
	// Each budget allows 1,000 tokens a minute, and starts with as many.
	tokens, money := config.Budget{TokensPerHour: 60_000}, config.Budget{CostPerDay: 1440}
	for name, c := range map[string]struct {
		budget   config.Budget
		shard    Shard
		reply    http.HandlerFunc
		requests int
	}{
		"as estimated":       {tokens, Shard{}, healthy(0), 110},
		"in money":           {money, Shard{}, healthy(0), 110},
		"in a shard":         {tokens, Shard{Count: 2}, healthy(0), 55},
		"more than reserved": {tokens, Shard{}, script(token, finish, usage(50, 450), done), 22},
		"only in the total":  {tokens, Shard{}, script(token, finish, usageOf(`"prompt_tokens":50,"completion_tokens":1,"total_tokens":500`), done), 22},
		"only a total":       {tokens, Shard{}, script(token, finish, usageOf(`"total_tokens":500`), done), 22},
		"with no count":      {tokens, Shard{}, script(token, finish, done), 110},
		"refused":            {tokens, Shard{}, script(503), 6000},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, c.reply, c.shard)
			r.target().Budget, r.target().Prices = c.budget, config.Prices{Prompt: 1000, Output: 1000}
			for i := range 10 {
				r.target().Labels = map[string]string{"edit": fmt.Sprint(i)}
				r.commit()
				time.Sleep(time.Minute)
			}
			near(t, name, r.total().sent, c.requests, 1+c.requests/12)
			near(t, name+": planned", r.total().planned(), 6000/max(1, c.shard.Count), 1)
		})
	}
}

func TestARequestLargerThanTheBucketStillGoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, healthy(0))
		r.target().Budget.TokensPerHour, r.profile().Load.Rate = 1200, 1
		r.commit()
		near(t, "requests of 100 tokens in an hour", len(r.watch(time.Hour)), 12, 1)
	})
}

func TestABudgetServesEveryHeartbeatFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, healthy(0))
		quiet := *r.profile()
		quiet.Name, quiet.Load.Rate = "quiet", 0.1
		r.wanted.Profiles = append(r.wanted.Profiles, quiet)
		r.target().Discovered, r.target().Budget.TokensPerHour = true, 120_000
		r.commit()
		r.SetReplicas("t", []Replica{{"a", "a:1"}, {"b", "b:1"}, {"c", "c:1"}})
		time.Sleep(5 * time.Minute)
		r.Shutdown(t.Context())
		near(t, "requests", r.total().sent, 115, 6)
		for _, flow := range r.opened() {
			last := r.started
			for _, result := range append(flow.results, Result{Start: time.Now()}) {
				if silence := result.Start.Sub(last); silence > 50*time.Second {
					t.Errorf("profile %s left replica %s unprobed for %s", flow.Profile, flow.Replica, silence)
				}
				last = result.Start
			}
		}
	})
}

func TestRetryAfter(t *testing.T) {
	for header, requests := range map[string]int{"5": 24, "86400": 2, "date": 12, "": 1200, "-1": 1200, "NaN": 1200} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Retry-After", header)
				if skewed := time.Now().Add(time.Hour).UTC(); header == "date" {
					w.Header().Set("Date", skewed.Format(http.TimeFormat))
					w.Header().Set("Retry-After", skewed.Add(10*time.Second).Format(http.TimeFormat))
				}
				w.WriteHeader(http.StatusTooManyRequests)
			})
			r.commit()
			near(t, "requests after Retry-After: "+header, len(r.watch(2*time.Minute)), requests, 0)
			near(t, "skips", r.total().skipped[SkipBackoff], 1200-requests, 0)
		})
	}
}

func TestAnyRefusalMayAskForAWait(t *testing.T) {
	for status, header := range map[int][2]string{503: {"Retry-After", "2"}, 529: {"retry-after-ms", "1950.5"}, 429: {"x-ms-retry-after-ms", "2000"}} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set(header[0], header[1])
				w.WriteHeader(status)
			})
			r.commit()
			near(t, fmt.Sprint("requests after a ", status), len(r.watch(time.Minute)), 30, 0)
		})
	}
}

func TestBackoffKeepsAHeartbeatAndReturnsWithoutFlapping(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, healthy(0))
		r.target().Backoff = new(config.Backoff)
		r.target().Backoff.SetDefaults()
		r.commit()
		if r.ReportServer("t", "", Reading{Waiting: 8, KVCacheUsage: 0.95}) {
			t.Error("at the limits is not over them")
		}
		near(t, "requests before", len(r.watch(time.Second)), 10, 0)
		requests := 0
		for range 8 {
			for _, reading := range [][2]float64{{9, 0}, {7, 0}, {0, 0.99}, {0, 0.9}} {
				r.ReportServer("t", "", Reading{Waiting: reading[0], KVCacheUsage: reading[1]})
				requests += len(r.watch(4 * time.Second))
			}
		}
		near(t, "requests in 128 s around the limits", requests, 4, 0)
		time.Sleep(2 * time.Second)
		near(t, "requests once no more readings come", len(r.watch(time.Second)), 10, 0)
	})
}

func TestABudgetOfTwiceTheForecastSkipsNothing(t *testing.T) {
	const gap = 90 * time.Second
	rate := 1 / gap.Seconds()
	rush := []config.Stage{{Rate: 10 * rate, Duration: 6 * time.Minute}, {Duration: 54 * time.Minute}}
	for name, load := range map[string]config.Load{
		"poisson": {Rate: rate, Seed: 1},
		"bursty":  {Rate: rate, Burstiness: 0.1, Seed: 1},
		"stages":  {Stages: rush, Seed: 1},
		"every":   {Every: gap},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, healthy(0))
			r.profile().Load, r.target().Model = load, ""
			r.target().Models = map[string]float64{"a": 1, "b": 1, "c": 1, "dear": 1}
			r.target().Prices = config.Prices{Output: 1, Models: map[string]config.Price{"dear": {Output: 100}}}
			plan, err := r.Prepare(t.Context(), r.wanted)
			if err != nil {
				t.Fatal(err)
			}
			forecast := plan.Forecasts()[0]
			r.target().Budget.TokensPerHour = 2 * forecast.Tokens / 24
			r.target().Budget.CostPerMonth = 2 * 30 * forecast.Cost
			r.commit()
			time.Sleep(3 * time.Hour)
			if got := r.total(); got.skipped[SkipBudget] > 0 || got.sent < 60 {
				t.Errorf("%s: %d sent, and %v skipped", name, got.sent, got.skipped)
			}
		})
	}
}

func TestAMonthlyBudgetHoldsAtEachModelsPrice(t *testing.T) {
	for name, c := range map[string]struct {
		every time.Duration
		reply http.HandlerFunc
	}{
		"a plan of ten times as much":         {18 * time.Second, healthy(0)},
		"replies that cost ten times as much": {6 * time.Minute, script(token, finish, usage(50, 500), done)},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, c.reply)
			r.profile().Load, r.target().Model = config.Load{Every: c.every}, ""
			r.target().Models = map[string]float64{"free": 1, "paid": 1}
			// A request for one costs 1, and the budget pays for ten an hour.
			r.target().Prices.Models = map[string]config.Price{"free": {}, "paid": {Output: 2e4}}
			r.target().Budget = config.Budget{CostPerDay: 1000, CostPerMonth: 7200}
			r.commit()
			time.Sleep(10 * time.Hour)
			var spent float64
			for _, result := range r.total().results {
				spent += result.Cost
			}
			// A reply that costs 10 is known to only once it has been paid for.
			near(t, name, spent, 105, 15)
		})
	}
}

func TestOneModelsRetryAfterLeavesTheOthersWatched(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, deadModel("a", "60"))
		r.target().Model, r.target().Models = "", map[string]float64{"a": 1, "b": 1}
		r.commit()
		near(t, "requests in the first two waits", len(r.watch(2*time.Minute)), 3, 1)
		asked := modelsOf(r.watch(110 * time.Second))
		near(t, "requests for the dead model after that", strings.Count(asked, "a"), 2, 0)
		near(t, "requests for the other", strings.Count(asked, "b"), 550, 5)
	})
}
