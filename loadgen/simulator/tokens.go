package simulator

import (
	"hash/maphash"
	"sync"
	"unicode/utf8"
)

// tokenLength returns the bytes of the first token of a text that is not empty. A token is an
// optional space, then up to eight ASCII letters, up to three digits, or any one character.
func tokenLength(text string) int {
	start := 0
	if text[0] == ' ' && len(text) > 1 {
		start = 1
	}
	end := start
	for end < len(text) && end-start < 8 && text[end]|0x20 >= 'a' && text[end]|0x20 <= 'z' {
		end++
	}
	if end > start {
		return end
	}
	for end < len(text) && end-start < 3 && text[end] >= '0' && text[end] <= '9' {
		end++
	}
	if end > start {
		return end
	}
	_, size := utf8.DecodeRuneInString(text[start:])
	return start + size
}

func countTokens(text string) int {
	count := 0
	for ; text != ""; count++ {
		text = text[tokenLength(text):]
	}
	return count
}

const blockTokens = 16

// prefixCache remembers blocks of prompts, each by the hash of everything up to its end. When the
// recent half is full it becomes the old half, so what goes unused for that long is dropped.
type prefixCache struct {
	seed maphash.Seed
	half int

	mu          sync.Mutex
	recent, old map[uint64]struct{}
}

func newPrefixCache(tokens int) *prefixCache {
	return &prefixCache{
		seed:   maphash.MakeSeed(),
		half:   tokens / blockTokens / 2,
		recent: map[uint64]struct{}{},
		old:    map[uint64]struct{}{},
	}
}

// visit stores a prompt, and returns how many of its leading tokens were there already under the
// same salt. As in vLLM, the last token is always computed.
func (c *prefixCache) visit(salt, prompt string) (cached int) {
	var hash maphash.Hash
	hash.SetSeed(c.seed)
	_, _ = hash.WriteString(salt)
	c.mu.Lock()
	defer c.mu.Unlock()
	for seen := 0; ; seen += blockTokens {
		end := 0
		for i := 0; i < blockTokens && end < len(prompt); i++ {
			end += tokenLength(prompt[end:])
		}
		if end == len(prompt) {
			return cached
		}
		_, _ = hash.WriteString(prompt[:end])
		prompt = prompt[end:]
		if c.touch(hash.Sum64()) && cached == seen {
			cached += blockTokens
		}
	}
}

func (c *prefixCache) touch(block uint64) (found bool) {
	if _, found = c.recent[block]; found {
		return true
	}
	_, found = c.old[block]
	if len(c.recent) >= c.half {
		c.recent, c.old = c.old, c.recent
		clear(c.recent)
	}
	c.recent[block] = struct{}{}
	return found
}
