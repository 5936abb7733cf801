package enginepage

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
)

// Limits on one page.
const (
	maxPageBytes   = 16 << 20
	maxKeptBytes   = 4 << 20
	maxLineBytes   = 32 << 10
	maxKeptSamples = 20_000
	maxHelpBytes   = 512
)

const startTimeName, sleepStateName = "process_start_time_seconds", "vllm:engine_sleep_state"

var readers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, maxLineBytes) }}

// sieve keeps the lines of a page that are worth parsing, which are few: most of a page is buckets.
// Comments never reach the parser, so no TYPE line can change how a sample is read.
type sieve struct {
	options Options
	text    bytes.Buffer
	samples int
	seen    [engineCount]bool
	gateway bool
	kinds   map[string]Kind
	helps   map[string]string
}

func sift(page io.Reader, options Options) (*sieve, error) {
	lines := readers.Get().(*bufio.Reader)
	limited := &io.LimitedReader{R: page, N: maxPageBytes + 1}
	lines.Reset(limited)
	defer func() {
		lines.Reset(nil)
		readers.Put(lines)
	}()
	if head, _ := lines.Peek(2); bytes.HasPrefix(bytes.TrimSpace(head), []byte("[")) {
		return nil, ErrDrained
	}
	s := &sieve{options: options, kinds: make(map[string]Kind), helps: make(map[string]string)}
	for continued := false; ; {
		line, err := lines.ReadSlice('\n')
		long := errors.Is(err, bufio.ErrBufferFull)
		switch {
		case err != nil && !long && !errors.Is(err, io.EOF):
			return nil, fmt.Errorf("reading the page: %w", err)
		case limited.N == 0:
			return nil, fmt.Errorf("the page is over %d MiB", maxPageBytes>>20)
		case !continued:
			if err := s.take(bytes.TrimSpace(line), long); err != nil {
				return nil, err
			}
		}
		if errors.Is(err, io.EOF) {
			return s, nil
		}
		continued = long
	}
}

func (s *sieve) take(line []byte, long bool) error {
	if comment, ok := bytes.CutPrefix(line, []byte("#")); ok {
		if name, typed := bytes.CutPrefix(comment, []byte(" TYPE ")); typed {
			s.noteGateway(name)
		}
		if s.options.Passthrough && len(s.kinds)+len(s.helps) < maxKeptSamples {
			s.takeComment(comment)
		}
		return nil
	}
	end := bytes.IndexAny(line, "{ \t")
	if end < 0 {
		return nil
	}
	needed, passed := s.wants(line[:end])
	needed = s.noteGateway(line[:end]) || needed
	switch {
	case needed && long:
		return fmt.Errorf("a line of %s is over %d KiB", line[:end], maxLineBytes>>10)
	case long || !needed && !passed || !hasNumber(line, end):
		return nil
	}
	s.text.Write(line)
	s.text.WriteByte('\n')
	s.samples++
	if s.samples > maxKeptSamples || s.text.Len() > maxKeptBytes {
		return fmt.Errorf("the series to keep are over the limit of %d, or %d MiB; turn passthrough off if it is on",
			maxKeptSamples, maxKeptBytes>>20)
	}
	return nil
}

// hasNumber is false for a value that would make the parser refuse the whole page, such as C's -nan.
func hasNumber(line []byte, nameEnd int) bool {
	if line[nameEnd] == '{' {
		nameEnd = bytes.LastIndexByte(line, '}') + 1
		if nameEnd == 0 {
			return true // so that the parser says what is wrong
		}
	}
	for value := range bytes.FieldsSeq(line[nameEnd:]) {
		_, err := strconv.ParseFloat(string(value), 64)
		return err == nil || value[0] == '{'
	}
	return true
}

// wants reports whether the stable names need a sample, and whether it is passed through.
func (s *sieve) wants(name []byte) (needed, passed bool) {
	engine, rest, found := cutEngine(name)
	if !found {
		return string(name) == startTimeName, false
	}
	// Any program may have the other names that come with no prefix.
	s.seen[engine] = s.seen[engine] || len(rest) < len(name) || string(name) == "num_requests_waiting"
	needed = aliased[engine][string(rest)] && (s.options.Buckets || !bytes.HasSuffix(rest, []byte("_bucket")))
	needed = needed || string(name) == sleepStateName
	// In OpenMetrics, a _created gauge would collide with the counter that it belongs to.
	return needed, s.options.Passthrough && !bytes.HasSuffix(rest, []byte("_created"))
}

func (s *sieve) takeComment(comment []byte) {
	keyword, comment, _ := bytes.Cut(bytes.TrimSpace(comment), []byte(" "))
	name, text, _ := bytes.Cut(comment, []byte(" "))
	if _, _, found := cutEngine(name); !found || len(name) > maxNameBytes {
		return
	}
	switch string(keyword) {
	case "TYPE":
		s.kinds[string(name)] = kindsByName[string(bytes.TrimSpace(text))]
	case "HELP":
		help := helpEscapes.Replace(string(text[:min(len(text), maxHelpBytes)]))
		s.helps[string(name)] = strings.ToValidUTF8(help, "")
	}
}

var helpEscapes = strings.NewReplacer(`\\`, `\`, `\n`, " ", "\r", " ")
