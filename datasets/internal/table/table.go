// Package table streams the records of a file, in whichever format it was saved.
package table

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/llmload/llmload/internal/text"
)

const (
	// MaxRowBytes bounds one record.
	MaxRowBytes = 8 << 20
	// MaxFileBytes bounds a file once it is unpacked.
	MaxFileBytes = 4 << 30

	headBytes = 256 << 10
)

var (
	errRowTooLarge = fmt.Errorf("the row is larger than the limit of %d MiB: "+
		"shorten it, or look for a quote or bracket that is never closed", MaxRowBytes>>20)
	// errFileTooLarge is the refusal of a file past MaxFileBytes.
	errFileTooLarge = fmt.Errorf("it unpacks to more than the limit of %d GiB: use a part of it", MaxFileBytes>>30)
	// ErrStop ends a Read early, and without an error, when a visitor returns it.
	ErrStop = errors.New("stop reading")
)

// Record is one row of a file, or the reason why that row can't be read.
type Record struct {
	Place Place
	Value Value
	Err   error
}

// Place is where a record starts. Item counts within a JSON array or a Parquet file, from 1.
type Place struct{ Line, Item int }

func (p Place) String() string {
	switch {
	case p.Item == 0:
		return fmt.Sprintf("line %d", p.Line)
	case p.Line == 0:
		return fmt.Sprintf("row %d", p.Item)
	default:
		return fmt.Sprintf("line %d (item %d)", p.Line, p.Item)
	}
}

// Options says how to read a file.
type Options struct {
	// Format is one of Formats, or empty to go by the file's name and content.
	Format string
	// IsHeader picks the header of a delimited file from the titles and notes that may be above it.
	// It is given a row as an object, each cell being both a name and its value.
	IsHeader func(Value) bool
}

// Visitor takes each record in turn. Its error ends the reading.
type Visitor func(Record) error

// Read visits each record of the file at path. Its errors leave it to the caller to name the file.
func Read(ctx context.Context, path string, options Options, visit Visitor) error {
	err := read(ctx, path, options, func(record Record) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return visit(record)
	})
	if errors.Is(err, ErrStop) {
		return nil
	}
	return err
}

func read(ctx context.Context, path string, options Options, visit Visitor) error {
	file, size, err := open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if size > MaxFileBytes {
		return errFileTooLarge
	}

	input := bufio.NewReader(&boundedReader{ctx, file, MaxFileBytes})
	packed := startsWith(input, "\x1f\x8b")
	if packed {
		unpacker, err := gzip.NewReader(input)
		if err != nil {
			return fmt.Errorf("unpacking it: %w", err)
		}
		input = bufio.NewReader(&boundedReader{ctx, unpacker, MaxFileBytes})
	}
	switch isParquet := startsWith(input, "PAR1\x15") || options.Format == formatParquet; {
	case isParquet && packed:
		return readParquetStream(input, visit)
	case isParquet:
		return readParquet(file, size, visit)
	default:
		return readText(input, path, options, visit)
	}
}

func readText(input *bufio.Reader, path string, options Options, visit Visitor) error {
	if err := refuseForeign(input); err != nil {
		return err
	}
	decoded := bufio.NewReaderSize(text.Decode(input), headBytes)
	head, err := decoded.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	format, err := chooseFormat(path, head, options)
	switch {
	case err != nil:
		return err
	case format == formatJSON || format == formatJSONLines:
		return readJSON(decoded, visit)
	case format == formatCSV || format == formatTSV:
		return readDelimited(decoded, findHeader(head, options.IsHeader), visit)
	default:
		return readLines(decoded, visit)
	}
}

func readLines(lines io.Reader, visit Visitor) error {
	return scan(lines, bufio.ScanLines, func(line int, row []byte) error {
		if row = bytes.TrimFunc(row, isBlank); len(row) == 0 {
			return nil
		}
		return visit(Record{Place: Place{Line: line}, Value: Value{Kind: Scalar, Text: string(row)}})
	})
}

// scan cuts text into rows and numbers their lines. A row must start where split's data does.
func scan(text io.Reader, split bufio.SplitFunc, visit func(line int, row []byte) error) error {
	line, nextLine := 1, 1
	source := &fullReader{Reader: text}
	scanner := bufio.NewScanner(source)
	scanner.Buffer(make([]byte, 64<<10), MaxRowBytes+1)
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		if len(data) == 0 {
			return 0, nil, nil
		}
		// Blank lines go in one step, or a file of nothing else would take minutes.
		advance, row, err := len(data)-len(bytes.TrimLeft(data, "\n")), data[:0], error(nil)
		if advance == 0 {
			advance, row, err = split(data, atEOF)
		}
		line = nextLine
		nextLine += bytes.Count(data[:advance], []byte("\n"))
		return advance, row, err
	})
	for scanner.Scan() && scanner.Err() == nil {
		if row := scanner.Bytes(); len(row) > 0 {
			if err := visit(line, row); err != nil {
				return err
			}
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d: %w", nextLine, errRowTooLarge)
	}
	return scanner.Err()
}

func startsWith(input *bufio.Reader, magic string) bool {
	head, _ := input.Peek(len(magic)) // an error comes again with the first read
	return string(head) == magic
}

// boundedReader fails once it is cancelled, or has given all that it may.
type boundedReader struct {
	ctx    context.Context
	source io.Reader
	left   int64
}

func (r *boundedReader) Read(into []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := r.source.Read(into)
	if r.left -= int64(n); r.left < 0 {
		return 0, errFileTooLarge
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the gzip data ends early: download or pack the file again")
	}
	return n, err
}

// fullReader fills each buffer, since a Scanner looks at an unfinished row anew after every read.
type fullReader struct{ io.Reader }

func (r *fullReader) Read(into []byte) (int, error) {
	n, err := io.ReadFull(r.Reader, into)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = io.EOF
	}
	return n, err
}
