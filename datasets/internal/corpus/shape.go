package corpus

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/llmload/llmload/datasets/internal/table"
)

// The names that columns go by. A new shape is usually one more name.
var (
	turnColumns     = []string{"conversations", "conversation", "messages", "body.messages"}
	promptColumns   = []string{"prompt", "body.prompt", "text_input"}
	questionColumns = []string{
		"question", "instruction", "problem", "query", "user_prompt", "article", "prompts", "questions", "turns",
	}
	// vagueColumns hold the prompt only in a file that has no better name.
	vagueColumns     = []string{"text", "input", "inputs", "document", "product_title"}
	contextColumns   = []string{"input", "context", "passage", "product_description"}
	systemColumns    = []string{"system", "system_prompt", "system_message"}
	referenceColumns = []string{"response", "output", "completion", "reference", "highlights", "summary"}
	expectedColumns  = []string{"expected", "expected_answer", "answer", "ground_truth", "answer_key"}
)

var (
	errNoColumn    = errors.New("it has no prompt column")
	errEmptyPrompt = errors.New("its prompt is empty")
)

// Columns are the names that the user gave. An empty one is guessed.
type Columns struct{ Prompt, System, Reference, Expected string }

// shaper turns records into rows.
type shaper struct {
	columns Columns
	// clearlyNamed is set by the first prompt column that isn't vague.
	clearlyNamed         bool
	history, instruction string
	// unsent says which parts of the rows go unused.
	unsent []string
}

func (s *shaper) isHeader(header table.Value) bool {
	fresh := shaper{columns: s.columns}
	_, err := fresh.findPrompt(header)
	return !errors.Is(err, errNoColumn)
}

func (s *shaper) findPrompt(record table.Value) (table.Value, error) {
	if s.columns.Prompt != "" {
		if prompt, ok := record.Find(s.columns.Prompt); ok {
			return prompt, nil
		}
		return table.Value{}, errNoColumn
	}
	if record.Kind != table.Object {
		return record, nil
	}
	prompt, ok := record.First(turnColumns...)
	if !ok || prompt.Kind == table.Null {
		prompt, ok = record.First(promptColumns...)
	}
	var err error
	if !ok {
		prompt, err = onlyOneOf(record, questionColumns)
	}
	if errors.Is(err, errNoColumn) && !s.clearlyNamed {
		return onlyOneOf(record, vagueColumns)
	}
	s.clearlyNamed = true
	return prompt, err
}

func onlyOneOf(record table.Value, names []string) (table.Value, error) {
	found, err := table.Value{}, errNoColumn
	for _, name := range names {
		value, ok := record.Field(name)
		if ok && err == nil {
			return table.Value{}, fmt.Errorf("either %s or %s could be the prompt: choose with columns.prompt",
				table.Quote(found.Name), table.Quote(value.Name))
		}
		if ok {
			found, err = value, nil
		}
	}
	return found, err
}

func (s *shaper) shape(record table.Value) (Row, error) {
	prompt, err := s.findPrompt(record)
	if err != nil {
		return Row{}, err
	}
	system, systemErr := textOf(record, s.columns.System, systemColumns)
	expected, expectedErr := textOf(record, s.columns.Expected, expectedColumns)
	reference, referenceErr := textOf(record, s.columns.Reference, referenceColumns)
	if err := cmp.Or(systemErr, expectedErr, referenceErr); err != nil {
		return Row{}, err
	}
	talk, err := s.conversationOf(prompt)
	if err != nil {
		return Row{}, err
	}
	row := Row{Turns: talk.prompt(system), Expected: strings.TrimSpace(expected)}
	if err := s.addParts(&row, record, prompt); err != nil {
		return Row{}, err
	}
	if !row.isUTF8() {
		return Row{}, errors.New("its text is not UTF-8: save the file as UTF-8")
	}
	switch {
	case s.columns.Reference != "":
		row.ReferenceTokens = Tokens(len(reference))
	case s.columns.Expected == "" && row.Expected == "": // a reply that is checked needs room to reason
		row.ReferenceTokens = Tokens(len(cmp.Or(talk.reference, reference)))
	}
	return row, nil
}

func (s *shaper) conversationOf(prompt table.Value) (conversation, error) {
	// A table's cell holds a conversation as JSON text.
	if prompt.Kind == table.Scalar && strings.HasPrefix(prompt.Text, "[") && isNamed(prompt, turnColumns...) {
		parsed, err := table.ParseJSON([]byte(prompt.Text))
		if err != nil {
			return conversation{}, fmt.Errorf("column %s: %w", table.Quote(prompt.Name), err)
		}
		prompt.Kind, prompt.Items = parsed.Kind, parsed.Items
	}
	switch {
	case prompt.Kind == table.List:
		return s.readList(prompt)
	case prompt.Kind == table.Object:
		return conversation{}, fmt.Errorf("its prompt is an object of %s: name one with a dot in columns.prompt",
			prompt.Names())
	case isEmpty(prompt.Text):
		return conversation{}, errEmptyPrompt
	}
	return conversation{turns: []Turn{{Role: user, Text: prompt.Text}}}, nil
}

// readList takes plain texts for the user's turns, as in MT-bench, unless the column is of conversations.
func (s *shaper) readList(list table.Value) (conversation, error) {
	if len(list.Items) == 0 || list.Items[0].Kind != table.Scalar || isNamed(list, turnColumns...) {
		return readConversation(list.Items, isNamed(list, "conversations", "conversation"), s.history)
	}
	if isEmpty(list.Items[0].Text) {
		return conversation{}, errEmptyPrompt
	}
	if !slices.ContainsFunc(list.Items, func(item table.Value) bool { return !item.Literal }) {
		return conversation{}, errors.New("its prompt is a list of numbers, and llmload sends text, not token ids")
	}
	if len(list.Items) > 1 {
		s.leave("only the first text in column " + table.Quote(list.Name) + " is sent")
	}
	return conversation{turns: []Turn{{Role: user, Text: list.Items[0].Text}}}, nil
}

// textOf reads the named column, or else the first of guesses. Only a named column must be text.
func textOf(record table.Value, named string, guesses []string) (string, error) {
	if named == "" {
		value, _ := record.First(guesses...)
		return value.Text, nil
	}
	value, _ := record.Find(named)
	if value.Kind == table.List || value.Kind == table.Object {
		return "", fmt.Errorf("column %q isn't text: name a part of it with a dot, as in %q", named, named+".0")
	}
	return value.Text, nil
}

func isNamed(value table.Value, names ...string) bool {
	_, ok := table.Value{Kind: table.Object, Items: []table.Value{{Name: value.Name}}}.First(names...)
	return ok
}

func isEmpty(text string) bool { return strings.TrimSpace(text) == "" }
