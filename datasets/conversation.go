package datasets

import (
	"slices"
	"strings"

	"github.com/llmload/llmload/datasets/internal/steer"
)

const (
	// maxWaiting bounds the conversations between turns. Past it, one ends early.
	maxWaiting = 4096
	// noAnswer stands for a reply that was all reasoning, since servers refuse an empty turn.
	noAnswer = "(no answer)"
)

// nextTurn extends a conversation with its reply and a new request.
func (s *Source) nextTurn(last Prompt, promptTokens int, answer string) Prompt {
	s.mu.Lock()
	draft := draft{random: s.fork(), counter: s.counter}
	s.mu.Unlock()
	tokens := s.dataset.config.PromptTokens.draw(draft.random)
	if prefix := s.dataset.config.SharedPrefix; prefix != nil {
		tokens = max(tokens-prefix.Tokens, 1)
	}
	if last.session != nil {
		tokens = warmTurnTokens
	}
	size := draft.counter.PartBytes(tokens)
	text := newText(size)
	writeRequest(text, draft.random, size)

	// A server that ignores the cap must not decide how much memory a conversation takes.
	answer = strings.ToValidUTF8(answer[:min(len(answer), last.MaxTokens*steer.MaxBytesPerToken)], "")
	if strings.TrimSpace(answer) == "" {
		answer = noAnswer
	}
	history := last.EstimatedTokens
	if promptTokens > history/2 && promptTokens < history*2 {
		history = promptTokens
	}
	return Prompt{
		Messages: append(slices.Clip(last.Messages),
			Message{Role: roleAssistant, Text: strings.Clone(answer)},
			Message{Role: roleUser, Text: text.String()}),
		MaxTokens:       s.dataset.config.OutputTokens.draw(draft.random),
		EstimatedTokens: history + min(last.MaxTokens, len(answer)) + tokens,
		Topic:           last.Topic,
		LargerCap:       last.LargerCap,
		Session:         last.Session,
		session:         last.session,
		turnsLeft:       last.turnsLeft - 1,
		atypical:        true,
	}
}

func (s *Source) keepWaiting(p Prompt) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.waiting) < maxWaiting {
		s.waiting = append(s.waiting, p)
	}
}

func (s *Source) takeWaiting() (Prompt, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.waiting) == 0 {
		return Prompt{}, false
	}
	first := s.waiting[0]
	s.waiting[0] = Prompt{}
	s.waiting = s.waiting[1:]
	return first, true
}
