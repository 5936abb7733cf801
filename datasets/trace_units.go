package datasets

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/llmload/llmload/datasets/internal/table"
)

// chooseUnit goes by the first row, whose timestamp has been read as milliseconds.
func (t *traceReader) chooseUnit(record table.Value, layout traceLayout, at time.Time) {
	_, inSeconds := record.Field(layout.secondsIf)
	// As seconds these are the years 2001 to 2286, and as milliseconds a few weeks of 1970.
	isEpoch := at.UnixMilli() >= 1e9 && at.UnixMilli() < 1e10
	switch {
	case layout.secondsIf == "": // dates
		t.unit = time.Millisecond
	case t.unit != 0:
	case inSeconds || isEpoch:
		t.unit = time.Second
	default:
		t.unit, t.assumed = time.Millisecond, true
	}
}

// doubtUnit keeps a trace in seconds from being played a thousand times too fast.
func (t *traceReader) doubtUnit() (warnings []string, _ error) {
	const brisk, flood = 50, 500
	span := t.rows[len(t.rows)-1].At
	if !t.assumed || span == 0 {
		return nil, nil
	}
	rate := float64(len(t.rows)-1) / span.Seconds()
	doubt := fmt.Sprintf("as milliseconds, its timestamps make %.0f requests a second; "+
		"set load.time_unit to s if they are seconds, or else to ms", rate)
	switch {
	case rate > flood || rate > brisk && t.fractions:
		return nil, errors.New(doubt)
	case rate > brisk || t.fractions:
		return []string{doubt}, nil
	}
	return nil, nil
}

// sizeBlocks finds the largest block, up to Mooncake's, of which the prompts have room for all their hash_ids.
func (t *traceReader) sizeBlocks() (warnings []string) {
	size := blockTokens
	for _, row := range t.rows {
		for size > 1 && float64(len(row.Blocks)) > math.Ceil(float64(row.PromptTokens)/float64(size))+1 {
			size /= 2
		}
	}
	if size == blockTokens {
		return nil
	}
	for i := range t.rows {
		t.rows[i].BlockTokens = size
	}
	return []string{
		fmt.Sprintf("it has too many hash_ids for blocks of %d tokens, so each is taken for %d", blockTokens, size),
	}
}
