package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

// The formats. JSON and JSON Lines are read alike, as are CSV and TSV: files are often named for the other.
const (
	formatJSON      = "json"
	formatJSONLines = "jsonl"
	formatCSV       = "csv"
	formatTSV       = "tsv"
	formatText      = "text"
	formatParquet   = "parquet"
)

// Formats lists every format.
func Formats() []string {
	return []string{formatJSON, formatJSONLines, formatCSV, formatTSV, formatText, formatParquet}
}

// FormatNamed returns the format that a name or a file extension stands for, or "".
func FormatNamed(name string) string {
	switch name = strings.ToLower(strings.TrimPrefix(name, ".")); name {
	case formatJSON, formatJSONLines, formatCSV, formatTSV, formatText, formatParquet:
		return name
	case "ndjson":
		return formatJSONLines
	case "txt":
		return formatText
	default:
		return ""
	}
}

// refuseForeign names the files that would otherwise be sent as lines of text.
func refuseForeign(input *bufio.Reader) error {
	for _, foreign := range []struct{ magic, advice string }{
		{"PK\x03\x04", "a zip archive or an Excel workbook: unpack it, or save the sheet as CSV"},
		{"\xd0\xcf\x11\xe0", "an old Excel workbook: save the sheet as CSV"},
		{"\x28\xb5\x2f\xfd", "packed with zstd: unpack it, or pack it with gzip"},
		{"\xfd7zXZ", "packed with xz: unpack it, or pack it with gzip"},
		{"BZh9", "packed with bzip2: unpack it, or pack it with gzip"},
		{"\x1f\x8b", "packed twice: unpack it once"},
		{"%PDF-", "a PDF: save the prompts as text, CSV or JSON"},
		{"{\\rtf", "rich text: save it as plain text"},
		{"version https://git-lfs", "a Git LFS pointer: fetch the real file with git lfs pull"},
	} {
		if startsWith(input, foreign.magic) {
			return fmt.Errorf("it is %s", foreign.advice)
		}
	}
	return nil
}

func chooseFormat(path string, head []byte, options Options) (string, error) {
	if options.Format != "" {
		return options.Format, nil
	}
	named := FormatNamed(filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz")))
	switch named {
	case formatParquet:
		return "", errors.New("it doesn't start as a Parquet file does: download it again, or set format")
	case formatJSON, formatJSONLines, formatCSV, formatTSV:
		return named, nil
	}
	// Exports of every format get saved as .txt, or with no extension.
	switch {
	case looksLikeJSON(head):
		return formatJSON, nil
	case findHeader(head, options.IsHeader).convincing():
		return formatCSV, nil
	default:
		return formatText, nil
	}
}

func looksLikeJSON(head []byte) bool {
	opening := string(bytes.Join(bytes.Fields(head[:min(len(head), 256)]), nil))
	for _, start := range []string{`{"`, `[{`, `["`, `[[{`} {
		if strings.HasPrefix(opening, start) {
			return true
		}
	}
	return false
}
