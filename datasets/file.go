package datasets

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/llmload/llmload/datasets/internal/corpus"
	"github.com/llmload/llmload/datasets/internal/hub"
	"github.com/llmload/llmload/datasets/internal/table"
	"github.com/llmload/llmload/datasets/internal/words"
)

// minReferenceTokens leaves room for visible text after the control tokens that some models start with.
const minReferenceTokens = 4

// commonLeastCap is the least that OpenAI's Responses API takes.
const commonLeastCap = 16

// imageTokens is what a budget reserves for a row's image, until the server has counted.
const imageTokens = 1000

func (d *Dataset) readFile(ctx context.Context) error {
	config := d.config
	path, err := localPath(ctx, config.Path)
	if err != nil {
		return fmt.Errorf("reading %s: %w", config.Path, err)
	}
	rows, warnings, err := corpus.Load(ctx, path, corpus.Options{
		Format:  table.FormatNamed(config.Format),
		Columns: corpus.Columns(config.Columns),
		History: config.History, Instruction: config.Instruction,
		Keep:    config.Filter.keeps,
		Samples: config.Samples,
		Shuffle: config.Shuffle == nil || *config.Shuffle,
		Seed:    config.Seed,
	})
	if err != nil && path != config.Path {
		return fmt.Errorf("reading %s, cached as %s: %w", config.Path, path, err)
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", config.Path, err)
	}
	d.rows, d.digest = rows, digestOf(rows)
	for _, warning := range warnings {
		d.warnings = append(d.warnings, config.Path+": "+warning)
	}
	return nil
}

func localPath(ctx context.Context, path string) (string, error) {
	if !strings.HasPrefix(path, hub.Scheme) {
		return path, nil
	}
	address, err := hub.Parse(path)
	if err != nil {
		return "", err
	}
	return hub.Fetch(ctx, address, table.MaxFileBytes)
}

func (f Filter) keeps(row corpus.Row) bool {
	between := func(tokens, lowest, highest int) bool { return tokens >= lowest && (highest == 0 || tokens <= highest) }
	return between(corpus.Tokens(row.Bytes()), f.MinPromptTokens, f.MaxPromptTokens) &&
		(row.ReferenceTokens == 0 || between(row.ReferenceTokens, f.MinOutputTokens, f.MaxOutputTokens))
}

func digestOf(rows []corpus.Row) string {
	hash := sha256.New()
	for _, row := range rows {
		fmt.Fprintf(hash, "%d %d %q", len(row.Turns), row.ReferenceTokens, row.Expected)
		if row.Cap > 0 || row.Tools != nil {
			fmt.Fprintf(hash, "%d %s", row.Cap, row.Tools)
		}
		for _, image := range row.Images {
			hash.Write(image)
		}
		for _, turn := range row.Turns {
			fmt.Fprintf(hash, "%s %d ", turn.Role, len(turn.Text))
			_, _ = io.WriteString(hash, turn.Text) // a hash can't fail
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

func (s *Source) nextRow() Prompt {
	draft := s.draft(0)
	row := s.dataset.rows[draft.serial%len(s.dataset.rows)]
	messages := make([]Message, len(row.Turns))
	for i, turn := range row.Turns {
		messages[i] = Message{Role: turn.Role, Text: turn.Text}
	}
	messages[0].Text = s.nonce() + messages[0].Text
	first := &messages[slices.IndexFunc(messages, func(m Message) bool { return m.Role == "user" })]
	for _, image := range row.Images {
		first.Images = append(first.Images, Image{MediaType: http.DetectContentType(image), Data: image})
	}
	prompt := Prompt{
		Messages:        messages,
		MaxTokens:       s.dataset.outputCap(row, draft.outputTokens),
		EstimatedTokens: draft.counter.Tokens(textBytes(messages)+len(row.Tools)) + imageTokens*len(row.Images),
		atypical:        row.Tools != nil || row.Images != nil,
		Expected:        row.Expected,
		Tools:           row.Tools,
	}
	if row.Cap == 0 && prompt.MaxTokens < min(commonLeastCap, draft.outputTokens) {
		prompt.LargerCap = min(commonLeastCap, draft.outputTokens)
	}
	return prompt
}

func (d *Dataset) outputCap(row corpus.Row, configured int) int {
	switch {
	case row.Cap > 0 && d.capGiven:
		return min(row.Cap, configured)
	case row.Cap > 0:
		return row.Cap
	case row.ReferenceTokens == 0:
		return configured
	}
	return min(configured, max(row.ReferenceTokens, minReferenceTokens))
}

func (d *Dataset) meanRowTokens(configuredOutput float64) (prompt, output float64) {
	extra := templateTokens
	if d.config.UniquePrefix {
		extra += corpus.Tokens(words.NonceBytes)
	}
	for _, row := range d.rows {
		prompt += float64(corpus.Tokens(row.Bytes()+len(row.Tools)) + imageTokens*len(row.Images) + extra)
		output += float64(d.outputCap(row, int(math.Round(configuredOutput))))
	}
	return prompt / float64(len(d.rows)), output / float64(len(d.rows))
}
