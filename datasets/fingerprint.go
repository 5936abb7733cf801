package datasets

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/llmload/llmload/datasets/internal/corpus"
	"github.com/llmload/llmload/datasets/internal/fingerprint"
	"github.com/llmload/llmload/datasets/internal/table"
	"github.com/llmload/llmload/datasets/internal/words"
	"github.com/llmload/llmload/internal/settings"
)

// FingerprintRequests is how many replies with log-probabilities a Source needs to learn a model.
const FingerprintRequests = len(fingerprint.Prompts) * fingerprint.SamplesEach

func (d *Dataset) readReference() error {
	const maxBytes = 1 << 20
	text, err := table.ReadSmall(d.config.Reference, maxBytes)
	if err == nil {
		d.reference, err = fingerprint.Parse(text)
	}
	if err != nil {
		return settings.Under("reference", fmt.Errorf("reading %s: %w", d.config.Reference, err))
	}
	d.digest = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, *d.reference)))
	return nil
}

// ReferenceAPI is the API that the dataset's reference was taken through, if it has one.
func (d *Dataset) ReferenceAPI() string {
	if d.reference == nil {
		return ""
	}
	return d.reference.API
}

func (s *Source) nextFingerprint() Prompt {
	// Each round starts one further on, or replicas that take turns would always get the same prompts.
	draft, count := s.draft(0), len(fingerprint.Prompts)
	at := (draft.serial + draft.serial/count) % count
	prompt := draft.prompt(fingerprint.Prompts[at])
	prompt.Topic, prompt.Logprobs, prompt.fingerprint, prompt.atypical = TopicFingerprint, true, at, true
	prompt.Seed = 1 + int(words.Serial()%(math.MaxInt32-1))
	if !s.dataset.capGiven {
		prompt.LargerCap = defaultOutputTokens
	}
	return prompt
}

func meanFingerprintTokens() (tokens float64) {
	for _, prompt := range fingerprint.Prompts {
		tokens += float64(corpus.Tokens(len(prompt))+templateTokens) / float64(len(fingerprint.Prompts))
	}
	return tokens
}

func (s *Source) judgeFingerprint(p Prompt, reply Reply) Verdict {
	switch s.fingerprints.Judge(p.fingerprint, fingerprint.Reply{
		Positions: reply.Logprobs,
		Capped:    reply.Capped,
		Replica:   reply.Replica,
		Model:     reply.Model,
	}) {
	case fingerprint.Same:
		return Pass
	case fingerprint.Changed:
		return Fail
	default:
		return Inconclusive
	}
}

// Marks are a fingerprint and its reference, as numbers that can outlast the process.
type Marks = fingerprint.Marks

// Marks is nil for any prompt but a fingerprint's, and while the source is learning.
func (s *Source) Marks(p Prompt, logprobs []map[string]float64) *Marks {
	if p.Topic != TopicFingerprint {
		return nil
	}
	return s.fingerprints.Marks(p.fingerprint, logprobs)
}

// Fingerprint returns what the source has learnt, as a file for Config.Reference.
func (s *Source) Fingerprint(model, api string) ([]byte, error) {
	learnt := s.fingerprints.Reference()
	if learnt == nil {
		return nil, errors.New("too few replies had log-probabilities")
	}
	file := *learnt
	file.Model, file.API = model, api
	text, err := json.MarshalIndent(file, "", "  ")
	return append(text, '\n'), err
}
