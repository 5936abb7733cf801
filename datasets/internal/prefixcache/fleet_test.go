package prefixcache

import (
	"math"
	"math/rand/v2"
	"strconv"
	"time"
)

// fleet is a simulated router and the caches behind it.
type fleet struct {
	backends int
	route    routing
	block    int
	// sightings is how often a cache must have seen a text to hold it. With 0, it holds nothing.
	sightings int
	named     bool
	uncounted bool
	omitsZero bool
	// split says that the count is a decode worker's, while one prefill worker has the whole session.
	split bool
	// evictions is the chance that a turn finds the caches empty, and jitter the spread of the logarithm of TTFT.
	evictions float64
	jitter    float64
}

type routing int

const (
	sticky routing = iota
	// shuffled is also what a round robin is to a session, when other traffic comes between its turns.
	shuffled
	roundRobin
)

// canary sends sessions of four turns, and keeps the findings.
type canary struct {
	judge    Judge
	random   *rand.Rand
	backend  int
	findings []Finding
}

func newCanary(seed int) *canary { return &canary{random: rand.New(rand.NewPCG(uint64(seed), 1))} }

// send returns the findings of so many more requests.
func (c *canary) send(to fleet, requests int) []Finding {
	before := len(c.findings)
	for range requests / 4 {
		c.sendSession(to)
	}
	return c.findings[before:]
}

func (c *canary) sendSession(to fleet) {
	var session Session
	seen := make([][]int, to.backends)
	prompt := 4400 + c.random.IntN(200)
	for number := range 4 {
		switch {
		case to.route == roundRobin:
			c.backend = (c.backend + 1) % to.backends
		case to.route == shuffled || number == 0:
			c.backend = c.random.IntN(to.backends)
		}
		if c.random.Float64() < to.evictions {
			clear(seen)
		}
		cached := 0
		if earlier := seen[c.backend]; to.sightings > 0 && len(earlier) >= to.sightings {
			cached = earlier[len(earlier)-to.sightings] / to.block * to.block
		}
		seen[c.backend] = append(seen[c.backend], prompt)
		c.findings = append(c.findings, c.judge.Judge(&session, number, c.reply(to, number, prompt, cached)))
		prompt += 140 + c.random.IntN(20)
	}
}

func (c *canary) reply(from fleet, number, prompt, cached int) Turn {
	computed := prompt - cached
	if from.split && number > 0 && from.sightings > 0 {
		computed = 150
	}
	seconds := (0.04 + float64(computed)/2e4) * math.Exp(from.jitter*c.random.NormFloat64())
	turn := Turn{PromptTokens: prompt, CachedTokens: cached, TTFT: time.Duration(seconds * float64(time.Second))}
	switch {
	case from.uncounted, from.omitsZero && cached == 0:
		turn.CachedTokens = -1
	case from.block == 1:
		turn.CachedTokens = max(cached, 6) // llama.cpp finds its chat template
	}
	if from.named {
		turn.Backend = strconv.Itoa(c.backend)
	}
	return turn
}

func count(findings []Finding) (hits, lost float64) {
	for _, finding := range findings {
		if finding.Hit {
			hits++
		}
		if finding.Lost {
			lost++
		}
	}
	return hits, lost
}
