package datasets

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/llmload/llmload/datasets/internal/table"
)

func TestTraces(t *testing.T) {
	const mooncake, azure = "[{0s 600 1 [0 1] 0} {1.5s 10 5 [0] 0}]", "[{0s 374 44 [] 0} {4.314579s 396 109 [] 0}]"
	for name, c := range map[string]struct{ content, want string }{
		"mooncake.jsonl": {`{"timestamp": 2500, "input_length": 10, "output_length": 5, "hash_ids": [0]}
{"timestamp": 1000.0, "input_length": 600, "output_length": 0, "hash_ids": [0, 1]}`, mooncake},
		"mooncake.csv.gz": {
			gzipped("timestamp,input_length,output_length,hash_ids\n0,600,1,\"[0, 1]\"\n1500,1.0E+01,5.0,[0]\n"),
			mooncake,
		},
		"2023.csv": {
			"TIMESTAMP,ContextTokens,GeneratedTokens\n2023-11-16 18:15:46.6805900,374,44\n" +
				"2023-11-16 18:15:50.9951690,396,109\n",
			azure,
		},
		"2024.csv": {
			"\ufeffTrace\r\ntimestamp;context tokens;generated tokens\r\n" +
				"2024-05-10 00:00:00+00:00;374;44\r\n2024-05-10T02:00:04.314579+02:00;396;109\r\n",
			azure,
		},
	} {
		rows, _, err := LoadTraceIn(t.Context(), save(t, name, c.content), 0)
		if got := fmt.Sprint(rows); err != nil || got != c.want {
			t.Errorf("%s: got %s, %v; want %s", name, got, err, c.want)
		}
	}
}

func TestBadTracesAreExplained(t *testing.T) {
	const azure = "TIMESTAMP,ContextTokens,GeneratedTokens\n2023-11-16 18:15:46,1,1\n"
	for want, content := range map[string]string{
		`line 2: it needs the columns`:                "when,size\n1,2\n",
		`line 3: the timestamp "11/12/2023 18:15:46"`: azure + "11/12/2023 18:15:46,1,1\n",
		"more than a year":                            azure + "2025-11-16 18:15:46,1,1\n",
		`ContextTokens is "1.200"`:                    azure + "2023-11-16 18:15:46,1.200,1\n",
		`GeneratedTokens is "2000001"`:                azure + "2023-11-16 18:15:46,1,2000001\n",
		`the timestamp "NaN"`:                         "timestamp,input_length,output_length\nNaN,1,1\n",
		`hash_ids holds "a"`:                          "timestamp,input_length,output_length,hash_ids\n0,1,1,[\"a\"]\n",
		"no rows":                                     "",
	} {
		_, _, err := LoadTraceIn(t.Context(), save(t, "trace.csv", content), 0)
		wantError(t, err, "trace.csv", want)
	}
}

func TestTracesAreBounded(t *testing.T) {
	row, err := table.ParseJSON([]byte(`{"timestamp": 0, "input_length": 1, "output_length": 1, "hash_ids": [1]}`))
	if err != nil {
		t.Fatal(err)
	}
	for _, full := range []traceReader{
		{blocks: maxTraceBlocks},
		{rows: make([]TraceRow, maxTraceRows), origin: time.UnixMilli(0)},
	} {
		wantError(t, full.add(row), "past the limit")
	}
}

func FuzzLoadTrace(f *testing.F) {
	f.Add([]byte(`{"timestamp": 1.5, "input_length": 10, "output_length": 5, "hash_ids": [0, -1]}`))
	f.Add([]byte("TIMESTAMP,ContextTokens,GeneratedTokens\n2023-11-16 18:15:46.6,3,4\n2023-11-15 18:15:46Z,0,0"))
	path := save(f, "trace", "")
	f.Fuzz(func(t *testing.T, content []byte) {
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		rows, _, err := LoadTraceIn(t.Context(), path, 0)
		invalid := func(row TraceRow) bool { return row.At < 0 || row.PromptTokens < 1 || row.OutputTokens < 1 }
		if err == nil && (rows[0].At != 0 || slices.ContainsFunc(rows, invalid)) {
			t.Errorf("got %v", rows)
		}
	})
}
