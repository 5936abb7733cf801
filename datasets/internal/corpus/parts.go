package corpus

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/llmload/llmload/datasets/internal/table"
)

var (
	choiceColumns = []string{"choices", "options"}
	imageColumns  = []string{"image", "images", "product_image"}
	toolColumns   = []string{"tools", "body.tools"}
	// requestKeys would change a request, and come only from the config. A batch file has them under body.
	requestKeys = []string{
		"temperature", "top_p", "top_k", "stop", "seed",
		"response_format", "tool_choice", "functions", "ignore_eos", "reasoning_effort",
		"image_url", "audio", "video", "history",
	}
)

func isFilled(value table.Value) bool { return !isEmpty(value.Text) || len(value.Items) > 0 }

// leave notes, once, that a part of the rows is not sent.
func (s *shaper) leave(note string) {
	if !slices.Contains(s.unsent, note) && len(s.unsent) < maxShownRows {
		s.unsent = append(s.unsent, note)
	}
}

func (s *shaper) leaveColumn(value table.Value) {
	if isFilled(value) {
		s.leave("column " + table.Quote(value.Name) + " is not sent")
	}
}

// nested reads a list or an object that a table's cell holds as JSON text.
func nested(value table.Value) table.Value {
	if text := strings.TrimSpace(value.Text); strings.HasPrefix(text, "[") || strings.HasPrefix(text, "{") {
		if parsed, err := table.ParseJSON([]byte(text)); err == nil {
			parsed.Name = value.Name
			return parsed
		}
	}
	return value
}

// addParts gives a row what stands beside its prompt.
// Context and choices join only a plain question that llmload picked itself.
func (s *shaper) addParts(row *Row, record, prompt table.Value) error {
	last := &row.Turns[len(row.Turns)-1]
	joins := s.columns.Prompt == "" && prompt.Kind == table.Scalar && !isNamed(prompt, turnColumns...)
	for _, name := range contextColumns {
		switch context, _ := record.Field(name); {
		case !isFilled(context) || context.Name == prompt.Name:
		case isNamed(context, s.columns.System, s.columns.Expected, s.columns.Reference):
		case !joins || context.Kind != table.Scalar:
			s.leaveColumn(context)
		case isNamed(prompt, "instruction", "product_title"):
			last.Text = paragraphs(last.Text, context.Text)
		default:
			last.Text = paragraphs(context.Text, last.Text)
		}
	}
	if column, choices, right := choicesOf(record, row.Expected); joins && len(choices) > 0 {
		last.Text += "\n"
		for i, choice := range choices {
			last.Text += fmt.Sprintf("\n(%c) %s", 'A'+i, choice)
		}
		if right >= 0 && right < len(choices) {
			row.Expected = string(rune('A' + right))
		}
	} else {
		s.leaveColumn(column)
	}
	if categories, _ := record.Field("potential_product_categories"); joins && isFilled(categories) { // Shopify
		last.Text += "\n"
		for _, category := range nested(categories).Items {
			last.Text += "\n- " + category.Text
		}
	}
	s.addImages(row, record)
	for _, key := range requestKeys {
		if value, _ := record.First(key, "body."+key); value.Name != prompt.Name {
			s.leaveColumn(value)
		}
	}
	if s.instruction != "" {
		last.Text = paragraphs(last.Text, s.instruction)
	}
	return cmp.Or(s.addCap(row, record), addTools(row, record))
}

// choicesOf gives the place of the right choice, or -1 if expected is neither an index from 0 nor one's text.
func choicesOf(record table.Value, expected string) (column table.Value, choices []string, right int) {
	if column, _ = record.Field("correct_answer"); isFilled(column) { // GPQA
		for i := 1; i <= 3; i++ {
			if wrong, _ := record.Field(fmt.Sprint("incorrect_answer_", i)); isFilled(wrong) {
				choices = append(choices, strings.TrimSpace(wrong.Text))
			}
		}
		if right = int(crc32.ChecksumIEEE([]byte(column.Text)) % uint32(len(choices)+1)); len(choices) > 0 {
			return column, slices.Insert(choices, right, strings.TrimSpace(column.Text)), right
		}
	}
	column, _ = record.First(choiceColumns...)
	list := nested(column)
	if texts, ok := list.Field("text"); ok { // ARC
		list = texts
	}
	for _, item := range list.Items {
		if item.Kind != table.Scalar || len(list.Items) > 'Z'-'A'+1 {
			return column, nil, -1
		}
		choices = append(choices, item.Text)
	}
	if index, err := strconv.Atoi(expected); err == nil && index < len(choices) {
		return column, choices, index
	}
	return column, choices, slices.Index(choices, expected)
}

// addImages takes only images that the file itself holds. A path or a URL is not followed.
func (s *shaper) addImages(row *Row, record table.Value) {
	column, _ := record.First(imageColumns...)
	images := column.Items
	if column.Kind != table.List {
		images = []table.Value{column}
	}
	for _, image := range images {
		held, _ := image.Field(table.ImageBytes)
		if file := []byte(held.Text); strings.HasPrefix(http.DetectContentType(file), "image/") {
			row.Images = append(row.Images, file)
		} else {
			s.leaveColumn(column)
		}
	}
}

// addTools wraps a bare function as a chat has it.
func addTools(row *Row, record table.Value) error {
	column, _ := record.First(toolColumns...)
	tools := nested(column)
	if !isFilled(tools) {
		return nil
	}
	notObject := func(tool table.Value) bool { return tool.Kind != table.Object }
	if tools.Kind != table.List || slices.ContainsFunc(tools.Items, notObject) {
		return errors.New("its tools are not a list of objects")
	}
	tools.Items = slices.Clone(tools.Items)
	for i, tool := range tools.Items {
		if _, typed := tool.Field("type"); !typed {
			tool.Name = "function"
			kind := table.Value{Kind: table.Scalar, Name: "type", Text: "function"}
			tools.Items[i] = table.Value{Kind: table.Object, Items: []table.Value{kind, tool}}
		}
	}
	row.Tools = tools.JSON()
	return nil
}
