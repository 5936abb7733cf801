package datasets

import (
	"fmt"

	"github.com/llmload/llmload/datasets/internal/prefixcache"
	"github.com/llmload/llmload/datasets/internal/words"
)

const (
	// SessionTurns is a cold turn and three warm ones. Two of those hit even in a cache that waits for a third
	// sighting, and more would only find every backend of a round robin filled.
	SessionTurns = 4
	// MethodPrefixCache is the check that a session's warm turns come from the cache.
	MethodPrefixCache = "prefix_cache"

	// defaultSessionTokens fills two of the largest blocks that caches have.
	defaultSessionTokens = 4500
	// warmTurnTokens is enough for a count in small blocks to show which earlier turn was found.
	warmTurnTokens = 128
)

// Turn is what the reply to a session's turn showed.
type Turn = prefixcache.Turn

// CacheFinding is what a turn says of the prefix cache.
type CacheFinding = prefixcache.Finding

// IsSession reports whether prompts are the turns of sessions. Each server then needs a Source of its own.
func (c Config) IsSession() bool { return c.Type == TypeSession }

// nextColdTurn has a nonce whatever the config says, or it might not be cold.
func (s *Source) nextColdTurn() Prompt {
	draft := s.draft(0)
	size := draft.size()
	text := newText(size)
	text.WriteString(words.Nonce())
	writeRequest(text, draft.random, size)

	prompt := draft.prompt(text.String())
	prompt.Topic = TopicPrefixCache
	prompt.Session = fmt.Sprintf("llmload-%016x", words.Serial())
	prompt.session = new(prefixcache.Session)
	prompt.turnsLeft = SessionTurns - 1
	if !s.dataset.capGiven {
		prompt.LargerCap = defaultOutputTokens
	}
	return prompt
}

// JudgeTurn learns from the model's own reply to a session's turn. Call it once, before Report.
func (s *Source) JudgeTurn(p Prompt, turn Turn) CacheFinding {
	if p.session == nil {
		return CacheFinding{}
	}
	return s.cache.Judge(p.session, SessionTurns-1-p.turnsLeft, turn)
}

func verdictOnCache(finding CacheFinding) Verdict {
	switch {
	case finding.Hit:
		return Pass
	case finding.Lost:
		return Fail
	default:
		return Inconclusive
	}
}
