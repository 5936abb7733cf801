package datasets

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/llmload/llmload/datasets/internal/words"
)

// BenchmarkLoadShareGPT reports the whole process's peak, so run it alone:
//
//	go test -run '^$' -bench LoadShareGPT -benchtime 1x ./datasets
func BenchmarkLoadShareGPT(b *testing.B) {
	const size = 650_000_000
	path := save(b, "sharegpt.json", "")
	writeShareGPT(b, path, size)
	b.SetBytes(size)
	rows := 0
	for b.Loop() {
		rows = load(b, Config{Path: path}).Len()
	}
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(float64(usage.Maxrss)/1024, "peak-MiB")
	b.ReportMetric(float64(rows), "rows-kept")
}

// writeShareGPT writes an indented array of conversations that average 7 KB, with escapes and Chinese.
func writeShareGPT(b *testing.B, path string, size int) {
	file, err := os.Create(path)
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	out, random := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 1))
	turn := func(from string, paragraphs int) string {
		var text strings.Builder
		for range 1 + random.IntN(paragraphs) {
			words.Fill(&text, random, random.IntN(500))
			text.WriteString(` \"quoted\" \u4f60\u597d 你好.\n\n`)
		}
		return fmt.Sprintf("      {\n        \"from\": %q,\n        \"value\": \"%s\"\n      }", from, text.String())
	}
	for written, opening := 0, "["; written < size; opening = "," {
		var turns []string
		for range 1 + random.IntN(6) {
			turns = append(turns, turn("human", 2), turn("gpt", 9))
		}
		n, _ := fmt.Fprintf(out, "%s\n  {\n    \"id\": \"%x\",\n    \"conversations\": [\n%s\n    ]\n  }",
			opening, random.Uint32(), strings.Join(turns, ",\n"))
		written += max(n, 1)
	}
	fmt.Fprintln(out, "\n]")
	if err := out.Flush(); err != nil {
		b.Fatal(err)
	}
}
