// Package picture makes PNG images that all differ, at the cost of a copy each.
//
// Servers cache an image's encoding by its pixels, so each request needs its own, and compressing
// one takes milliseconds. So all rows but the last are compressed once, and the last, which carries
// a serial number, is appended uncompressed. The standard encoder can't stop halfway like that.
package picture

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"hash/adler32"
	"hash/crc32"
	"math/rand/v2"
	"slices"
)

// MediaType is that of every image.
const MediaType = "image/png"

const (
	channels = 3
	tileSide = 16
)

// Template is an image but for its last row. It is safe for concurrent use.
type Template struct {
	head     []byte
	checksum uint32 // Adler-32 of the rows in head
	width    int
}

// New draws a mosaic. A row must fit one stored deflate block, which allows a width of 21,844.
func New(width, height int, random *rand.Rand) *Template {
	var packed bytes.Buffer
	packer, checksum := zlib.NewWriter(&packed), adler32.New()
	row := make([]byte, 1+channels*width) // the first byte is the filter: none
	for y := range height - 1 {
		if y%tileSide == 0 {
			paintTiles(row[1:], random)
		}
		_, _ = packer.Write(row) // neither writer can fail
		_, _ = checksum.Write(row)
	}
	_ = packer.Flush()

	header := binary.BigEndian.AppendUint32(nil, uint32(width))
	header = binary.BigEndian.AppendUint32(header, uint32(height))
	header = append(header, 8, 2, 0, 0, 0) // 8-bit RGB, not interlaced
	head := appendChunk([]byte("\x89PNG\r\n\x1a\n"), "IHDR", header)
	return &Template{head: appendChunk(head, "IDAT", packed.Bytes()), checksum: checksum.Sum32(), width: width}
}

func paintTiles(pixels []byte, random *rand.Rand) {
	for tile := range slices.Chunk(pixels, channels*tileSide) {
		colour := random.Uint32()
		for i := range tile {
			tile[i] = byte(colour >> (8 * (i % channels)))
		}
	}
}

// Stamp returns the image with serial in its last row.
func (t *Template) Stamp(serial uint64) []byte {
	row := make([]byte, 1+channels*t.width)
	for i := range row[1:] {
		row[1+i] = byte(serial >> (8 * (i % 8)))
	}
	block := append(make([]byte, 0, len(row)+9), 1) // final, stored
	block = binary.LittleEndian.AppendUint16(block, uint16(len(row)))
	block = binary.LittleEndian.AppendUint16(block, ^uint16(len(row)))
	block = binary.BigEndian.AppendUint32(append(block, row...), continueAdler(t.checksum, row))

	image := append(make([]byte, 0, len(t.head)+len(block)+24), t.head...)
	return appendChunk(appendChunk(image, "IDAT", block), "IEND", nil)
}

func continueAdler(checksum uint32, data []byte) uint32 {
	const modulus = 65521
	low, high := uint64(checksum&0xffff), uint64(checksum>>16)
	for _, b := range data {
		low += uint64(b)
		high += low
	}
	return uint32(high%modulus<<16 | low%modulus)
}

func appendChunk(image []byte, kind string, data []byte) []byte {
	image = binary.BigEndian.AppendUint32(image, uint32(len(data)))
	start := len(image)
	image = append(append(image, kind...), data...)
	return binary.BigEndian.AppendUint32(image, crc32.ChecksumIEEE(image[start:]))
}
