package datasets

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/llmload/llmload/datasets/internal/table"
)

const station, rivers = "Où est la gare, s'il vous plaît?", "Name three rivers"

func save(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t testing.TB, config Config) *Dataset {
	t.Helper()
	dataset, err := Load(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	return dataset
}

// onePass renders each prompt as role:text|role:text.
func onePass(dataset *Dataset) []string {
	var prompts []string
	source := dataset.NewSource()
	for range dataset.Len() {
		var turns []string
		for _, message := range source.Next().Messages {
			turns = append(turns, message.Role+":"+message.Text)
		}
		prompts = append(prompts, strings.Join(turns, "|"))
	}
	return prompts
}

func inOrder(path string) Config { return Config{Path: path, Shuffle: new(false)} }

func gzipped(content string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write([]byte(content))
	_ = writer.Close()
	return packed.String()
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func TestEveryFormatReadsTheSameHoweverItWasSaved(t *testing.T) {
	files := map[string]string{
		"lines.jsonl":    "{\"prompt\": \"$A\"}\n{\"Prompt\": \"$B\", \"score\": NaN}\n",
		"strings.ndjson": "\"$A\"\n\"$B\"",
		"array.json":     "[\n  {\n    \"question\": \"$A\"\n  },\n  {\n    \"question\": \"$B\",\n  },\n]\n",
		"array.jsonl":    `["$A", "$B"]`,
		"joined.json":    "// exported\n{\n\"text\": \"$A\"\n}\n{\n\"text\": \"$B\"\n}\n",
		"wrapped.json":   `{"version": 1, "data": [{"prompt": "$A"}, {"prompt": "$B"}]}`,
		"list.json":      `{"prompts": ["$A", "$B"]}`,
		"turns.jsonl":    "[{\"role\": \"user\", \"content\": \"$A\"}]\n[{\"role\": \"user\", \"content\": \"$B\"}]\n",
		"batch.jsonl": "{\"body\": {\"messages\": [{\"role\": \"user\", \"content\": \"$A\"}]}}\n" +
			"{\"body\": {\"prompt\": \"$B\"}}\n",
		"plain.txt":       "$A\n \n  $B \n",
		"json.txt":        "{\"prompt\": \"$A\"}\n{\"prompt\": \"$B\"}\n",
		"unicode.txt":     "Export\n\nid\tprompt\n1\t$A\n2\t$B\n",
		"no-extension":    "id,prompt\n1,\"$A\"\n2,$B\n",
		"comma.CSV":       "id, prompt\n1, \"$A\" \n2, $B\n,\n",
		"semicolon.csv":   "sep=;\nPrompts\n;\nID;PROMPT;\n1;$A;\n;;\n2;$B;\n",
		"one-column.csv":  "My prompts\n\nprompt\n$A\n\"$B\"\n",
		"two-exports.csv": "id|prompt\n1|$A\nid|prompt\n2|$B\n",
		"fenced.csv":      "```csv\nprompt\n$A\n$B\n```\n",
		"tabs.tsv":        "prompt\tid\n$A\t1\n$B\n",
		"turns.tsv": "messages\tid\n\"[{\"\"role\"\": \"\"user\"\", \"\"content\"\": \"\"$A\"\"}]\"\t1\n" +
			"[{\"role\": \"user\", \"content\": \"$B\"}]\t2\n",
	}
	encoded := func(e encoding.Encoding) func(string) string {
		return func(text string) string {
			saved, _ := e.NewEncoder().String(text)
			return saved
		}
	}
	ways := map[string]func(string) string{
		"clean":    strings.Clone,
		"BOM":      encoded(unicode.UTF8BOM),
		"CRLF":     strings.NewReplacer("\n", "\r\n").Replace,
		"CR":       strings.NewReplacer("\n", "\r").Replace,
		"UTF-16LE": encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
		"UTF-16BE": encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
		"gzip":     gzipped,
	}
	for name, content := range files {
		for way, saved := range ways {
			t.Run(name+"/"+way, func(t *testing.T) {
				filled := strings.NewReplacer("$A", station, "$B", rivers).Replace(content)
				dataset := load(t, inOrder(save(t, name, saved(filled))))
				want := []string{"user:" + station, "user:" + rivers}
				if got := onePass(dataset); !slices.Equal(got, want) {
					t.Errorf("got %q, want %q", got, want)
				}
				if warnings := dataset.Warnings(); len(warnings) > 0 {
					t.Errorf("warnings: %q", warnings)
				}
			})
		}
	}
}

func TestAFileThatIsNotUTF8IsRefusedAtItsLine(t *testing.T) {
	// The bad byte is far past the part that tells the format, in a row that is unlikely to be sampled.
	const rows = 30_000
	for name, row := range map[string]string{
		"a.txt":   "%s\n",
		"a.csv":   "1,%s\n",
		"a.jsonl": `{"prompt": "%s"}` + "\n",
	} {
		content := fmt.Sprintf(row, "prompt") + strings.Repeat(fmt.Sprintf(row, rivers), rows)
		content += fmt.Sprintf(row, "caf\xe9")
		for _, saved := range []string{content, gzipped(content)} {
			_, err := Load(t.Context(), Config{Path: save(t, name, saved), Samples: 2})
			wantError(t, err, name, fmt.Sprintf("line %d ", rows+2), "save the file as UTF-8")
		}
	}
	trace := save(t, "trace.csv", "timestamp,input_length,output_length,note\n0,9,9,caf\xe9\n")
	_, _, err := LoadTraceIn(t.Context(), trace, 0)
	wantError(t, err, "trace.csv", "line 2 ", "save the file as UTF-8")
}

func TestParquetMayHoldOtherBytesOnlyBesideThePrompt(t *testing.T) {
	type row struct {
		Prompt []byte `parquet:"prompt"`
		Hash   []byte `parquet:"hash"`
	}
	path := filepath.Join(t.TempDir(), "a.parquet")
	rows := []row{{Prompt: []byte(rivers), Hash: []byte("\xff")}, {Prompt: []byte("caf\xe9")}}
	if err := parquet.WriteFile(path, rows); err != nil {
		t.Fatal(err)
	}
	dataset := load(t, inOrder(path))
	warnings := strings.Join(dataset.Warnings(), "\n")
	if dataset.Len() != 1 || !strings.Contains(warnings, "row 2: its text is not UTF-8") {
		t.Errorf("got %q, with the warnings %s", onePass(dataset), warnings)
	}
}

func TestParquetFromAnotherWriter(t *testing.T) {
	whole, err := os.ReadFile("testdata/sharegpt.parquet")
	if err != nil {
		t.Fatal(err)
	}
	nested := inOrder("testdata/nested.parquet")
	nested.Columns = Columns{Prompt: "task.body", Expected: "score"}
	for _, config := range []Config{
		inOrder("testdata/sharegpt.parquet"),
		inOrder(save(t, "a.parquet.gz", gzipped(string(whole)))),
		nested,
	} {
		dataset := load(t, config)
		if got, want := onePass(dataset), []string{"user:" + station, "user:" + rivers}; !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", config.Path, got, want)
		}
		if warnings := strings.Join(dataset.Warnings(), "\n"); !strings.Contains(warnings, "skipped row 2:") {
			t.Errorf("%s: warnings: %s", config.Path, warnings)
		}
	}
	if got := load(t, nested).NewSource().Next().Expected; got != "7" {
		t.Errorf("expected answer %q, want 7", got)
	}
	_, err = Load(t.Context(), inOrder(save(t, "cut.parquet", string(whole[:len(whole)/2]))))
	wantError(t, err, "cut.parquet", "isn't whole")
}

func TestShapes(t *testing.T) {
	forty := strings.Repeat("REF ", 10)
	for name, c := range map[string]struct {
		row      string
		columns  Columns
		prompt   string
		cap      int
		expected string
	}{
		"ShareGPT": {row: `{"conversations":[{"from":"gpt","value":"Hi"},{"from":"human","value":"a"},` +
			`{"from":"gpt","value":"b"},{"from":"human","value":"c"},{"from":"gpt","value":"$REF"}]}`,
			prompt: "user:a|assistant:b|user:c", cap: 10},
		"log that ends in a question": {
			row: `{"conversations":[{"from":"human","value":"a"},{"from":"gpt","value":"$REF"},` +
				`{"from":"human","value":"c"}]}`,
			prompt: "user:a",
			cap:    10,
		},
		"Infinity-Instruct": {
			row: `{"conversations":[{"role":"system","content":"s"},{"role":"user","content":"a"},` +
				`{"role":"user","content":"b"}]}`,
			prompt: "system:s|user:a\n\nb",
			cap:    64,
		},
		"OpenAI": {row: `{"messages":[{"role":"user","content":[{"type":"text","text":"a"}]},` +
			`{"role":"assistant","content":"b"},{"role":"user","content":"c"}]}`,
			prompt: "user:a|assistant:b|user:c", cap: 64},
		"OpenOrca": {
			row:    `{"System Prompt":"s","question":"a","response":"$REF"}`,
			prompt: "system:s|user:a",
			cap:    10,
		},
		"Alpaca": {
			row:    `{"instruction":"a","input":"b","output":"$REF","text":"a b $REF"}`,
			prompt: "user:a\n\nb",
			cap:    10,
		},
		"Alpaca with nothing": {row: `{"instruction":"a","input":"","output":"7"}`, prompt: "user:a", cap: 4},
		"CNN/DailyMail": {
			row:    `{"article":"a","highlights":"$REF$REF$REF$REF$REF$REF$REF"}`,
			prompt: "user:a",
			cap:    64,
		},
		"BillSum": {row: `{"text":"a","summary":"$REF","title":"t"}`, prompt: "user:a", cap: 10},
		"guessed answer": {
			row:      `{"problem":"a","answer":7,"response":"$REF"}`,
			prompt:   "user:a",
			cap:      64,
			expected: "7",
		},
		"named answer": {
			row:      `{"prompt":"a","output":"7"}`,
			columns:  Columns{Expected: "output"},
			prompt:   "user:a",
			cap:      64,
			expected: "7",
		},
		"dotted names": {row: `{"x":{"q":"a","sys":"s"},"gold":["$REF"],"x.y":"7"}`,
			columns: Columns{Prompt: "x.q", System: "X.SYS", Reference: "gold.0", Expected: "x.y"},
			prompt:  "system:s|user:a", cap: 10, expected: "7"},
	} {
		t.Run(name, func(t *testing.T) {
			path := save(t, "a.jsonl", strings.ReplaceAll(c.row, "$REF", forty))
			dataset := load(t, Config{Path: path, Columns: c.columns})
			got, prompt := onePass(dataset)[0], dataset.NewSource().Next()
			if got != c.prompt || prompt.MaxTokens != c.cap || prompt.Expected != c.expected ||
				dataset.HasExpected() != (c.expected != "") {
				t.Errorf("got %q, cap %d, expected %q; want %q, %d, %q",
					got, prompt.MaxTokens, prompt.Expected, c.prompt, c.cap, c.expected)
			}
		})
	}
}

func TestBadRowsCostOnlyThemselves(t *testing.T) {
	for name, c := range map[string]struct{ content, places string }{
		"a.jsonl": {
			"{\"prompt\":\"a\"}\n\n{\"prompt\":\"cut\nnonsense\n{\"prompt\":[\n" +
				"{\"prompt\":null}\n{\"text\":\"x\"}\n{\"prompt\":\"b\"}\n{\"pro",
			"line 3,line 4,line 5,line 6,line 7,line 9",
		},
		"a.json": {
			"[{\"prompt\":\"a\"},\n{\"prompt\":oops},\n" +
				"{\"messages\":[{\"role\":\"tool\",\"content\":\"x\"}]},{\"prompt\":\"b\"}",
			"line 2 (item 2),line 3 (item 3),line 3",
		},
		"b.jsonl": {"{\"input\":\"x\"}\n{\"instruction\":\"a\"}\n{\"instruction\":\"b\"}", "all before line 2"},
		"a.csv": {
			"id,prompt,note\n1,a,\"two\nlines\"\n2,\"open,\n3,too,many,cells\n4,,\n5,\"b\",\n",
			"line 4,line 5,line 6",
		},
	} {
		dataset := load(t, inOrder(save(t, name, c.content)))
		if got := onePass(dataset); !slices.Equal(got, []string{"user:a", "user:b"}) {
			t.Errorf("%s: got %q", name, got)
		}
		var places []string
		for _, warning := range dataset.Warnings()[1:] {
			_, rest, _ := strings.Cut(warning, name+": skipped ")
			places = append(places, strings.Split(rest, ":")[0])
		}
		if got := strings.Join(places, ","); got != c.places {
			t.Errorf("%s: skipped %s, want %s: %q", name, got, c.places, dataset.Warnings())
		}
	}
}

func TestWarningsAreBoundedAndPrintable(t *testing.T) {
	warnings := load(t, Config{Path: save(t, "a.jsonl", "\"a\"\n"+strings.Repeat("\x1b[2J\n", 500))}).Warnings()
	if len(warnings) != 11 || !strings.HasSuffix(warnings[0], "skipped 500 of 501 rows") ||
		strings.Contains(warnings[1], "\x1b") {
		t.Errorf("warnings: %q", warnings)
	}
}

func TestUnusableFilesAreExplained(t *testing.T) {
	huge := strings.Repeat("x", table.MaxRowBytes+1)
	for name, c := range map[string]struct {
		content string
		config  Config
		want    string
	}{
		"unknown.csv":   {content: "Report\nalpha;beta\none;two\n", want: `columns found: "alpha", "beta"`},
		"unknown.jsonl": {content: `{"alpha":1}`, want: `columns found: "alpha"`},
		"either.csv":    {content: "question,instruction\na,b\n", want: `either "question" or "instruction"`},
		"header.csv":    {content: "id,prompt\n", want: `no rows below its header, whose columns are "id", "prompt"`},
		"blank.csv":     {content: "id,prompt\n1,\n", want: "line 2: its prompt is empty"},
		"empty.txt":     {want: "no rows"},
		"page.json":     {content: "<html>\n", want: "line 1: it isn't valid JSON"},
		"typo.jsonl": {
			content: `{"prompt":"a","answer":"b"}`,
			config:  Config{Columns: Columns{Expected: "anser"}},
			want:    `no column "anser", which columns.expected names`,
		},
		"filtered.txt": {
			content: "a\n",
			config:  Config{Filter: Filter{MinPromptTokens: 9}},
			want:    "the filter leaves none",
		},
		"book.xlsx":    {content: "PK\x03\x04", want: "save the sheet as CSV"},
		"lfs.json":     {content: "version https://git-lfs.github.com/spec/v1\n", want: "git lfs pull"},
		"image.png":    {content: "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", want: "line 1 is not UTF-8"},
		"fake.parquet": {content: "a\n", want: "Parquet"},
		"cut.txt.gz":   {content: gzipped(strings.Repeat("a line\n", 100))[:25], want: "ends early"},
		"long.txt":     {content: "a\n" + huge, want: "line 2: the row is larger than the limit of 8 MiB"},
		"long.json":    {content: "[\n\"" + huge + `"]`, want: "line 2: the row is larger than the limit of 8 MiB"},
		"long.csv":     {content: "prompt\n\"" + huge, want: "line 2: the row is larger than the limit of 8 MiB"},
		"deep.jsonl": {
			content: `{"a":` + strings.Repeat("[", 100) + strings.Repeat("]", 100) + "}",
			want:    "more than 64 deep",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c.config.Path = save(t, name, c.content)
			_, err := Load(t.Context(), c.config)
			wantError(t, err, name, c.want)
		})
	}
}

func TestFilesThatAreNotRead(t *testing.T) {
	sparse := save(t, "sparse.txt", "a\n")
	if err := os.Truncate(sparse, table.MaxFileBytes+1); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		sparse:              "limit of 4 GiB",
		t.TempDir():         "folder",
		sparse + ".missing": "no such file",
	} {
		_, err := Load(t.Context(), Config{Path: path})
		wantError(t, err, path, want)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Load(ctx, Config{Path: save(t, "a.txt", "a\n")}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled load gave %v", err)
	}
}

func TestFormatOverridesTheName(t *testing.T) {
	config := inOrder(save(t, "a.csv", "id,prompt\n1,a\n"))
	config.Format = "text"
	if got := onePass(load(t, config)); !slices.Equal(got, []string{"user:id,prompt", "user:1,a"}) {
		t.Errorf("got %q", got)
	}
}

func numberedLines(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "%04d\n", i)
	}
	return text.String()
}

func TestSamplesAndOrderFollowTheSeed(t *testing.T) {
	path := save(t, "a.txt", numberedLines(1000))
	sample := func(seed uint64) *Dataset { return load(t, Config{Path: path, Samples: 50, Seed: seed}) }
	one, again, other := sample(1), sample(1), sample(2)
	rows := onePass(one)
	if len(rows) != 50 || !slices.Equal(rows, onePass(again)) || one.Digest() != again.Digest() {
		t.Errorf("one seed gave %q and %q", rows, onePass(again))
	}
	if slices.Equal(rows, onePass(other)) || one.Digest() == other.Digest() {
		t.Error("two seeds gave one sample")
	}
	if slices.IsSorted(rows) || slices.Min(rows) > "user:0200" || slices.Max(rows) < "user:0800" {
		t.Errorf("not shuffled, or not from the whole file: %q", rows)
	}
	if all := onePass(load(t, Config{Path: path})); len(slices.Compact(slices.Sorted(slices.Values(all)))) != 1000 {
		t.Error("a pass doesn't send each row once")
	}
	got := onePass(load(t, Config{Path: path, Samples: 2, Shuffle: new(false)}))
	if !slices.Equal(got, []string{"user:0000", "user:0001"}) {
		t.Errorf("without shuffling, got %q", got)
	}
}

func TestLengthFilters(t *testing.T) {
	row := func(prompt, output int) string {
		return fmt.Sprintf("%s,%s\n", strings.Repeat("word", prompt), strings.Repeat("word", output))
	}
	rows := row(1, 9) + row(2, 9) + row(3, 0) + row(3, 7) + row(3, 11) + row(4, 10) + row(5, 9)
	config := inOrder(save(t, "a.csv", "prompt,output\n"+rows))
	config.Filter = Filter{MinPromptTokens: 2, MaxPromptTokens: 4, MinOutputTokens: 8, MaxOutputTokens: 10}
	dataset := load(t, config)
	got := onePass(dataset)
	if !slices.Equal(got, []string{"user:wordword", "user:wordwordword", "user:wordwordwordword"}) {
		t.Errorf("got %q", got)
	}
	if prompt, output := dataset.MeanTokens(); prompt != 3+templateTokens || output != (9+64+10)/3.0 {
		t.Errorf("mean tokens %v and %v", prompt, output)
	}
}

func TestTheNonceStartsTheFirstMessageOnly(t *testing.T) {
	path := save(t, "a.jsonl", `{"system":"Be brief.","prompt":"a"}`)
	source := load(t, Config{Path: path, UniquePrefix: true}).NewSource()
	first, second := source.Next().Messages, source.Next().Messages
	if first[0].Text == second[0].Text || !strings.HasSuffix(second[0].Text, "]\nBe brief.") ||
		len(first[0].Text) != len(second[0].Text) || second[1].Text != "a" {
		t.Errorf("got %v, then %v", first, second)
	}
}

func TestEstimatesForAFileLearnFromTheServer(t *testing.T) {
	var text strings.Builder
	for i := range 100 {
		text.WriteString(strings.Repeat("x", 100+37*i) + "\n")
	}
	source := load(t, Config{Path: save(t, "a.txt", text.String())}).NewSource()
	estimated, counted := 0, 0
	for i := range 200 {
		prompt := source.Next()
		count := 40 + textBytes(prompt.Messages)*(7+i%5)/10 // prose, code and Chinese differ
		source.Report(prompt, count, "", true)
		if i >= 20 {
			estimated, counted = estimated+prompt.EstimatedTokens, counted+count
		}
	}
	if math.Abs(float64(estimated)/float64(counted)-1) > 0.05 {
		t.Errorf("estimated %d tokens, and the server counted %d", estimated, counted)
	}
}

func FuzzLoadFile(f *testing.F) {
	for _, seed := range []string{
		"id;prompt\r\n1;\"a\"\"b\"\r\n",
		`[{"conversations":[{"from":"human","value":"a"}]},`,
		"{\"prompt\":\"a\",\"b\":NaN}\n{\n",
		"\xff\xfea\x00",
		gzipped("a\n"),
		`{"data":["a"]}`,
		"messages\n[{\"role\":\"user\",\"content\":[{\"text\":\"a\"}]}]",
	} {
		for format := range uint8(4) {
			f.Add([]byte(seed), format)
		}
	}
	path := save(f, "rows", "")
	f.Fuzz(func(t *testing.T, content []byte, format uint8) {
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		dataset, err := Load(t.Context(), Config{Path: path, Format: []string{"", "json", "csv", "text"}[format%4]})
		if err != nil {
			return
		}
		source := dataset.NewSource()
		for range max(dataset.Len(), 1) {
			messages := source.Next().Messages
			last := messages[len(messages)-1]
			if last.Role != "user" || strings.TrimSpace(last.Text) == "" ||
				last.Text != strings.ToValidUTF8(last.Text, "") {
				t.Errorf("the prompt ends in %+v", last)
			}
		}
	})
}

func TestImagesInParquetAreSentWhole(t *testing.T) {
	type image struct {
		Bytes []byte `parquet:"bytes"`
		Path  string `parquet:"path"`
	}
	type product struct {
		Title       string   `parquet:"product_title"`
		Description string   `parquet:"product_description"`
		Categories  []string `parquet:"potential_product_categories,list"`
		Image       image    `parquet:"product_image"`
	}
	const jpeg = "\xff\xd8\xff\xe0\x00\x10JFIF\x80\x81"
	var file bytes.Buffer
	if err := parquet.Write(&file, []product{
		{"Mug", "Holds tea.", []string{"Home > Cups", "Toys"}, image{Bytes: []byte(jpeg)}},
		{"Hat", "", nil, image{Path: "/etc/hat.png"}},
	}); err != nil {
		t.Fatal(err)
	}
	dataset := load(t, inOrder(save(t, "products.parquet", file.String())))
	source := dataset.NewSource()
	mug, hat := source.Next().Messages[0], source.Next().Messages[0]
	if mug.Text != "Mug\n\nHolds tea.\n\n- Home > Cups\n- Toys" || len(mug.Images) != 1 ||
		string(mug.Images[0].Data) != jpeg || mug.Images[0].MediaType != "image/jpeg" {
		t.Errorf("got %q", mug)
	}
	warnings := strings.Join(dataset.Warnings(), "\n")
	if !dataset.HasImages() || len(hat.Images) > 0 ||
		!strings.Contains(warnings, `"product_image" is not sent`) {
		t.Errorf("an image given by its path: %q, with the warnings %q", hat, warnings)
	}
}
