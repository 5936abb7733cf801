package corpus

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/llmload/llmload/datasets/internal/table"
)

// MaxTokens bounds every length, and so the memory that one prompt takes.
const MaxTokens = 2_000_000

// Lengths names the columns in which one maker's traces record a request's tokens.
type Lengths struct{ Prompt, Output string }

// Traces and rows both go by these names.
var (
	MooncakeLengths = Lengths{Prompt: "input_length", Output: "output_length"}
	BurstGPTLengths = Lengths{Prompt: "Request tokens", Output: "Response tokens"}
	AzureLengths    = Lengths{Prompt: "ContextTokens", Output: "GeneratedTokens"}

	recordedLengths = []Lengths{MooncakeLengths, BurstGPTLengths, AzureLengths}
)

var capColumns = []string{
	"max_tokens", "max_completion_tokens", "max_new_tokens", "max_output_tokens",
	"output_tokens", "output_tokens_count", "body.max_tokens", "body.max_completion_tokens",
}

// ParseLength reads a whole number from 0 to MaxTokens, as a spreadsheet may write it.
func ParseLength(text string) (tokens int, ok bool) {
	text = strings.TrimSpace(text)
	number, err := strconv.ParseFloat(text, 64)
	// 2.000 may be two thousand.
	ambiguous := strings.HasSuffix(text, ".000")
	if err != nil || ambiguous || number != math.Floor(number) || number < 0 || number > MaxTokens {
		return 0, false
	}
	return int(number), true
}

// addCap takes the cap that a row asks for, or else the length that was recorded for its output.
func (s *shaper) addCap(row *Row, record table.Value) error {
	value, _ := record.First(capColumns...)
	recorded := false
	for _, lengths := range recordedLengths {
		if prompt, _ := record.Field(lengths.Prompt); isFilled(prompt) {
			s.leave("column " + table.Quote(prompt.Name) + " is not used: a prompt is sent at its own length")
		}
		output, _ := record.Field(lengths.Output)
		// Under such a name, a list is the tokens themselves.
		if isFilled(value) || output.Kind != table.Scalar {
			s.leaveColumn(output)
			continue
		}
		value, recorded = output, true
	}
	if !isFilled(value) || s.columns.Reference != "" {
		s.leaveColumn(value)
		return nil
	}
	tokens, ok := ParseLength(value.Text)
	if recorded && tokens == 0 {
		tokens = 1 // as in a trace: the least that a server takes
	}
	if !ok || tokens < 1 {
		return fmt.Errorf("%s is %s, not a whole number from 1 to %d",
			table.Quote(value.Name), table.Quote(value.Text), MaxTokens)
	}
	row.Cap = tokens
	return nil
}
