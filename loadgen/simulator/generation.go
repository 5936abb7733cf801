package simulator

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"
)

var (
	errCut        = errors.New("the connection is to be cut")
	errEngineDied = errors.New("the engine died")
)

// generation is one request on its way through the queue, its prefill and its decode steps.
type generation struct {
	server  *Server
	request *request
	fault   activeFault
	random  *rand.Rand
	seat    *seat
	reply   reply
	usage   usage

	// unsent is the text of the tokens since the last event, and unsentTokens their number.
	unsent       []byte
	unsentTokens int

	timer *time.Timer
	// prefilled is the server's, as of the latest step.
	prefilled int64
	// due is when the latest step was to end. Steps run from there, so a late wake-up does not add up.
	due                                      time.Time
	arrived, admitted, firstToken, lastToken time.Time
}

func (s *Server) generate(w http.ResponseWriter, r *http.Request, api *api) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(s.closed, cancel)()

	g := s.newGeneration()
	defer g.timer.Stop()
	if g.fault.Kind == HungRank && r.Header.Get("X-Data-Parallel-Rank") == strconv.Itoa(s.config.Ranks-1) {
		g.fault.Kind = Hang
	}
	// The body is read first: only then does net/http notice a client that leaves.
	req, refused := s.readRequest(w, r, api)
	if g.fault.Kind == NetworkDelay && g.sleep(ctx, g.fault.Delay) != nil {
		cut(w)
		return
	}
	if g.fault.refuses(w) {
		return
	}
	if refused != nil {
		refused.write(w)
		return
	}
	var err error
	if g.seat, err = s.scheduler.join(req.promptTokens + 1); err != nil {
		refusal{http.StatusServiceUnavailable, "The queue is full."}.write(w)
		return
	}
	defer s.scheduler.leave(g.seat)
	g.request, g.reply, g.arrived = req, newReply(w, api, req, g.random.Uint64()), time.Now()
	g.reply.flush()
	switch err = g.run(ctx); {
	case err == nil:
		g.reply.end(g.usage)
	case errors.Is(err, errEngineDied):
		g.reply.fail()
	default:
		cut(w)
	}
}

func (s *Server) newGeneration() *generation {
	g := &generation{
		server: s,
		random: rand.New(rand.NewPCG(s.config.Seed, s.requests.Add(1))),
		timer:  time.NewTimer(math.MaxInt64),
		due:    time.Now(),
	}
	if fault := s.fault.Load(); g.random.Float64() < fault.Share {
		g.fault = *fault
	}
	return g
}

func (g *generation) run(ctx context.Context) error {
	if err := g.prefill(ctx); err != nil {
		return err
	}
	if g.fault.Kind == CorruptCache && g.usage.cached > 0 {
		g.fault.Kind = Corrupt
	} else if g.fault.Kind == Corrupt {
		g.server.metrics.corrupted.Inc()
	}
	text := newAnswer(g.request, g.fault.Kind, g.random)
	changed := g.fault.Kind == ChangedModel || g.fault.Kind == Corrupt
	g.reply.shape(text.function, logprobsOf(g.request, changed, g.random))
	// A fault strikes halfway, and before the last token even in a reply of one.
	strikeAt := text.tokens / 2
	if g.fault.Kind == Hang {
		strikeAt = 0
	}
	made := 1 // tokens of the latest step that are still to be emitted
	for i := range text.tokens {
		if i == strikeAt {
			if err := g.strike(ctx); err != nil {
				return err
			}
		}
		if made == 0 {
			if err := g.decode(ctx); err != nil {
				return err
			}
			made = 1 + g.speculate()
		}
		made--
		piece, finishReason := text.next()
		g.emit(piece, finishReason, made == 0)
	}
	g.record(text.finishReason)
	return nil
}

func (g *generation) prefill(ctx context.Context) error {
	if err := g.seat.wait(ctx); err != nil {
		return err
	}
	g.admitted = time.Now()
	g.due = g.admitted
	req := g.request
	g.usage = usage{
		prompt: req.promptTokens,
		cached: g.server.cache.visit(req.Model+"\x00"+req.CacheSalt+"\x00", req.rendered),
	}
	g.server.metrics.cacheQueries.Add(g.usage.prompt)
	g.server.metrics.cacheHits.Add(g.usage.cached)
	return g.compute(ctx, g.usage.prompt-g.usage.cached)
}

func (g *generation) compute(ctx context.Context, tokens int) error {
	config := &g.server.config
	factor := g.vary(time.Second, SlowPrefill).Seconds()
	shared := factor * float64(tokens) * float64(config.PrefillPerToken)
	g.prefilled = g.server.prefilled.Add(int64(shared))
	return g.sleep(ctx, time.Duration(factor*float64(config.Prefill)+shared))
}

func (g *generation) decode(ctx context.Context) error {
	config := &g.server.config
	batch, preempted := g.server.scheduler.grow(g.seat)
	if !preempted {
		before := g.prefilled
		g.prefilled = g.server.prefilled.Load()
		step := g.vary(config.Decode+time.Duration(batch-1)*config.DecodePerRequest, SlowDecode)
		return g.sleep(ctx, time.Duration(g.prefilled-before)+step)
	}
	g.server.metrics.preemptions.Inc()
	g.reply.flush()
	if err := g.seat.wait(ctx); err != nil {
		return err
	}
	g.due = time.Now()
	return g.compute(ctx, g.usage.prompt+g.usage.output)
}

// speculate returns how many drafted tokens a step keeps.
func (g *generation) speculate() (kept int) {
	config := &g.server.config
	if config.DraftTokens == 0 {
		return 0
	}
	acceptance := config.Acceptance / g.fault.slowdown(RejectedDrafts)
	for kept < config.DraftTokens && g.random.Float64() < acceptance {
		kept++
	}
	g.server.metrics.drafted.Add(config.DraftTokens)
	g.server.metrics.accepted.Add(kept)
	return kept
}

func (g *generation) strike(ctx context.Context) error {
	switch g.fault.Kind {
	case Cut:
		return errCut
	case StreamError:
		return errEngineDied
	case Hang, Stall:
		g.reply.flush()
		select {
		case <-g.fault.replaced:
			g.due, g.prefilled = time.Now(), g.server.prefilled.Load()
		case <-ctx.Done():
		}
		return ctx.Err()
	default:
		return nil
	}
}

func (g *generation) emit(text, finishReason string, endsStep bool) {
	now, metrics := time.Now(), g.server.metrics
	if g.usage.output == 0 {
		g.firstToken = now
		g.usage.queued = g.admitted.Sub(g.arrived)
		g.usage.prefill = now.Sub(g.admitted)
		metrics.ttft.Update(now.Sub(g.arrived).Seconds())
		metrics.promptTokens.Add(g.usage.prompt)
	} else {
		metrics.itl.Update(now.Sub(g.lastToken).Seconds())
	}
	g.lastToken = now
	g.usage.output++
	metrics.outputTokens.Inc()
	g.unsent = append(g.unsent, text...)
	g.unsentTokens++
	if g.usage.output == 1 || finishReason != "" || endsStep && g.unsentTokens >= g.server.config.StreamInterval {
		g.reply.token(g.unsent, finishReason)
		g.unsent, g.unsentTokens = g.unsent[:0], 0
	}
}

func (g *generation) record(finishReason string) {
	metrics, decoding := g.server.metrics, g.lastToken.Sub(g.firstToken).Seconds()
	metrics.finished[finishReason].Inc()
	metrics.duration.Update(g.lastToken.Sub(g.arrived).Seconds())
	metrics.queue.Update(g.admitted.Sub(g.arrived).Seconds())
	metrics.prefill.Update(g.firstToken.Sub(g.admitted).Seconds())
	metrics.decode.Update(decoding)
	if g.usage.output > 1 {
		metrics.tpot.Update(decoding / float64(g.usage.output-1))
	}
}

// vary applies the jitter, and the fault if it is the one that slows this phase.
func (g *generation) vary(usual time.Duration, slowedBy FaultKind) time.Duration {
	jitter := math.Exp(g.server.config.Jitter * g.random.NormFloat64())
	return time.Duration(float64(usual) * g.fault.slowdown(slowedBy) * jitter)
}

// sleep sends what has been written and waits. Tokens with no time between them share a write.
func (g *generation) sleep(ctx context.Context, step time.Duration) error {
	if step <= 0 {
		return ctx.Err()
	}
	if g.reply != nil {
		g.reply.flush()
	}
	g.due = g.due.Add(step)
	g.timer.Reset(time.Until(g.due))
	select {
	case <-g.timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
