package table

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
)

// readParquetStream goes through a temporary file, since Parquet is read from its end.
func readParquetStream(input io.Reader, visit Visitor) error {
	file, err := os.CreateTemp("", "llmload-*.parquet")
	if err != nil {
		return fmt.Errorf("unpacking it: %w", err)
	}
	defer os.Remove(file.Name())
	defer file.Close()
	size, err := io.Copy(file, input)
	if err != nil {
		return err
	}
	return readParquet(file, size, visit)
}

func readParquet(input io.ReaderAt, size int64, visit Visitor) (err error) {
	// The library panics on some damaged files, and a reload must not end the daemon.
	defer func() {
		if cause := recover(); cause != nil {
			err = damaged(fmt.Errorf("%v", cause))
		}
	}()
	file, err := parquet.OpenFile(input, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return damaged(err)
	}
	if err := checkSizes(file); err != nil {
		return err
	}
	reader := parquetReader{schema: file.Schema(), visit: visit}
	for _, group := range file.RowGroups() {
		if err := reader.readGroup(group); err != nil {
			return err
		}
	}
	return nil
}

func damaged(err error) error {
	return fmt.Errorf("it isn't whole, valid Parquet (%s): download or write it again",
		strconv.QuoteToGraphic(err.Error()))
}

type parquetReader struct {
	schema *parquet.Schema
	visit  Visitor
	rows   int
	// bytes counts what dictionaries and runs unpack to, which the file's own sizes leave out.
	bytes int64
}

func (r *parquetReader) readGroup(group parquet.RowGroup) error {
	rows := group.Rows()
	defer rows.Close()
	batch := make([]parquet.Row, 16)
	for {
		n, err := rows.ReadRows(batch)
		for _, row := range batch[:n] {
			if err := r.readRow(row); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) || err == nil && n == 0 {
			return nil
		}
		if err != nil {
			return damaged(err)
		}
	}
}

func (r *parquetReader) readRow(row parquet.Row) error {
	r.rows++
	record, size := Record{Place: Place{Item: r.rows}}, len(row)
	for _, value := range row {
		if value.Kind() == parquet.ByteArray {
			size += len(value.ByteArray())
		}
	}
	fields := map[string]any{}
	switch r.bytes += int64(size); {
	case size > MaxRowBytes:
		return fmt.Errorf("%s: %w", record.Place, errRowTooLarge)
	case r.bytes > MaxFileBytes:
		return errFileTooLarge
	case len(row) > maxValues:
		record.Err = errTooManyValues
	default:
		record.Err = r.schema.Reconstruct(&fields, row)
	}
	record.Value = Value{Kind: Object}
	for _, field := range r.schema.Fields() {
		record.Value.Items = append(record.Value.Items, fromGo(field.Name(), fields[field.Name()]))
	}
	return r.visit(record)
}

// ImageBytes is the part of a Parquet column in which the hub's datasets keep an image's file.
const ImageBytes = "bytes"

// fromGo converts what the library makes of a column.
func fromGo(name string, data any) Value {
	_, isText := data.(string)
	_, isBytes := data.([]byte)
	value := Value{Kind: Scalar, Name: name, Literal: !isText && !isBytes}
	switch data := data.(type) {
	case nil:
		value.Kind = Null
	case string:
		value.Text = data
	case []byte:
		value.Text = string(data)
	case time.Time:
		value.Text = data.Format(time.RFC3339Nano)
	case float64:
		value.Text = strconv.FormatFloat(data, 'f', -1, 64)
	case []any:
		value.Kind = List
		for _, item := range data {
			value.Items = append(value.Items, fromGo("", item))
		}
	case map[string]any:
		value.Kind = Object
		for _, key := range slices.Sorted(maps.Keys(data)) {
			value.Items = append(value.Items, fromGo(key, data[key]))
		}
	default:
		value.Text = fmt.Sprint(data)
	}
	return value
}
