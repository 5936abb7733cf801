// Package corpus reads the prompts of a file, and keeps a sample of them that fits in memory.
package corpus

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/llmload/llmload/datasets/internal/table"
)

const (
	// defaultKeptBytes bounds the rows kept when no number of samples is asked for.
	defaultKeptBytes = 32 << 20
	// maxKeptBytes bounds them when one is.
	maxKeptBytes = 1 << 30

	// BytesPerToken is the usual rate for natural text, Chinese included.
	BytesPerToken = 4

	// NoHistory sends a conversation's first turn alone.
	NoHistory = "none"
	// AllHistory sends even its last reply.
	AllHistory = "all"
	// noColumn stands in place of a name, and keeps one from being guessed.
	noColumn = "-"

	maxShownRows = 10
	// hopelessRows is how many rows may fail, with none read, before the file is given up.
	hopelessRows = 100_000
)

// wrapperKeys hold the rows of a JSON file that is one object.
var wrapperKeys = []string{"data", "rows", "records", "items", "examples", "samples", "prompts", "questions"}

// Row is one prompt.
type Row struct {
	Turns    []Turn
	Expected string
	// Tools is a JSON list in the form of OpenAI's chat.
	Tools []byte
	// Images are files, which go with the user's first turn.
	Images [][]byte
	// Cap is the row's own, or 0.
	Cap int
	// ReferenceTokens estimates the length of the reference answer. It is 0 without one.
	ReferenceTokens int
}

// Turn is one message. Role is system, user or assistant.
type Turn struct{ Role, Text string }

// Tokens estimates the tokens in size bytes of text.
func Tokens(size int) int { return (size + BytesPerToken - 1) / BytesPerToken }

// Bytes is the size of the prompt's text.
func (r Row) Bytes() int {
	size := 0
	for _, turn := range r.Turns {
		size += len(turn.Text)
	}
	return size
}

// isUTF8 can fail only for a Parquet file, whose columns may hold any bytes.
func (r Row) isUTF8() bool {
	for _, turn := range r.Turns {
		if !utf8.ValidString(turn.Text) {
			return false
		}
	}
	return utf8.ValidString(r.Expected)
}

func (r Row) memory() int {
	const rowBytes, turnBytes = 128, 48
	size := rowBytes + turnBytes*len(r.Turns) + r.Bytes() + len(r.Expected) + len(r.Tools)
	for _, image := range r.Images {
		size += len(image)
	}
	return size
}

// Options says which rows to keep.
type Options struct {
	Format  string
	Columns Columns
	// History is empty, NoHistory or AllHistory. Instruction follows each prompt.
	History, Instruction string
	Keep                 func(Row) bool
	// Samples of 0 keeps as many as fit defaultKeptBytes.
	Samples int
	Shuffle bool
	Seed    uint64
}

// Load returns at least one row, or an error. Neither errors nor warnings name the file.
func Load(ctx context.Context, path string, options Options) (rows []Row, warnings []string, err error) {
	l := &loader{
		options: options,
		shaper:  shaper{columns: options.Columns, history: options.History, instruction: options.Instruction},
		sample:  newSample(options),
	}
	l.unseen = slices.DeleteFunc([]namedColumn{
		{"prompt", options.Columns.Prompt}, {"system", options.Columns.System},
		{"reference", options.Columns.Reference}, {"expected", options.Columns.Expected},
	}, func(column namedColumn) bool { return column.name == "" || column.name == noColumn })

	reading := table.Options{Format: options.Format, IsHeader: l.shaper.isHeader}
	if err := table.Read(ctx, path, reading, l.visit); err != nil {
		return nil, nil, err
	}
	if err := l.fault(); err != nil {
		return nil, nil, err
	}
	return l.sample.rows(), l.warnings(), nil
}

type namedColumn struct{ key, name string }

type loader struct {
	options Options
	shaper  shaper
	sample  *sample

	records, skipped, filtered int
	shown                      []string
	columnsFound               string
	anyPromptColumn            bool
	unseen                     []namedColumn
}

func (l *loader) visit(record table.Record) error {
	if wrapped, ok := l.unwrap(record.Value); ok {
		for i, item := range wrapped {
			if err := l.take(table.Record{Place: table.Place{Item: i + 1}, Value: item}); err != nil {
				return err
			}
		}
		return nil
	}
	return l.take(record)
}

func (l *loader) unwrap(record table.Value) ([]table.Value, bool) {
	if l.records > 0 {
		return nil, false
	}
	list, _ := record.First(wrapperKeys...)
	if list.Kind != table.List {
		return nil, false
	}
	prompt, err := (&shaper{columns: l.options.Columns}).findPrompt(record)
	return list.Items, err != nil || l.options.Columns.Prompt == "" && prompt.Name == list.Name
}

func (l *loader) take(record table.Record) error {
	l.records++
	row, err := Row{}, record.Err
	if err == nil {
		l.noteColumns(record.Value)
		wasVague := !l.shaper.clearlyNamed
		row, err = l.shaper.shape(record.Value)
		if wasVague && l.shaper.clearlyNamed {
			l.dropVagueRows(record.Place)
		}
		l.anyPromptColumn = l.anyPromptColumn || !errors.Is(err, errNoColumn)
	}
	switch {
	case err != nil:
		if l.skipped++; l.skipped <= maxShownRows {
			l.shown = append(l.shown, fmt.Sprintf("%s: %v", record.Place, err))
		}
	case !l.options.Keep(row):
		l.filtered++
	default:
		l.sample.offer(row)
	}
	if l.sample.complete() || l.records == hopelessRows && l.sample.offered+l.filtered == 0 {
		return table.ErrStop
	}
	return nil
}

// dropVagueRows takes back the rows so far, whose input or text wasn't the prompt after all.
func (l *loader) dropVagueRows(until table.Place) {
	if taken := l.sample.offered + l.filtered; taken > 0 {
		l.shown = append(l.shown, fmt.Sprintf("all before %s: they lack its prompt column", until))
		l.skipped, l.filtered, l.sample = l.skipped+taken, 0, newSample(l.options)
	}
}

func (l *loader) noteColumns(record table.Value) {
	if l.columnsFound == "" || l.columnsFound == "none" {
		l.columnsFound = record.Names()
	}
	l.unseen = slices.DeleteFunc(l.unseen, func(column namedColumn) bool {
		_, ok := record.Find(column.name)
		return ok
	})
}

func (l *loader) fault() error {
	switch {
	case l.records == 0:
		return errors.New("it has no rows")
	case l.columnsFound == "":
		return fmt.Errorf("no row can be read (%s): check the file, or set format", l.shown[0])
	case len(l.unseen) > 0:
		return fmt.Errorf("it has no column %q, which columns.%s names; columns found: %s",
			l.unseen[0].name, l.unseen[0].key, l.columnsFound)
	case !l.anyPromptColumn:
		return fmt.Errorf("no column is known to hold prompts; columns found: %s. "+
			"Name one with columns.prompt, or set format: text for a prompt on each line", l.columnsFound)
	case l.sample.offered == 0 && l.filtered > 0:
		return fmt.Errorf("the filter leaves none of its %d usable rows: widen it", l.filtered)
	case l.sample.offered == 0:
		return fmt.Errorf("no row is usable (%s); columns found: %s", l.shown[0], l.columnsFound)
	case l.sample.outOfMemory && l.options.Samples > 0:
		return fmt.Errorf("%d samples take more than the limit of %d GiB: ask for %d or fewer",
			l.options.Samples, maxKeptBytes>>30, len(l.sample.kept))
	default:
		return nil
	}
}

func (l *loader) warnings() []string {
	var warnings []string
	if l.skipped > 0 {
		warnings = append(warnings, fmt.Sprintf("skipped %d of %d rows", l.skipped, l.records))
	}
	for _, reason := range l.shown {
		warnings = append(warnings, "skipped "+reason)
	}
	warnings = append(warnings, l.shaper.unsent...)
	if l.sample.outOfMemory {
		warnings = append(warnings, fmt.Sprintf("kept the %d rows that fit in %d MiB: set samples to choose the number",
			len(l.sample.kept), defaultKeptBytes>>20))
	}
	return warnings
}
