package prefixcache

import (
	"flag"
	"slices"
	"testing"
)

var runs = flag.Int("runs", 2, "how many months to simulate for each fleet, and a tenth of the incidents")

// These are in requests, at the canary template's rate.
const (
	hour  = 36
	day   = 24 * hour
	month = 30 * day
)

func (f fleet) with(change func(*fleet)) fleet {
	change(&f)
	return f
}

var (
	engine    = fleet{backends: 1, block: 16, sightings: 1, jitter: 0.2}
	vllm      = engine.with(func(f *fleet) { f.omitsZero = true })
	uncounted = engine.with(func(f *fleet) { f.uncounted = true })
	hybrid    = engine.with(func(f *fleet) { f.block = 2048 })
	third     = engine.with(func(f *fleet) { f.sightings = 2 })
	smg       = fleet{backends: 3, route: sticky, block: 1, sightings: 1, named: true, jitter: 0.2}
	nameless  = smg.with(func(f *fleet) { f.named = false })
	litellm   = smg.with(shuffle)
	dynamo    = fleet{backends: 2, route: shuffled, block: 64, sightings: 1, named: true, split: true, jitter: 0.3}
)

func shuffle(f *fleet)    { f.route = shuffled }
func takeTurns(f *fleet)  { f.route = roundRobin }
func loseCache(f *fleet)  { f.sightings = 0 }
func dropCounts(f *fleet) { f.uncounted = true }

func TestAHealthyMonthHasNoFailure(t *testing.T) {
	for name, healthy := range map[string]fleet{
		"vLLM":                    vllm,
		"no counts":               uncounted,
		"no counts, noisy":        uncounted.with(func(f *fleet) { f.jitter = 0.6 }),
		"large blocks":            hybrid,
		"blocks of 528":           engine.with(func(f *fleet) { f.block = 528 }),
		"third sighting":          third,
		"evictions":               engine.with(func(f *fleet) { f.evictions = 0.05 }),
		"smg":                     smg,
		"LiteLLM":                 litellm,
		"LiteLLM, no counts":      litellm.with(dropCounts),
		"LiteLLM, eight backends": litellm.with(func(f *fleet) { f.backends = 8 }),
		"split Dynamo":            dynamo,
	} {
		t.Run(name, func(t *testing.T) {
			failed := 0
			for seed := range *runs {
				findings := newCanary(seed).send(healthy, month)
				if _, lost := count(findings); lost > 0 {
					failed++
					t.Logf("seed %d: %v failures", seed, lost)
				}
				if !findings[month-1].Watched {
					t.Errorf("seed %d: the cache was never learnt", seed)
				}
			}
			if failed > *runs/100 {
				t.Errorf("%d of %d months had a failure", failed, *runs)
			}
		})
	}
}

func TestAServerThatNeverCachedNeverFails(t *testing.T) {
	for name, never := range map[string]fleet{
		"counts of zero":   engine.with(loseCache),
		"its template":     smg.with(loseCache),
		"no counts, noisy": uncounted.with(loseCache).with(func(f *fleet) { f.jitter = 1 }),
	} {
		for seed := range *runs {
			c := newCanary(seed)
			c.send(never, month)
			c.send(never.with(func(f *fleet) { f.jitter = 0.05 }), day)
			// TTFT that scatters this widely can pass for a cache now and then, which raises nothing.
			if hits, lost := count(c.findings); lost > 0 || hits > 0 && !never.uncounted {
				t.Errorf("%s, seed %d: %v passes and %v failures", name, seed, hits, lost)
			}
		}
	}
}

// failing is LLMLoadChecksFailing's test of the last hour.
func failing(findings []Finding) bool {
	hits, lost := count(findings[len(findings)-hour:])
	return lost >= 4 && lost/(hits+lost) > 0.2
}

// minutesToAlert includes the alert's wait, and gives up after six hours.
func minutesToAlert(c *canary, sick fleet) int {
	for sent := 4; sent < 6*hour; sent += 4 {
		wasFailing := failing(c.findings)
		c.send(sick, 4)
		if wasFailing && failing(c.findings) {
			return sent * 60 / hour
		}
	}
	return 360
}

func TestALostCacheFailsUntilItIsBack(t *testing.T) {
	pair := nameless.with(func(f *fleet) { f.backends = 2 })
	for name, incident := range map[string]struct {
		healthy fleet
		fault   func(*fleet)
		// minutes bounds the median time to the alert.
		minutes int
	}{
		"vLLM":                              {vllm, loseCache, 45},
		"no counts":                         {uncounted, loseCache, 60},
		"large blocks":                      {hybrid, loseCache, 45},
		"third sighting":                    {third, loseCache, 60},
		"LiteLLM":                           {litellm, loseCache, 90},
		"split Dynamo":                      {dynamo, loseCache, 70},
		"smg, round robin":                  {smg, takeTurns, 45},
		"smg, round robin, busy":            {smg, shuffle, 80},
		"smg, round robin, busy, no counts": {smg.with(dropCounts), shuffle, 90},
		"nameless, round robin":             {nameless, takeTurns, 45},
		"nameless, round robin, busy":       {nameless, shuffle, 80},
		"nameless pair, round robin, busy":  {pair, shuffle, 130},
	} {
		t.Run(name, func(t *testing.T) {
			var minutes []int
			sick, leastShare := incident.healthy.with(incident.fault), 1.0
			for seed := range 10 * *runs {
				c := newCanary(seed)
				c.send(incident.healthy, day)
				minutes = append(minutes, minutesToAlert(c, sick))
				c.send(sick, 4*day)
				hits, lost := count(c.send(sick, day))
				leastShare = min(leastShare, lost/max(hits+lost, 1))
				c.send(incident.healthy, 2*hour)
				if _, lost := count(c.send(incident.healthy, day)); lost > 0 {
					t.Errorf("seed %d: %v failures after the cache was back", seed, lost)
				}
			}
			slices.Sort(minutes)
			median := minutes[len(minutes)/2]
			t.Logf("minutes to the alert: median %d, 95%% %d; at least %.2f still fail on the fifth day",
				median, minutes[len(minutes)*95/100], leastShare)
			if median > incident.minutes || leastShare < 0.35 {
				t.Error("too late, or too few")
			}
		})
	}
}

func TestALossSoonAfterTheStartFails(t *testing.T) {
	for name, healthy := range map[string]fleet{"counted": engine, "timed": uncounted, "third sighting": third} {
		c := newCanary(1)
		for hits := 0.0; hits < 4; hits, _ = count(c.findings) {
			c.send(healthy, 4)
		}
		if _, lost := count(c.send(healthy.with(loseCache), 40)); lost < 3 {
			t.Errorf("%s: %v failures", name, lost)
		}
	}
}

func TestHarmlessChangesDoNotFail(t *testing.T) {
	for name, change := range map[string]struct{ before, after fleet }{
		"the counts go":       {vllm, uncounted},
		"the blocks grow":     {engine, hybrid},
		"more decode workers": {dynamo.with(func(f *fleet) { f.backends = 1 }), dynamo},
	} {
		c := newCanary(1)
		c.send(change.before, day)
		if _, lost := count(c.send(change.after.with(func(f *fleet) { f.jitter = 0.1 }), day)); lost > 0 {
			t.Errorf("%s: %v failures", name, lost)
		}
	}
}
