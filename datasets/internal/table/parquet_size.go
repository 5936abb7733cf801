package table

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const (
	maxPageBytes = 256 << 20
	// valueBytes is what a number or the place of a text takes once it is decoded.
	valueBytes = 8
)

var errPageTooLarge = fmt.Errorf(
	"a page of it unpacks to more than the limit of %d MiB: write it again with smaller row groups",
	maxPageBytes>>20)

// checkSizes reads only headers. The library allocates whatever a page's header claims before it reads the page.
func checkSizes(file *parquet.File) error {
	var unpacked int64
	buffer := bufio.NewReader(nil)
	for _, group := range file.Metadata().RowGroups {
		for _, column := range group.Columns {
			chunk := &column.MetaData
			start := cmp.Or(chunk.DictionaryPageOffset, chunk.DataPageOffset)
			pages := io.NewSectionReader(file, start, chunk.TotalCompressedSize)
			size, err := unpackedSize(pages, buffer)
			if err != nil {
				return err
			}
			if unpacked += size; unpacked > MaxFileBytes {
				return errFileTooLarge
			}
		}
	}
	return nil
}

func unpackedSize(pages *io.SectionReader, buffer *bufio.Reader) (size int64, err error) {
	for at := int64(0); at < pages.Size(); {
		rest := io.NewSectionReader(pages, at, pages.Size()-at)
		buffer.Reset(rest)
		var page format.PageHeader
		if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(buffer)).Decode(&page); err != nil {
			return 0, damaged(err)
		}
		read, _ := rest.Seek(0, io.SeekCurrent)
		at += read - int64(buffer.Buffered()) + int64(page.CompressedPageSize)
		values := max(
			page.DataPageHeader.V.NumValues,
			page.DataPageHeaderV2.V.NumValues,
			page.DictionaryPageHeader.V.NumValues,
		)
		switch {
		case min(page.CompressedPageSize, page.UncompressedPageSize) < 0 || at > pages.Size():
			return 0, damaged(errors.New("a page does not fit in its column"))
		case max(page.CompressedPageSize, page.UncompressedPageSize) > maxPageBytes || values > maxPageBytes/valueBytes:
			return 0, errPageTooLarge
		}
		size += int64(page.UncompressedPageSize)
	}
	return size, nil
}
