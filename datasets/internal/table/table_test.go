package table

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
)

// awkwardRows are enough to fall across the edges of the scanner's buffer.
func awkwardRows(seed uint64) [][]string {
	pieces := []string{`"`, `""`, `\`, ",", ";", "\n", "\n{", "]", "}", " ", "é", "word", strings.Repeat("long ", 200)}
	random := rand.New(rand.NewPCG(seed, 0))
	rows := make([][]string, 400)
	for i := range rows {
		for range 2 {
			var cell strings.Builder
			for range random.IntN(12) {
				cell.WriteString(pieces[random.IntN(len(pieces))])
			}
			rows[i] = append(rows[i], pieces[random.IntN(5)]+cell.String()+pieces[random.IntN(5)])
		}
	}
	return rows
}

func TestWhatTheStandardLibraryWritesIsReadBack(t *testing.T) {
	for seed := range uint64(5) {
		rows := awkwardRows(seed)
		var table, lines bytes.Buffer
		var objects []map[string]string
		_ = csv.NewWriter(&table).WriteAll(append([][]string{{"a", "b"}}, rows...))
		for _, row := range rows {
			objects = append(objects, map[string]string{"a": row[0], "b": row[1]})
			_ = json.NewEncoder(&lines).Encode(objects[len(objects)-1])
		}
		array, _ := json.MarshalIndent(objects, "", "")
		for name, read := range map[string]func(Visitor) error{
			"CSV": func(v Visitor) error {
				return readDelimited(&table, header{separator: ',', names: []string{"a", "b"}, line: 1}, v)
			},
			"JSON lines": func(v Visitor) error { return readJSON(&lines, v) },
			"JSON":       func(v Visitor) error { return readJSON(bytes.NewReader(array), v) },
		} {
			var got [][]string
			err := read(func(record Record) error {
				a, _ := record.Value.Field("a")
				b, _ := record.Value.Field("b")
				got = append(got, []string{a.Text, b.Text})
				return record.Err
			})
			if err != nil || !slices.EqualFunc(got, rows, slices.Equal) {
				t.Errorf("%s, seed %d: read %d rows that differ from the %d written: %v", name, seed, len(got), len(rows), err)
			}
		}
	}
}

func TestStrayQuotesAreText(t *testing.T) {
	splitter := cellSplitter{separator: '\t'}
	_, _, _ = splitter.split([]byte("\"Hello\" in French?\ta 5\" nail\n"), true)
	if got := splitter.texts(); splitter.err != nil || !slices.Equal(got, []string{`"Hello" in French?`, `a 5" nail`}) {
		t.Errorf("got %q, %v", got, splitter.err)
	}
}

func TestUnpackingStopsAtTheLimit(t *testing.T) {
	text := &boundedReader{t.Context(), strings.NewReader(strings.Repeat("a line\n", 100_000)), 300_000}
	if err := readLines(text, func(Record) error { return nil }); !errors.Is(err, ErrFileTooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestALineEndSplitBetweenReads(t *testing.T) {
	got, _ := io.ReadAll(&lineEndReader{source: io.MultiReader(strings.NewReader("a\r"), strings.NewReader("\nb\r\r\n"))})
	if string(got) != "a\nb\n\n" {
		t.Errorf("got %q", got)
	}
}

func FuzzRows(f *testing.F) {
	for _, seed := range []string{"a;b\n1;\"x\"\"y\"\n\"open", "[{\"a\":[1,NaN,]},\n\"b\\\n", "// c\n{\n\"a\":1\n}\n{\"a\":\n{}"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		lines := 1 + bytes.Count(text, []byte("\n"))
		visit := func(record Record) error {
			if record.Place.Line < 1 || record.Place.Line > lines {
				t.Errorf("a record is at %s of %d", record.Place, lines)
			}
			return nil
		}
		_ = readJSON(bytes.NewReader(text), visit)
		_ = readDelimited(bytes.NewReader(text), findHeader(text, func(Value) bool { return true }), visit)
	})
}

func TestDamagedParquetIsAnErrorNotACrash(t *testing.T) {
	whole, err := os.ReadFile("../../testdata/sharegpt.parquet")
	if err != nil {
		t.Fatal(err)
	}
	refused := 0
	for i := range whole {
		damaged := slices.Clone(whole)
		damaged[i] ^= 0x15
		if readParquet(bytes.NewReader(damaged), int64(len(damaged)), func(Record) error { return nil }) != nil {
			refused++
		}
	}
	if refused < len(whole)/4 {
		t.Errorf("%d of %d damaged copies were refused", refused, len(whole))
	}
}

func TestParquetRowsAreBounded(t *testing.T) {
	var file bytes.Buffer
	if err := parquet.Write(&file, []struct{ Prompt string }{{"a"}, {strings.Repeat("a", MaxRowBytes)}}); err != nil {
		t.Fatal(err)
	}
	err := readParquet(bytes.NewReader(file.Bytes()), int64(file.Len()), func(Record) error { return nil })
	if !errors.Is(err, errRowTooLarge) || !strings.HasPrefix(err.Error(), "row 2") {
		t.Errorf("got %v", err)
	}
}
