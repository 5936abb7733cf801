package loadgen

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/llmload/llmload/loadgen/internal/wire"
)

const chunkedHead = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n"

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

func judgeReads(reads []string, direct *shortcut) (reply wire.Reply, diverted int) {
	source := &scriptedReads{reads: append([]string(nil), reads...), shortcut: direct}
	if direct != nil {
		direct.requested.Store(true)
	}
	response, err := http.ReadResponse(bufio.NewReader(source), nil)
	if err != nil {
		return reply, 0
	}
	dialect, _ := wire.Lookup("chat")
	s := &stream{reader: dialect.NewReader("text/event-stream", true, true)}
	if direct != nil {
		direct.to.Store(s)
	}
	_ = s.drain(response.Body)
	return s.reader.Reply(), source.diverted
}

func TestTheShortcutReadsWhatNetHTTPWould(t *testing.T) {
	// The comment looks like a chunk, for a read that starts inside one.
	pieces := []string{token, ":\r\n3\r\n: a\r\n\r\n", token[:20], token[20:] + token, done}
	whole := chunkedHead + chunked(pieces...) + "0\r\n\r\n"
	want, _ := judgeReads([]string{whole}, nil)
	if want.Fault != wire.None || want.Answer != " a a a" {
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
	f.Add(chunked(role), chunked(token, token), chunked(finish, done)+"0\r\n\r\n")
	f.Add("", chunked(token), "+5\r\nhello\r\n")
	f.Add("8\r\n", "3\r\nabc\r\n", "\r\n")
	f.Add(chunked(token), "1;x\r\n\n\r\n", "0\r\n\r\n"+chunked(done))
	f.Fuzz(func(t *testing.T, first, second, third string) {
		reads := []string{chunkedHead + first, second, third}
		want, _ := judgeReads(reads, nil)
		// What a fault quotes depends on how much had been read.
		if got, _ := judgeReads(reads, new(shortcut)); got.Fault != want.Fault || got.Answer != want.Answer || got.Outputs != want.Outputs {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})
}

func TestRepliesOnARealSocket(t *testing.T) {
	reset := func(w http.ResponseWriter, r *http.Request) {
		script(token, 5*ms, token, 5*ms)(w, r)
		conn, _, _ := http.NewResponseController(w).Hijack()
		_ = conn.(*net.TCPConn).SetLinger(0)
		_ = conn.Close()
	}
	for name, c := range map[string]struct {
		reply http.HandlerFunc
		class Class
	}{
		"whole":              {script(role, 5*ms, token, 5*ms, token, 5*ms, finish, done), ""},
		"open after its end": {script(role, 5*ms, token, token, 5*ms, done, time.Hour), ""},
		"error":              {script(token, 5*ms, token, 5*ms, "data: {\"error\":\"no\"}\n\n", time.Hour), ClassStreamError},
		"cut":                {script(token, 5*ms, token, cut{}), ClassTruncated},
		"reset":              {reset, ClassTruncated},
		"stall":              {script(token, 5*ms, token, time.Hour), ClassStall},
	} {
		server := httptest.NewServer(c.reply)
		config := oneTarget(server.URL)
		config.Profiles[0].Request.ExtraBody = map[string]any{"more": strings.Repeat("than a socket takes at once ", 200_000)}
		requests := 3
		if c.class == ClassStall {
			config.Profiles[0].Request.StallTimeout, requests = time.Second, 1
		}
		for _, got := range runBatch(t, realEngine(t, nil), config, Batch{Load: Load{Concurrency: 1}, Requests: requests}).results {
			if got.Class != c.class || got.Outputs != 2 || got.TTFT == 0 || got.Duration < got.LastOutput {
				t.Errorf("%s: %+v", name, got)
			}
		}
		server.Close()
	}
}
