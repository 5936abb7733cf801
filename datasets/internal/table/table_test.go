package table

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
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
				t.Errorf("%s, seed %d: read %d rows that differ from the %d written: %v",
					name, seed, len(got), len(rows), err)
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
	if err := readLines(text, func(Record) error { return nil }); !errors.Is(err, errFileTooLarge) {
		t.Errorf("got %v", err)
	}
}

func FuzzRows(f *testing.F) {
	for _, seed := range []string{
		"a;b\n1;\"x\"\"y\"\n\"open",
		"[{\"a\":[1,NaN,]},\n\"b\\\n",
		"// c\n{\n\"a\":1\n}\n{\"a\":\n{}",
	} {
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

// claiming returns a file of one page, whose header has been changed.
func claiming(t *testing.T, change func(*format.PageHeader)) []byte {
	t.Helper()
	const magic = len("PAR1")
	var whole bytes.Buffer
	rows := []struct{ Prompt string }{{strings.Repeat("a", 1000)}}
	if err := parquet.Write(&whole, rows, parquet.Compression(&parquet.Snappy)); err != nil {
		t.Fatal(err)
	}
	var page format.PageHeader
	protocol := new(thrift.CompactProtocol)
	reader := protocol.NewReaderFromBytes(whole.Bytes()[magic:])
	if err := thrift.NewDecoder(reader).Decode(&page); err != nil {
		t.Fatal(err)
	}
	before := reader.BytesRead()
	change(&page)
	header, err := thrift.Marshal(protocol, &page)
	// The page keeps its end, so that the footer stays true.
	page.CompressedPageSize -= int32(len(header) - before)
	if header, _ = thrift.Marshal(protocol, &page); err != nil {
		t.Fatal(err)
	}
	copy(whole.Bytes()[magic:], header)
	return whole.Bytes()
}

func TestAParquetPagesClaimsAreCheckedFirst(t *testing.T) {
	for want, changes := range map[string][]func(*format.PageHeader){
		"limit of 256 MiB": {
			func(page *format.PageHeader) { page.UncompressedPageSize = maxPageBytes + 1 },
			func(page *format.PageHeader) { page.DataPageHeaderV2.V.NumValues = 1 << 30 },
		},
		"does not fit": {func(page *format.PageHeader) { page.CompressedPageSize = 1 << 30 }},
	} {
		for _, change := range changes {
			file := claiming(t, change)
			err := readParquet(bytes.NewReader(file), int64(len(file)), func(Record) error { return nil })
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
}
