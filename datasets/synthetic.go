package datasets

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/llmload/llmload/datasets/internal/corpus"
	"github.com/llmload/llmload/datasets/internal/picture"
	"github.com/llmload/llmload/datasets/internal/questions"
	"github.com/llmload/llmload/datasets/internal/words"
)

// continuation ends every synthetic prompt, so that a healthy model runs to the cap.
const continuation = "\nContinue with a very long story:"

// blockTokens is the size of the blocks that a Mooncake trace hashes.
const blockTokens = 512

func (s *Source) nextSynthetic() Prompt {
	config := &s.dataset.config
	var prefix SharedPrefix
	if config.SharedPrefix != nil {
		prefix = *config.SharedPrefix
	}
	draft := s.draft(prefix.Tokens)
	size := draft.size()

	text := newText(size)
	if prefix.Groups > 0 {
		writeShared(text, config.Seed, uint64(draft.serial%prefix.Groups), min(draft.partBytes, size))
		text.WriteByte('\n')
	}
	prompt := s.finish(draft, text, size)
	prompt.turnsLeft = max(config.Turns, 1) - 1
	return prompt
}

// NextShaped returns a synthetic prompt of the row's lengths. Rows that start with the same blocks get
// prompts that start with the same text. Pass it to Report or to Return afterwards.
func (s *Source) NextShaped(row TraceRow) Prompt {
	draft := s.draft(cmp.Or(row.BlockTokens, blockTokens))
	draft.promptTokens = min(max(row.PromptTokens, 1), maxTokens)
	draft.outputTokens = min(max(row.OutputTokens, 1), maxTokens)
	size := draft.size()

	text := newText(size)
	for _, block := range row.Blocks {
		writeShared(text, s.blockSalt, block, min(draft.partBytes, size-text.Len()-words.NonceBytes-len(continuation)))
	}
	if text.Len() > 0 {
		text.WriteByte('\n')
	}
	return s.finish(draft, text, size)
}

func newText(size int) *strings.Builder {
	text := new(strings.Builder)
	text.Grow(size + words.NonceBytes + len(continuation))
	return text
}

func writeShared(text *strings.Builder, salt, id uint64, size int) {
	words.Fill(text, rand.New(rand.NewPCG(salt, id)), size)
}

// finish adds what is the prompt's own to what it shares with others.
func (s *Source) finish(draft draft, text *strings.Builder, size int) Prompt {
	text.WriteString(s.nonce())
	writeRequest(text, draft.random, size)
	prompt := draft.prompt(text.String())
	if images := s.dataset.config.Images; images != nil {
		for range images.Count {
			serial := draft.random.Uint64()
			if s.dataset.config.UniquePrefix {
				serial = words.Serial()
			}
			image := Image{MediaType: picture.MediaType, Data: s.dataset.picture.Stamp(serial)}
			prompt.Messages[0].Images = append(prompt.Messages[0].Images, image)
		}
	}
	return prompt
}

// writeRequest brings text up to size.
func writeRequest(text *strings.Builder, random *rand.Rand, size int) {
	words.Fill(text, random, size-text.Len()-len(continuation))
	text.WriteString(continuation)
}

func (s *Source) nextQuestion() Prompt {
	draft, kinds, nonce := s.draft(0), s.dataset.config.Questions, s.nonce()
	kind := kinds[draft.serial%len(kinds)]
	size := draft.size()
	if kind == questions.CachedNeedle { // which steering would make another text
		size = int(s.dataset.config.PromptTokens.average() * words.BytesPerWord)
	}
	question := questions.Ask(kind, draft.random, nonce, size)
	prompt := draft.prompt(question.Text)
	prompt.Expected, prompt.Tools, prompt.Schema = question.Answer, question.Tools, question.Schema
	prompt.Topic = topicOfQuestion[kind]
	if prompt.Topic == TopicPrefixCache {
		end := strings.Index(question.Text, question.Answer) + len(question.Answer)
		prompt.needleEnd = float64(end) / float64(len(question.Text))
	}
	prompt.EstimatedTokens += corpus.Tokens(len(question.Tools))
	prompt.atypical = question.Tools != nil || kind != questions.Needle && slices.Contains(kinds, questions.Needle)
	return prompt
}
