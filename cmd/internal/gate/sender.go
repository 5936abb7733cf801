package gate

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen"
	loadconfig "github.com/llmload/llmload/loadgen/config"
)

// sender sends each prompt to both sides at once.
type sender struct {
	engine  *loadgen.Engine
	rate    float64
	turns   []prompts
	running sync.WaitGroup
}

// prompts are those of one workload, which both sides share.
type prompts struct {
	workload workload
	source   *datasets.Source
}

func (s *sender) addWorkload(ctx context.Context, w workload) error {
	added := prompts{workload: w, source: w.prepared.Dataset(w.profile.Name).NewSource()}
	s.turns = append(s.turns, added)
	if w.profile.Dataset.Type == datasets.TypeFingerprint && w.profile.Dataset.Reference == "" {
		return s.learnFingerprint(ctx, added)
	}
	return nil
}

// learnFingerprint asks the baseline alone. Learnt from both sides, it could be the candidate's, or a blend.
func (s *sender) learnFingerprint(ctx context.Context, from prompts) (err error) {
	const rounds = 2 // the second makes up for a failed request
	for range rounds {
		err = s.engine.Run(ctx, from.workload.prepared, loadgen.Batch{
			Target:   Baseline,
			Profile:  from.workload.profile.Name,
			Load:     loadconfig.Load{Rate: s.rate, MaxInFlight: maxPairs},
			Requests: datasets.FingerprintRequests,
			Source:   from.source,
		})
		if err != nil {
			break
		}
		if _, err = from.source.Fingerprint("", ""); err == nil {
			return nil
		}
	}
	return fmt.Errorf("taking the baseline's fingerprint for %q: %w; llmload probe shows what it answers",
		from.workload.name, err)
}

// sendAll starts pairs as a Poisson process until ctx ends. It waits while sent is full.
func (s *sender) sendAll(ctx context.Context, sent chan<- chan *pair) {
	defer close(sent)
	for turn := 0; ; turn++ {
		due := time.After(time.Duration(rand.ExpFloat64() / s.rate * float64(time.Second)))
		done := make(chan *pair, 1)
		select {
		case sent <- done:
			from := s.turns[turn%len(s.turns)]
			s.running.Go(func() { done <- s.send(ctx, from) })
		case <-ctx.Done():
			return
		}
		select {
		case <-due:
		case <-ctx.Done():
			return
		}
	}
}

// send starts the two requests together, in a random order, so that neither side is favoured.
func (s *sender) send(ctx context.Context, from prompts) *pair {
	p, prompt := &pair{workload: from.workload.name}, from.source.Next()
	ask := func(target string, into *reply) {
		batch := loadgen.Batch{
			Target:   target,
			Profile:  from.workload.profile.Name,
			Load:     loadconfig.Load{Concurrency: 1},
			Requests: 1,
			Source:   from.source,
			Prompt:   &prompt,
			Observer: recorder{into: into},
		}
		if from.workload.profile.Dataset.IsSession() {
			// A turn holds its own side's replies, and is judged by that side's cache.
			batch.Source, batch.Prompt = nil, nil
		}
		if err := s.engine.Run(ctx, from.workload.prepared, batch); err != nil {
			into.Message = err.Error()
		}
	}
	asks := []func(){
		func() { ask(Baseline, &p.baseline) },
		func() { ask(Candidate, &p.candidate) },
	}
	var both sync.WaitGroup
	for _, side := range rand.Perm(len(asks)) {
		both.Go(asks[side])
	}
	both.Wait()
	p.baseline.noteWhatItLacks(&p.candidate)
	p.candidate.noteWhatItLacks(&p.baseline)
	return p
}
