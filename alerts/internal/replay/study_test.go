package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/llmload/llmload/alerts/internal/canarysim"
)

// The rules were tuned on seeds below 1,000.
var firstSeed = flag.Int("first-seed", 5001, "the seed of each row's first run")

// The canary template's two profiles that measure speed.
func latencyProfile(c *canarysim.Config) { c.Rate, c.Prompt, c.Output = 0.07, 64, 48 }
func prefillProfile(c *canarysim.Config) { c.Rate, c.Prompt, c.Output, c.PairGap = 0.01, 480, 32, 0.05 }

// onAnH200 scales the costs from the model's own to those that were fitted on that GPU.
func onAnH200(c *canarysim.Config) {
	c.A, c.B, c.C, c.D = c.A*4.7/6.5, c.B*0.011/0.01, c.C*0.042/0.05, c.D*21/25
}

// drawn is a server and its users: any shape, any hour of it, and step costs from 0.7 to 1.4 times the model's own.
func drawn(seed int) canarysim.Config {
	random, c := rand.New(rand.NewPCG(uint64(seed), 7)), canarysim.Default()
	c.Seed = uint64(1000 + seed)
	c.Shape = []string{"mid", "large", "small"}[seed%3]
	c.Start = float64(random.IntN(14*24)) * hour
	for _, cost := range []*float64{&c.A, &c.B, &c.C, &c.D} {
		*cost *= 0.7 + 0.7*random.Float64()
	}
	latencyProfile(&c)
	return c
}

// BenchmarkStudy prints the figures in docs/regressions.md. `make alert-study` runs it.
func BenchmarkStudy(b *testing.B) {
	type config = canarysim.Config
	for _, row := range []struct {
		name           string
		runs           int
		before, after  float64
		alert          string
		phase, replica string
		change         func(*config)
	}{
		{
			name:   "busy",
			runs:   18,
			before: 5 * day,
			change: func(c *config) { c.Peak = 0.7 },
		},
		{
			name:   "busy_pairs",
			runs:   18,
			before: 5 * day,
			change: func(c *config) { prefillProfile(c); c.Peak = 0.7 },
		},
		{
			name:   "bursty",
			runs:   3,
			before: 5 * day,
			change: func(c *config) { c.Mix = "code" },
		},
		{
			name:   "double",
			runs:   40,
			before: 4 * hour,
			after:  30 * minute,
			alert:  busier,
			change: func(c *config) { c.Peak, c.Load = 0.35, 2 },
		},
		{
			name:    "replica",
			runs:    100,
			before:  4 * hour,
			after:   10 * minute,
			alert:   regression,
			phase:   "decode",
			replica: "r0",
			change:  func(c *config) { c.Decode, c.Replicas, c.Slow, c.Skew = 10, 3, 1, 0.15 },
		},
		{
			name:   "prefill",
			runs:   100,
			before: 4 * hour,
			after:  30 * minute,
			alert:  regression,
			phase:  "prefill",
			change: func(c *config) { prefillProfile(c); onAnH200(c); c.Prefill = 25 },
		},
		{
			name:   "untidy",
			runs:   20,
			before: 4 * hour,
			after:  30 * minute,
			alert:  regression,
			phase:  "decode",
			change: func(c *config) { c.Decode, c.Merge, c.Shared, c.Stairs = 20, 0.2, 0.4, 0.08 },
		},
		{
			name:   "blind",
			runs:   20,
			before: 4 * hour,
			after:  30 * minute,
			alert:  regression,
			phase:  "unknown",
			change: func(c *config) { c.Decode, c.Blind, c.Peak = 25, true, 0.3 },
		},
		{
			name:   "interval",
			runs:   20,
			before: 4 * hour,
			after:  15 * minute,
			alert:  regression,
			phase:  "decode",
			change: func(c *config) { c.Interval, c.Decode = 20, 25 },
		},
		{
			name:   "chunks",
			runs:   3,
			before: 5 * day,
			change: func(c *config) { c.Interval, c.Peak = 20, 0.7 },
		},
		{
			name:   "drafts",
			runs:   3,
			before: 2 * day,
			change: func(c *config) { c.Drafts, c.Acceptance = 3, 0.7 },
		},
		{
			name:   "rejected",
			runs:   20,
			before: 4 * hour,
			after:  10 * minute,
			alert:  regression,
			phase:  "acceptance",
			change: func(c *config) { c.Drafts, c.Acceptance, c.Rejected = 3, 0.7, 60 },
		},
		{
			name:   "verify",
			runs:   20,
			before: 4 * hour,
			after:  10 * minute,
			alert:  regression,
			phase:  "decode",
			change: func(c *config) { c.Drafts, c.Acceptance, c.Decode = 3, 0.7, 15 },
		},
		{
			name:   "creep",
			runs:   4,
			before: day,
			after:  5 * day,
			alert:  creep,
			phase:  "decode",
			change: func(c *config) { c.Decode, c.Ramp = 20, 7*day },
		},
	} {
		b.Run(row.name, func(b *testing.B) {
			var seed, caught, wrong atomic.Int64
			var running sync.WaitGroup
			for range runtime.GOMAXPROCS(0) {
				running.Go(func() {
					for run := int(seed.Add(1)); run <= row.runs; run = int(seed.Add(1)) {
						c := drawn(*firstSeed + run - 1)
						row.change(&c)
						c.At, c.Length = c.Start+row.before, row.before+row.after+minute/2
						all := simulate(b, c, nil)
						if slices.ContainsFunc(named(all, row.alert), func(f firing) bool {
							return f.At > c.At && f.Labels["phase"] == row.phase && f.Labels["replica"] == row.replica
						}) {
							caught.Add(1)
						} else if row.alert != "" {
							b.Logf("run %d missed the change at %v: %v", run, c.At, named(all, regression, creep))
						}
						for _, f := range named(all, regression, creep) {
							if f.At <= c.At || row.alert == busier {
								wrong.Add(1)
								b.Logf("run %d, from %v: %v", run, c.Start, f)
							}
						}
					}
				})
			}
			running.Wait()
			fmt.Printf("%s: %d false alerts in %.0f days\n", row.name, wrong.Load(), float64(row.runs)*row.before/day)
			if row.alert != "" {
				fmt.Printf("%s: caught in %d of %d runs\n", row.name, caught.Load(), row.runs)
			}
		})
	}
}
