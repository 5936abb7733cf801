package datasets

import (
	"cmp"
	"math/rand/v2"
	"sync"

	"github.com/llmload/llmload/datasets/internal/corpus"
	"github.com/llmload/llmload/datasets/internal/fingerprint"
	"github.com/llmload/llmload/datasets/internal/prefixcache"
	"github.com/llmload/llmload/datasets/internal/steer"
	"github.com/llmload/llmload/datasets/internal/words"
)

// Prompt is what one request asks. Its messages and images must not be changed.
type Prompt struct {
	Messages []Message
	// MaxTokens is the cap on the reply.
	MaxTokens int
	// EstimatedTokens is what the server is expected to count in Messages.
	EstimatedTokens int
	// Expected is the right answer, if one is known.
	Expected string

	// Tools is a JSON list in the form of OpenAI's chat, and Schema one that the answer must be made to fit.
	Tools, Schema []byte
	// Logprobs asks for those of the likeliest first tokens.
	Logprobs bool
	// Topic is empty for most prompts.
	Topic Topic
	// Seed, unless it is 0, makes the request for a fixed prompt one that no cache of replies has seen.
	Seed int
	// LargerCap, unless it is 0, may replace MaxTokens, which the user did not choose and a server may find too small.
	LargerCap int
	// Session is the same for all turns of a session, and is empty for any other prompt.
	Session string

	session *prefixcache.Session
	// fingerprint is the prompt's place among the fixed ones.
	fingerprint int
	// needleEnd is the share of the text that comes before the end of its needle.
	needleEnd float64
	turnsLeft int
	caution   caution
	// atypical text would mislead the steering: a model's own replies, or a short question among long ones.
	atypical bool
}

// Message is one turn. Role is system, user or assistant.
type Message struct {
	Role, Text string
	Images     []Image
}

// Image is an encoded picture.
type Image struct {
	MediaType string
	Data      []byte
}

const (
	roleUser      = "user"
	roleAssistant = "assistant"

	// templateTokens is the first guess at what a chat template adds.
	templateTokens = 16
)

// Source draws prompts for one model of one target. It is safe for concurrent use.
type Source struct {
	dataset *Dataset
	// blockSalt picks the text of a trace's shared blocks.
	blockSalt    uint64
	fingerprints *fingerprint.Judge
	cache        prefixcache.Judge

	mu      sync.Mutex
	random  *rand.Rand
	counter steer.Counter
	drawn   int
	waiting []Prompt // drawn before anything new: the next turns of conversations
	caution caution
}

// NewSource returns a source that starts at the first row, and knows nothing yet of the server.
func (d *Dataset) NewSource() *Source {
	s := &Source{
		dataset:      d,
		blockSalt:    d.config.Seed,
		fingerprints: fingerprint.NewJudge(d.reference),
		random:       rand.New(rand.NewPCG(cmp.Or(d.config.Seed, rand.Uint64()), 0)),
		counter:      steer.New(d.guess()),
	}
	if d.config.UniquePrefix {
		s.blockSalt = words.Serial()
	}
	return s
}

func (d *Dataset) guess() steer.Guess {
	if d.config.Type == TypeFile {
		return steer.Guess{
			BytesPerToken: corpus.BytesPerToken,
			Overhead:      templateTokens,
			OverheadDoubt: 200,
			Scatter:       0.3,
		}
	}
	guess := steer.Guess{BytesPerToken: words.BytesPerWord, Overhead: templateTokens, OverheadDoubt: 200, Scatter: 0.03}
	if images := d.config.Images; images != nil {
		// Vision encoders spend a token on a patch of about 28 pixels a side, or a fixed number on a tile.
		patches := float64(images.Count*images.Width*images.Height) / (28 * 28)
		guess.Overhead += patches
		guess.OverheadDoubt += patches + 2000*float64(images.Count)
	}
	return guess
}

// Next returns the next prompt. Pass it to Report or to Return afterwards.
func (s *Source) Next() Prompt {
	switch s.dataset.config.Type {
	case TypeFile:
		return s.nextRow()
	case TypeFingerprint:
		return s.nextFingerprint()
	case TypeKnownAnswers:
		return s.nextQuestion()
	}
	if prompt, ok := s.takeWaiting(); ok {
		return prompt
	}
	if s.dataset.config.IsSession() {
		return s.nextColdTurn()
	}
	return s.nextSynthetic()
}

// Report tells the source how a prompt fared: the server's count of it, or -1, and the answer's text,
// which matters only if Dataset.NeedsReplies. A failure ends the prompt's conversation.
func (s *Source) Report(p Prompt, promptTokens int, answer string, ok bool) {
	if !p.atypical {
		s.mu.Lock()
		s.counter.Learn(textBytes(p.Messages), promptTokens)
		if ok {
			s.caution = s.caution.afterSuccess(p.caution, promptTokens > 0)
		} else {
			s.caution = s.caution.afterFailure()
		}
		s.mu.Unlock()
	}
	if ok && p.turnsLeft > 0 {
		s.keepWaiting(s.nextTurn(p, promptTokens, answer))
	}
}

// Return takes back a prompt that was never sent, so that its conversation goes on.
func (s *Source) Return(p Prompt) {
	if s.dataset.NeedsReplies() && len(p.Messages) > 1 {
		s.keepWaiting(p)
	}
}

// draft holds all that is drawn under the lock for one prompt. Its text is written outside the lock.
type draft struct {
	serial                     int
	random                     *rand.Rand
	counter                    steer.Counter
	promptTokens, outputTokens int
	partBytes                  int
	caution                    caution
}

// draft also sizes a part of partTokens: a shared prefix, or a block of a trace.
func (s *Source) draft(partTokens int) draft {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.drawn++
	return draft{
		serial:       s.drawn - 1,
		random:       s.fork(),
		promptTokens: s.dataset.config.PromptTokens.draw(s.random),
		outputTokens: s.dataset.config.OutputTokens.draw(s.random),
		partBytes:    s.counter.PartBytes(partTokens),
		counter:      s.counter,
		caution:      s.caution,
	}
}

// fork gives a prompt its own generator, so that its size has no bearing on the draws after it.
func (s *Source) fork() *rand.Rand { return rand.New(rand.NewPCG(s.random.Uint64(), 0)) }

// size is the number of bytes to write.
func (d draft) size() int { return d.caution.limit(d.counter.Bytes(d.promptTokens), d.promptTokens) }

func (d draft) prompt(text string) Prompt {
	return Prompt{
		Messages:        []Message{{Role: roleUser, Text: text}},
		MaxTokens:       d.outputTokens,
		EstimatedTokens: d.counter.Tokens(len(text)),
		caution:         d.caution,
	}
}

func (s *Source) nonce() string {
	if !s.dataset.config.UniquePrefix {
		return ""
	}
	return words.Nonce()
}

func textBytes(messages []Message) int {
	size := 0
	for _, message := range messages {
		size += len(message.Text)
	}
	return size
}
