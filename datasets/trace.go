package datasets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/llmload/llmload/datasets/internal/corpus"
	"github.com/llmload/llmload/datasets/internal/table"
)

const (
	maxTraceRows   = 2_000_000
	maxTraceBlocks = 16_000_000
	maxTraceSpan   = 366 * 24 * time.Hour
)

// TraceRow is one request of a recorded trace.
type TraceRow struct {
	// At is the time since the first request.
	At                         time.Duration
	PromptTokens, OutputTokens int
	// Blocks identify the prompt's text, BlockTokens at a time, or 512 if that is zero. An Azure trace has none.
	Blocks      []uint64
	BlockTokens int
}

// traceLayout names the columns of one maker's traces. Each also has a timestamp.
type traceLayout struct {
	lengths   corpus.Lengths
	parseTime func(string) (time.Time, error)
	// secondsIf names a column that only the traces in seconds have.
	secondsIf string
}

var traceLayouts = []traceLayout{
	// Alibaba's Bailian has Mooncake's names, and chat_id.
	{lengths: corpus.MooncakeLengths, parseTime: parseMilliseconds, secondsIf: "chat_id"},
	{lengths: corpus.BurstGPTLengths, parseTime: parseMilliseconds, secondsIf: corpus.BurstGPTLengths.Prompt},
	{lengths: corpus.AzureLengths, parseTime: parseDate},
}

// LoadTraceIn reads a Mooncake, BurstGPT or Azure trace, and returns its rows in order of time. Any bad row is an
// error, since a replay with holes in it is another load.
// unit is that of numeric timestamps: a second, a millisecond or 0.
func LoadTraceIn(ctx context.Context, path string, unit time.Duration) (_ []TraceRow, warnings []string, _ error) {
	trace := traceReader{unit: unit}
	local, err := localPath(ctx, path)
	if err == nil {
		err = table.Read(ctx, local, table.Options{IsHeader: isTraceHeader}, trace.visit)
	}
	if err == nil && len(trace.rows) == 0 {
		err = errors.New("it has no rows")
	}
	if err == nil {
		trace.order()
		warnings, err = trace.doubtUnit()
	}
	if err != nil {
		return nil, nil, fmt.Errorf("reading the trace %s: %w", path, err)
	}
	return trace.rows, append(warnings, trace.sizeBlocks()...), nil
}

func (t *traceReader) order() {
	slices.SortStableFunc(t.rows, func(a, b TraceRow) int { return cmp.Compare(a.At, b.At) })
	first := t.rows[0].At
	for i := range t.rows {
		t.rows[i].At -= first
	}
}

func isTraceHeader(header table.Value) bool {
	_, ok := layoutOf(header)
	return ok
}

func layoutOf(record table.Value) (traceLayout, bool) {
	for _, layout := range traceLayouts {
		if _, ok := record.Field(layout.lengths.Prompt); ok {
			return layout, true
		}
	}
	return traceLayout{}, false
}

type traceReader struct {
	rows   []TraceRow
	origin time.Time
	blocks int
	unit   time.Duration
	// assumed says that milliseconds are only a guess, and fractions that some timestamps are not whole.
	assumed, fractions bool
}

func (t *traceReader) visit(record table.Record) error {
	err := record.Err
	if err == nil {
		err = t.add(record.Value)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", record.Place, err)
	}
	return nil
}

func (t *traceReader) add(record table.Value) error {
	layout, ok := layoutOf(record)
	if !ok {
		return fmt.Errorf("it needs the columns timestamp, input_length and output_length; "+
			"Timestamp, Request tokens and Response tokens; "+
			"or TIMESTAMP, ContextTokens and GeneratedTokens; columns found: %s", record.Names())
	}
	at, timeErr := t.offset(record, layout)
	prompt, promptErr := traceLength(record, layout.lengths.Prompt)
	output, outputErr := traceLength(record, layout.lengths.Output)
	blocks, blocksErr := traceBlocks(record)
	if err := cmp.Or(timeErr, promptErr, outputErr, blocksErr); err != nil {
		return err
	}
	if t.blocks += len(blocks); len(t.rows) == maxTraceRows || t.blocks > maxTraceBlocks {
		return fmt.Errorf("this is past the limit of %d rows or %d hash_ids: use a part of the trace",
			maxTraceRows, maxTraceBlocks)
	}
	t.rows = append(t.rows, TraceRow{At: at, PromptTokens: prompt, OutputTokens: output, Blocks: blocks})
	return nil
}

// offset is the time from the file's first row, which may not be its earliest.
func (t *traceReader) offset(record table.Value, layout traceLayout) (time.Duration, error) {
	cell, _ := record.Field("timestamp")
	at, err := layout.parseTime(strings.TrimSpace(cell.Text))
	if err != nil {
		return 0, fmt.Errorf("the timestamp %s %w", table.Quote(cell.Text), err)
	}
	if len(t.rows) == 0 {
		t.origin = at
		t.chooseUnit(record, layout, at)
	}
	t.fractions = t.fractions || at.Nanosecond()%1e6 != 0
	offset := at.Sub(t.origin)
	scale := max(1, t.unit.Milliseconds())
	if offset.Abs() <= maxTraceSpan/time.Duration(scale) {
		return offset * time.Duration(scale), nil
	}
	return 0, fmt.Errorf("the timestamp %s is more than a year from the first row's", table.Quote(cell.Text))
}

func parseMilliseconds(text string) (time.Time, error) {
	milliseconds, err := strconv.ParseFloat(text, 64)
	if err != nil || !(milliseconds >= 0 && milliseconds < 1e14) {
		return time.Time{}, errors.New("isn't a number of seconds or milliseconds")
	}
	whole, fraction := math.Modf(milliseconds)
	return time.UnixMilli(int64(whole)).Add(time.Duration(math.Round(fraction * 1e6))), nil
}

// parseDate takes only dates that start with the year, since 01/02 is ambiguous.
func parseDate(text string) (time.Time, error) {
	text = strings.Replace(strings.ReplaceAll(text, "/", "-"), "T", " ", 1)
	for _, zone := range []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " UTC"} {
		if at, err := time.Parse(time.DateTime+zone, text); err == nil {
			return at, nil
		}
	}
	return time.Time{}, errors.New("isn't a date and time like 2023-11-16 18:15:46.68")
}

// traceLength makes a recorded zero into one, the least that a server takes.
func traceLength(record table.Value, column string) (int, error) {
	cell, _ := record.Field(column)
	tokens, ok := corpus.ParseLength(cell.Text)
	if !ok {
		return 0, fmt.Errorf("%s is %s, not a whole number between 0 and %d in plain digits",
			column, table.Quote(cell.Text), maxTokens)
	}
	return max(tokens, 1), nil
}

func traceBlocks(record table.Value) ([]uint64, error) {
	list, _ := record.Field("hash_ids")
	if list.Text != "" {
		list, _ = table.ParseJSON([]byte(list.Text)) // a cell of a table; a fault leaves no list
		if list.Kind != table.List {
			return nil, errors.New("hash_ids isn't a list")
		}
	}
	blocks := slices.Grow([]uint64(nil), len(list.Items))
	for _, item := range list.Items {
		// Exporters that hash into signed numbers write negative ids.
		digits, negative := strings.CutPrefix(strings.TrimSuffix(item.Text, ".0"), "-")
		id, err := strconv.ParseUint(digits, 10, 64)
		if err != nil {
			return nil, fmt.Errorf("hash_ids holds %s, which isn't a whole number", table.Quote(item.Text))
		}
		if negative {
			id = -id
		}
		blocks = append(blocks, id)
	}
	return blocks, nil
}
