package datasets

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/llmload/llmload/datasets/internal/corpus"
	"github.com/llmload/llmload/datasets/internal/fingerprint"
	"github.com/llmload/llmload/datasets/internal/picture"
	"github.com/llmload/llmload/datasets/internal/questions"
)

// Dataset is a loaded Config. It never changes, so any number of sources may share it.
type Dataset struct {
	config   Config
	picture  *picture.Template
	rows     []corpus.Row
	warnings []string
	digest   string
	// capGiven says that the config sets a cap, which also bounds the rows' own.
	capGiven  bool
	reference *fingerprint.Reference
}

// Load validates config and reads its file, if it has one, which may take a while.
func Load(ctx context.Context, config Config) (*Dataset, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	d := &Dataset{config: config.completed(), capGiven: config.OutputTokens != Length{}}
	if images := config.Images; images != nil {
		d.picture = picture.New(images.Width, images.Height, rand.New(rand.NewPCG(config.Seed, 0)))
	}
	if d.config.Type == TypeFile {
		if err := d.readFile(ctx); err != nil {
			return nil, err
		}
	}
	if d.config.Reference != "" {
		if err := d.readReference(); err != nil {
			return nil, err
		}
	}
	return d, nil
}

// Len is the number of rows kept from a file, and 0 for generated prompts.
func (d *Dataset) Len() int { return len(d.rows) }

// Warnings says which rows were skipped, and why, in a bounded number of lines.
func (d *Dataset) Warnings() []string { return slices.Clone(d.warnings) }

// Digest changes when a file's rows do. It is empty for generated prompts.
func (d *Dataset) Digest() string { return d.digest }

// NeedsReplies reports whether Source.Report needs the text of each answer.
func (d *Dataset) NeedsReplies() bool { return d.config.Turns > 1 || d.config.IsSession() }

// HasImages reports whether prompts carry images.
func (d *Dataset) HasImages() bool {
	return d.picture != nil || slices.ContainsFunc(d.rows, func(row corpus.Row) bool { return row.Images != nil })
}

// HasTools reports whether any prompt offers tools.
func (d *Dataset) HasTools() bool {
	return slices.Contains(d.config.Questions, questions.ToolCall) ||
		slices.ContainsFunc(d.rows, func(row corpus.Row) bool { return row.Tools != nil })
}

// HasSchemas reports whether any prompt asks for structured output.
func (d *Dataset) HasSchemas() bool { return slices.Contains(d.config.Questions, questions.JSONSchema) }

// HasExpected reports whether any prompt has an expected answer.
func (d *Dataset) HasExpected() bool {
	return d.config.Type == TypeKnownAnswers ||
		slices.ContainsFunc(d.rows, func(row corpus.Row) bool { return row.Expected != "" })
}

// DefaultChecks are the checks for a profile that names none.
func (d *Dataset) DefaultChecks() []CheckConfig {
	if d.config.Type == TypeFingerprint {
		return []CheckConfig{{Method: TypeFingerprint}}
	}
	if d.config.IsSession() {
		return []CheckConfig{{Method: MethodPrefixCache}}
	}
	if d.config.Type != TypeKnownAnswers {
		return nil
	}
	return []CheckConfig{{Method: "known_answer"}, {Method: "degenerate"}}
}

// MeanTokens estimates the mean prompt, and the mean cap on output, of a request.
func (d *Dataset) MeanTokens() (prompt, output float64) {
	prompt, output = d.config.PromptTokens.average(), d.config.OutputTokens.average()
	if d.config.Type == TypeFile {
		return d.meanRowTokens(output)
	}
	if d.config.Type == TypeFingerprint {
		return meanFingerprintTokens(), output
	}
	if d.config.Type == TypeKnownAnswers {
		const shortQuestionTokens, toolTokens = 40, 150
		sum := 0.0
		for _, kind := range d.config.Questions {
			switch {
			case questions.IsLong(kind):
				sum += prompt
			case kind == questions.ToolCall:
				sum += shortQuestionTokens + toolTokens
			default:
				sum += shortQuestionTokens
			}
		}
		return sum / float64(len(d.config.Questions)), output
	}
	if d.config.IsSession() {
		return prompt + (SessionTurns-1)/2.0*(warmTurnTokens+output), output
	}
	earlierTurns := float64(max(d.config.Turns, 1)-1) / 2
	return prompt + earlierTurns*(prompt+output), output
}
