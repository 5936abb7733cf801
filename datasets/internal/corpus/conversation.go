package corpus

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/llmload/llmload/datasets/internal/table"
)

const (
	system    = "system"
	user      = "user"
	assistant = "assistant"

	maxParts = 2000
)

var errTooManyParts = fmt.Errorf("it has more than %d turns, or parts to a turn", maxParts)

// conversation is in the form that the strictest chat templates take: the user speaks first and last,
// and the roles alternate.
type conversation struct {
	system    string
	turns     []Turn
	reference string
}

// readConversation takes a closing assistant turn as the reference. In a log, which may break off
// after a question, the last assistant turn is the reference wherever it is.
func readConversation(items []table.Value, isLog bool, history string) (conversation, error) {
	if len(items) > maxParts {
		return conversation{}, errTooManyParts
	}
	var c conversation
	for _, item := range items {
		turn, err := readTurn(nested(item))
		if err != nil {
			return conversation{}, err
		}
		c.add(turn)
	}
	if len(c.turns) == 0 {
		return conversation{}, errors.New("its conversation has no turn by the user")
	}
	switch history {
	case AllHistory:
		return c, nil
	case NoHistory:
		c.turns = c.turns[:min(2, len(c.turns))]
	}
	if last := len(c.turns) - 1; isLog && last > 0 && c.turns[last].Role == user {
		c.turns = c.turns[:last]
	}
	if last := len(c.turns) - 1; c.turns[last].Role == assistant {
		c.reference, c.turns = c.turns[last].Text, c.turns[:last]
	}
	return c, nil
}

func (c *conversation) add(turn Turn) {
	switch last := len(c.turns) - 1; {
	case isEmpty(turn.Text), last < 0 && turn.Role == assistant:
	case turn.Role == system:
		c.system = paragraphs(c.system, turn.Text)
	case last >= 0 && c.turns[last].Role == turn.Role:
		c.turns[last].Text = paragraphs(c.turns[last].Text, turn.Text)
	default:
		c.turns = append(c.turns, turn)
	}
}

// prompt copies the turns, so that the reference behind them can be freed.
func (c conversation) prompt(systemColumn string) []Turn {
	turns := make([]Turn, 0, len(c.turns)+1)
	if text := cmp.Or(c.system, systemColumn); !isEmpty(text) {
		turns = append(turns, Turn{Role: system, Text: text})
	}
	return append(turns, c.turns...)
}

func paragraphs(first, second string) string {
	if first == "" {
		return second
	}
	return first + "\n\n" + second
}

func readTurn(item table.Value) (Turn, error) {
	speaker, hasSpeaker := item.First("from", "role")
	content, hasContent := item.First("value", "content", "text")
	if !hasSpeaker || !hasContent {
		return Turn{}, errors.New("a turn needs role and content, or from and value")
	}
	var turn Turn
	switch strings.ToLower(strings.TrimSpace(speaker.Text)) {
	case "human", user:
		turn.Role = user
	case "gpt", assistant, "chatgpt", "bing", "bard", "model", "bot":
		turn.Role = assistant
	case system, "developer":
		turn.Role = system
	default:
		return Turn{}, fmt.Errorf("a turn has the role %s, and only system, user and assistant are sent",
			table.Quote(speaker.Text))
	}
	if len(content.Items) > maxParts {
		return Turn{}, errTooManyParts
	}
	turn.Text = content.Text
	for _, part := range content.Items {
		text, ok := part.Field("text")
		if !ok || text.Kind != table.Scalar {
			return Turn{}, errors.New("a turn has a part that isn't text")
		}
		turn.Text = paragraphs(turn.Text, text.Text)
	}
	return turn, nil
}
