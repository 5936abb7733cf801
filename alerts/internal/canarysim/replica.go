package canarysim

import (
	"cmp"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strconv"
)

const (
	tokenBudget          = 2048
	maxRunning           = 256
	maxWaiting           = 256 // further users are turned away; the canary never is
	maxPrompt, maxOutput = 32768, 4095
	frontEnd             = 5e-3   // median time in the network and the tokenizer, before the queue
	delivery             = 0.1e-3 // mean delay of each token on its way back
	acceptanceWander     = 0.05   // relative noise in acceptance, over half hours
)

type request struct {
	arrived                   float64
	prompt, output, prefilled int
	// yields has the tokens that each step makes for a canary, and is nil for a user. output counts steps.
	yields []int
}

// stream is a canary's reply in progress.
type stream struct {
	Reply
	last   float64 // when the client sent the request, or got the last token
	yields []int   // of the steps to come
	sent   int
}

// replica keeps only totals for the requests that are decoding, so a step costs the same at any load.
type replica struct {
	Config
	index           int
	emit            func(Event)
	arrivals, noise *rand.Rand

	acceptance                   float64
	now, decodeCost, prefillCost float64
	queue                        []request // in order of arrival; only the first can be partly prefilled
	arrived                      int       // how many of the queue have reached the server
	streams                      []*stream

	steps, decoding, context, reserved int
	promptTokens, outputTokens         int
	ending                             [maxOutput + 1]struct{ requests, tokens int } // by step, in a ring
}

func newReplica(c Config, index int, emit func(Event)) *replica {
	r := &replica{Config: c, index: index, emit: emit, now: c.Start}
	r.arrivals = rand.New(rand.NewPCG(c.Seed, r.own(usersStream)+uint64(c.Start)))
	r.noise = rand.New(rand.NewPCG(c.Seed, r.own(stepsStream)+uint64(c.Start)))
	return r
}

func (r *replica) own(stream uint64) uint64 { return stream + uint64(r.index)<<40 }

func (r *replica) advance(from, to float64, d demand) {
	speed, slowed := math.Exp(r.Wander*wander(r.Seed, r.own(speedStream), from)), 0.0
	if r.Slow == 0 || r.index < r.Slow {
		slowed = r.changed(from) / 100
	}
	r.decodeCost, r.prefillCost = speed*(1+slowed*r.Decode), speed*(1+slowed*r.Prefill)
	r.acceptance = r.Acceptance * (1 - slowed*r.Rejected)
	r.acceptance *= 1 + acceptanceWander*wander(r.Seed, acceptanceStream, from)
	// Users' lengths are in steps at the healthy acceptance, so they stay longer as it falls.
	d.output *= r.meanYield(r.Acceptance) / r.meanYield(r.acceptance)

	r.arrive(from, to, d)
	for r.now < to {
		for r.arrived < len(r.queue) && r.queue[r.arrived].arrived <= r.now {
			r.arrived++
		}
		switch {
		case r.decoding > 0 || r.arrived > 0:
			r.step()
		case len(r.queue) > 0:
			r.now = r.queue[0].arrived
		default:
			r.now = to
		}
	}
}

// arrive queues a tick's requests.
func (r *replica) arrive(from, to float64, d demand) {
	random := r.Rate
	if r.PairGap > 0 {
		random = 0
	}
	rate := random + d.rate*math.Exp(r.Skew*wander(r.Seed, r.own(skewStream), from))
	for at := from + r.arrivals.ExpFloat64()/rate; at < to; at += r.arrivals.ExpFloat64() / rate {
		if r.arrivals.Float64()*rate < random {
			r.queueCanary(at)
		} else if prompt, output := d.draw(r.arrivals); r.arrived < maxWaiting {
			r.queue = append(r.queue, request{arrived: at, prompt: prompt, output: output})
		}
	}
	if r.PairGap > 0 && math.Floor(from*r.Rate/2) < math.Floor(to*r.Rate/2) {
		at := (from + to) / 2
		r.queueCanary(at)
		r.queueCanary(at + r.PairGap)
		slices.SortStableFunc(r.queue, func(a, b request) int { return cmp.Compare(a.arrived, b.arrived) })
	}
}

func (r *replica) queueCanary(at float64) {
	yields := r.drawYields()
	r.queue = append(r.queue, request{arrived: at, prompt: r.Prompt, output: len(yields), yields: yields})
}

// step gives each decoding request a token, and spends the rest of the budget on prompts.
func (r *replica) step() {
	sequences, prefill := r.decoding, 0
	r.context += r.decoding
	for budget := tokenBudget - r.decoding; r.arrived > 0 && prefill < budget; {
		q := &r.queue[0]
		if q.prefilled == 0 {
			if r.decoding >= maxRunning || r.reserved+q.prompt+q.output > r.KVTokens {
				break
			}
			r.reserved += q.prompt + q.output
		}
		chunk := min(q.prompt-q.prefilled, budget-prefill)
		q.prefilled += chunk
		sequences, prefill, r.context = sequences+1, prefill+chunk, r.context+chunk
		if q.prefilled == q.prompt {
			r.startDecoding(*q)
			r.queue, r.arrived = r.queue[1:], r.arrived-1
		}
	}
	stairs := float64(min(4, bits.Len(uint(sequences/16))))
	took := r.decodeCost*(r.A*(1+r.Stairs*stairs)+r.B*float64(sequences)+r.C*float64(r.context)) +
		r.prefillCost*r.D*float64(prefill)
	if len(r.streams) > 0 { // unseen jitter only averages out
		took *= math.Exp(r.Jitter * r.noise.NormFloat64())
	}
	r.now += took
	r.outputTokens += r.decoding
	if len(r.streams) > 0 {
		r.streams = slices.DeleteFunc(r.streams, r.deliver)
	}
	ended := &r.ending[r.steps%len(r.ending)]
	r.decoding, r.context, r.reserved = r.decoding-ended.requests, r.context-ended.tokens, r.reserved-ended.tokens
	ended.requests, ended.tokens = 0, 0
	r.steps++
}

// startDecoding follows the last chunk of a prompt, whose step also makes the first token.
func (r *replica) startDecoding(q request) {
	r.decoding, r.context, r.promptTokens = r.decoding+1, r.context+1, r.promptTokens+q.prompt
	end := &r.ending[(r.steps+q.output-1)%len(r.ending)]
	end.requests, end.tokens = end.requests+1, end.tokens+q.prompt+q.output
	if q.yields != nil {
		sent := q.arrived - frontEnd*math.Exp(0.25*r.noise.NormFloat64())
		r.streams = append(r.streams, &stream{
			Reply: Reply{
				PromptTokens: q.prompt,
				Gaps:         make([]float64, 0, q.output-1),
			},
			last:   sent,
			yields: q.yields,
		})
	}
}

// drawYields decides how many of a canary's tokens each step makes. Some prompts are easier to draft for.
func (r *replica) drawYields() []int {
	const byPrompt = 0.1
	yields, acceptance := append(make([]int, 0, r.Output), 1), r.acceptance
	if r.Drafts > 0 {
		acceptance *= 1 + byPrompt*r.noise.NormFloat64()
	}
	for left := r.Output - 1; left > 0; {
		tokens := 1
		for tokens <= r.Drafts && tokens < left && r.noise.Float64() < acceptance {
			tokens++
		}
		yields, left = append(yields, tokens), left-tokens
	}
	return yields
}

func (r *replica) meanYield(acceptance float64) (tokens float64) {
	for kept := range r.Drafts + 1 {
		tokens += math.Pow(acceptance, float64(kept))
	}
	return tokens
}

// deliver gives a canary a step's tokens, and says whether they were the last.
func (r *replica) deliver(s *stream) bool {
	got := max(s.last, r.now+delivery*r.noise.ExpFloat64())
	before := s.OutputTokens
	s.OutputTokens, s.yields = before+s.yields[0], s.yields[1:]
	ended := len(s.yields) == 0
	if before == 0 {
		s.TTFT = round(got - s.last)
		s.last, s.sent = got, s.OutputTokens
	} else if ended || s.OutputTokens-s.sent >= r.Interval {
		s.Gaps = append(s.Gaps, round(got-s.last))
		s.last, s.sent = got, s.OutputTokens
	}
	if r.Paired && before < r.Output/2 && s.OutputTokens >= r.Output/2 {
		r.scrape(got)
	}
	if ended {
		r.merge(s.Gaps)
		r.emit(Event{At: round(got), Replica: r.name(), Reply: &s.Reply})
	}
	return ended
}

// merge makes some tokens arrive together with the next.
func (r *replica) merge(gaps []float64) {
	for i := 0; r.Merge > 0 && i+1 < len(gaps); i++ {
		if r.noise.Float64() < r.Merge {
			gaps[i], gaps[i+1] = round(gaps[i]+gaps[i+1]), 0
			i++
		}
	}
}

func (r *replica) scrape(at float64) {
	if r.Blind {
		return
	}
	running, waiting := r.decoding, r.arrived
	if waiting > 0 && r.queue[0].prefilled > 0 {
		running, waiting = running+1, waiting-1
	}
	shared := r.Shared * (1 + math.Tanh(wander(r.Seed, sharedStream, at))) / 2
	usage := round((1 - shared) * float64(r.context) / float64(r.KVTokens))
	r.emit(Event{
		At:      round(at),
		Replica: r.name(),
		Scrape: &Scrape{
			Speculative:       r.Drafts > 0,
			Running:           running,
			Waiting:           waiting,
			KVCacheUsage:      usage,
			PromptTokensTotal: r.promptTokens,
			OutputTokensTotal: r.outputTokens,
		},
	})
}

func (r *replica) name() string { return "r" + strconv.Itoa(r.index) }
