package transport

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"
)

const (
	chunkedHead = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"
	token       = "data: a piece of the reply's text\n\n"
	done        = "data: [DONE]\n\n"
)

// keeper is a Sink that is done at the end mark.
type keeper struct{ got string }

func (k *keeper) Feed(chunk []byte, _ time.Duration) bool {
	before, _, ended := strings.Cut(k.got+string(chunk), done)
	if k.got = before; ended {
		k.got += done
	}
	return ended
}

func chunked(pieces ...string) (framed string) {
	for _, piece := range pieces {
		framed += fmt.Sprintf("%x\r\n%s\r\n", len(piece), piece)
	}
	return framed
}

// scriptedReads gives net/http its reads one by one, through a shortcut if it has one.
type scriptedReads struct {
	reads    []string
	shortcut *shortcut
	diverted int
}

func (s *scriptedReads) Read(into []byte) (int, error) {
	for len(s.reads) > 0 {
		n := copy(into, s.reads[0])
		if s.reads[0] = s.reads[0][n:]; s.reads[0] == "" {
			s.reads = s.reads[1:]
		}
		if n > 0 && (s.shortcut == nil || !s.shortcut.diverts(into[:n])) {
			return n, nil
		}
		s.diverted++
	}
	return 0, io.EOF
}

func judgeReads(reads []string, direct *shortcut) (reply string, diverted int) {
	source := &scriptedReads{reads: append([]string(nil), reads...), shortcut: direct}
	if direct != nil {
		direct.requested.Store(true)
	}
	response, err := http.ReadResponse(bufio.NewReader(source), nil)
	if err != nil {
		return reply, 0
	}
	kept := new(keeper)
	s := &body{sink: kept}
	if direct != nil {
		direct.to.Store(s)
	}
	_ = s.drain(response.Body)
	return kept.got, source.diverted
}

func TestTheShortcutReadsWhatNetHTTPWould(t *testing.T) {
	// The comment looks like a chunk, for a read that starts inside one.
	pieces := []string{token, ":\r\n3\r\n: a\r\n\r\n", token[:20], token[20:] + token, done}
	whole := chunkedHead + chunked(pieces...) + "0\r\n\r\n"
	want, _ := judgeReads([]string{whole}, nil)
	if want != strings.Join(pieces, "") {
		t.Fatalf("%+v", want)
	}
	diverted := 0
	for first := 1; first < len(whole); first++ {
		for second := first + 1; second < len(whole); second++ {
			got, n := judgeReads([]string{whole[:first], whole[first:second], whole[second:]}, new(shortcut))
			if diverted += n; got != want {
				t.Fatalf("split at %d and %d: got %+v", first, second, got)
			}
		}
	}
	if diverted == 0 {
		t.Error("no read took the shortcut")
	}
}

func FuzzShortcut(f *testing.F) {
	f.Add(chunked(token), chunked(token, token), chunked(token, done)+"0\r\n\r\n")
	f.Add("", chunked(token), "+5\r\nhello\r\n")
	f.Add("8\r\n", "3\r\nabc\r\n", "\r\n")
	f.Add(chunked(token), "1;x\r\n\n\r\n", "0\r\n\r\n"+chunked(done))
	f.Fuzz(func(t *testing.T, first, second, third string) {
		reads := []string{chunkedHead + first, second, third}
		want, _ := judgeReads(reads, nil)
		if got, _ := judgeReads(reads, new(shortcut)); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})
}
