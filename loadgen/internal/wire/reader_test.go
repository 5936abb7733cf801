package wire

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"
)

const (
	sse    = "text/event-stream"
	ndjson = "application/x-ndjson"
	plain  = "application/json"
)

// An exchange is a reply, and what a Reader should make of it.
type exchange struct {
	contentType string // default: sse
	unary, cut  bool
	cap         int
	body        string
	// want is as summary prints it, and message a part of the Reply's.
	want, message string
}

type reading struct {
	Reply
	outputs []Output
}

// summary shows each streamed output as a (answer) or r (reasoning), then all else that was reported.
func (r reading) summary() string {
	words := []string{[]string{"ok", "stream_error", "truncated", "empty", "malformed", "too_large", "account", "starved"}[r.Fault]}
	if r.Fault != None {
		return words[0]
	}
	shape := "unary"
	if r.Streamed {
		shape = ""
	}
	for _, output := range r.outputs {
		shape += map[bool]string{true: "a", false: "r"}[output.Answer]
	}
	words = append(words, shape, fmt.Sprintf("%q", r.Answer))
	for _, count := range []struct {
		name     string
		n, unset int
	}{{"in", r.PromptTokens, -1}, {"cached", r.CachedTokens, -1}, {"out", r.OutputTokens, -1}, {"reasoning", r.reasoningTokens, 0}} {
		if count.n != count.unset {
			words = append(words, fmt.Sprintf("%s=%d", count.name, count.n))
		}
	}
	for i, set := range []bool{r.Capped, r.Short, r.Overcounted} {
		if set {
			words = append(words, []string{"capped", "short", "overcounted"}[i])
		}
	}
	return strings.Join(slices.DeleteFunc(words, func(w string) bool { return w == "" }), " ")
}

// usedReaders show whether anything of one reply is left in the next.
var usedReaders = sync.Pool{New: func() any { return new(Reader) }}

// read feeds the chunks through one buffer, which it spoils after each, as a connection would.
func (x exchange) read(d *Dialect, chunks ...string) reading {
	if x.contentType == "" {
		x.contentType = sse
	}
	r := usedReaders.Get().(*Reader)
	defer usedReaders.Put(r)
	r.Begin(d, x.contentType, Asked{Stream: !x.unary, Cap: x.cap, KeepAnswer: true})
	var got reading
	drain := func() {
		for output, ok := r.Next(); ok; output, ok = r.Next() {
			got.outputs = append(got.outputs, output)
		}
	}
	var buffer []byte
	for _, chunk := range chunks {
		buffer = append(buffer[:0], chunk...)
		r.Feed(buffer)
		drain()
		clear(buffer)
	}
	if !r.Done() {
		r.End(!x.cut)
		drain()
	}
	got.Reply = r.Reply()
	return got
}

func (x exchange) readInChunksOf(d *Dialect, size int) reading {
	var chunks []string
	for chunk := range slices.Chunk([]byte(x.body), size) {
		chunks = append(chunks, string(chunk))
	}
	return x.read(d, chunks...)
}

// sameVerdict overlooks the sample of a foreign body, which is as much as had arrived.
func sameVerdict(a, b reading) bool {
	if a.Fault == Malformed {
		a.Failure, b.Failure = Failure{Fault: a.Fault}, Failure{Fault: b.Fault}
	}
	return reflect.DeepEqual(a, b)
}

// judge reads the reply whole, cut in two at every byte, and a byte at a time.
func judge(t *testing.T, d *Dialect, x exchange) {
	t.Helper()
	whole := x.read(d, x.body)
	if got := whole.summary(); got != x.want || !strings.Contains(whole.Message, x.message) {
		t.Fatalf("got %s (%s), want %s (%s)", got, whole.Message, x.want, x.message)
	}
	for i := range len(x.body) {
		if got := x.read(d, x.body[:i], x.body[i:]); !sameVerdict(whole, got) {
			t.Fatalf("split at %d: got %+v, want %+v", i, got, whole)
		}
	}
	if got := x.readInChunksOf(d, 1); !sameVerdict(whole, got) {
		t.Fatalf("byte by byte: got %+v, want %+v", got, whole)
	}
}

func judgeAll(t *testing.T, d *Dialect, exchanges map[string]exchange) {
	for name, x := range exchanges {
		t.Run(name, func(t *testing.T) { judge(t, d, x) })
	}
}

func events(documents ...string) string {
	return "data: " + strings.Join(documents, "\n\ndata: ") + "\n\n"
}

func delta(fields string) string {
	return events(`{"id":"x","choices":[{"index":0,"delta":{` + fields + `},"finish_reason":null}]}`)
}

func finish(reason string) string {
	return events(`{"choices":[{"delta":{},"finish_reason":"` + reason + `"}]}`)
}

func usage(fields string) string { return events(`{"choices":[],"usage":{` + fields + `}}`) }

var (
	role    = delta(`"role":"assistant","content":""`)
	token   = delta(`"content":"a"`)
	done    = events("[DONE]")
	healthy = role + token + delta(`"content":"雪"`) + delta(`"content":"\"\n\u00e9"`) + finish("length") +
		usage(`"prompt_tokens":20,"completion_tokens":5`) + done
)

const healthySummary = `ok aaa "a雪\"\né" in=20 out=5 capped`

var spellings = map[string]exchange{
	"LF":                 {body: healthy, want: healthySummary},
	"CRLF":               {body: strings.ReplaceAll(healthy, "\n", "\r\n"), want: healthySummary},
	"CR":                 {body: strings.ReplaceAll(healthy, "\n", "\r"), want: healthySummary},
	"mixed line ends":    {body: strings.ReplaceAll(healthy, "\n\n", "\r\n\n"), want: healthySummary},
	"byte order mark":    {body: byteOrderMark + healthy, want: healthySummary},
	"no space":           {body: strings.ReplaceAll(healthy, "data: ", "data:"), want: healthySummary},
	"several data lines": {body: strings.ReplaceAll(healthy, `"choices":`, "\r\n: hm\ndata\ndata: \"choices\":\r\ndata:"), want: healthySummary},
	"comments":           {body: "\n:\n\n" + strings.ReplaceAll(healthy, "\n\n", "\n\n: ping\n\n\n"), want: healthySummary},
	"other fields":       {body: strings.ReplaceAll(healthy, "data: ", "id: 1\nretry: 5\nevent: message\nx-new: 1\ndata: "), want: healthySummary},
	"pings":              {body: "event: ping\ndata: 12:00\n\ndata:\n\n" + events("{}") + healthy, want: healthySummary},
	"wrong content type": {contentType: "text/plain", body: healthy, want: healthySummary},
	"not asked for":      {unary: true, body: healthy, want: healthySummary},
	"junk after the end": {body: healthy + "data: <html>\n\n", want: healthySummary},
	"unterminated end":   {body: token + "data: [DONE]", want: `ok a "a"`},
	"unterminated event": {body: token + strings.TrimSpace(finish("stop")), want: `ok a "a"`},
	"no end mark":        {body: token + finish("stop"), want: `ok a "a"`},
	"cut after finish":   {cut: true, body: token + finish("stop") + `data: {"usa`, want: `ok a "a"`},
}

var brokenStreams = map[string]exchange{
	"error object":         {body: token + events(`{"error":{"message":"engine\ndied","code":500}}`) + done, want: "stream_error", message: "engine died"},
	"error string":         {body: token + events(`{"error":"overloaded"}`), want: "stream_error", message: "overloaded"},
	"flat error":           {body: events(`{"object":"error","message":"no memory","code":"x"}`), want: "stream_error", message: "no memory"},
	"error field":          {body: token + "error: {\"message\":\"context full\"}\n\n" + done, want: "stream_error", message: "context full"},
	"error event":          {body: token + "data: it broke\nevent: error\n\n" + done, want: "stream_error", message: "it broke"},
	"bare error event":     {body: token + "event: error\n\n" + done, want: "stream_error", message: "no reason"},
	"unframed error":       {body: token + `{"error":"runner died"}`, want: "stream_error", message: "runner died"},
	"error in a body":      {contentType: plain, body: `{"error":{"message":"quota"}}`, want: "stream_error", message: "quota"},
	"error in a choice":    {body: token + events(`{"choices":[{"error":{"message":"x"}}]}`) + done, want: "stream_error"},
	"error after stop":     {body: token + finish("stop") + events(`{"error":"late"}`), want: "stream_error"},
	"abort":                {body: token + finish("abort") + done, want: "stream_error", message: "abort"},
	"finish in error":      {body: token + finish("error") + done, want: "stream_error"},
	"upstream gave up":     {body: token + events(`{"choices":[{"finish_reason":"stop","native_finish_reason":"network_error"}]}`) + done, want: "stream_error", message: "network_error"},
	"upstream first":       {body: token + events(`{"choices":[{"native_finish_reason":"error","finish_reason":"stop"}]}`) + done, want: "stream_error"},
	"Groq's error":         {body: token + events(`{"choices":[],"x_groq":{"error":"over_capacity"}}`) + done, want: "stream_error"},
	"no quota":             {body: events(`{"error":{"type":"insufficient_quota","message":"pay"}}`), want: "account", message: "pay"},
	"a second reply":       {body: token + finish("stop") + role + token + finish("stop") + done, want: "malformed", message: "after the finish"},
	"a finish each time":   {body: strings.Repeat(events(`{"choices":[{"delta":{"content":"a"},"finish_reason":"stop"}]}`), 3) + done, want: `ok aaa "aaa"`},
	"a finish twice":       {body: token + finish("stop") + role + finish("stop") + done, want: `ok a "a"`},
	"white space":          {cap: 64, body: delta(`"content":"\n"`) + delta(`"content":" \u00a0"`) + finish("stop"), want: "empty", message: "white space"},
	"space to the cap":     {cap: 64, body: delta(`"content":"\n"`) + finish("length"), want: "empty"},
	"space at a cap of 1":  {cap: 1, body: delta(`"content":"\n"`) + finish("length"), want: `ok a "\n" capped`},
	"space, then a word":   {body: delta(`"content":"\n"`) + token + finish("stop"), want: `ok aa "\na"`},
	"only a bracket":       {body: delta(`"content":"<"`) + finish("stop"), want: `ok a "<"`},
	"thought alone":        {body: delta(`"reasoning":"x"`) + delta(`"content":"\n\n"`) + finish("stop"), want: "empty", message: "no answer"},
	"thought aloud alone":  {body: delta(`"content":"<think>x</think>\n"`) + finish("stop"), want: "empty", message: "no answer"},
	"unseen thought alone": {cap: 64, body: role + finish("stop") + reasoned(30, 30), want: "empty", message: "no answer"},
	"thought to the cap":   {cap: 64, body: delta(`"reasoning":"x"`) + finish("stop") + usage(`"completion_tokens":64`), want: `ok r "" out=64 capped`},
	"null is no error":     {body: events(`{"error":null,"choices":[{"delta":{"content":"a"}}]}`) + done, want: `ok a "a"`},
	"text is no error":     {body: delta(`"content":"{\"error\":1} [DONE]"`) + done, want: `ok a "{\"error\":1} [DONE]"`},

	"ends early":         {body: token + token, want: "truncated"},
	"cut":                {cut: true, body: token, want: "truncated", message: "cut"},
	"half an event":      {body: token + `data: {"choices":[{"finish_reason":"stop"`, want: "truncated"},
	"blank finish":       {body: token + finish(""), want: "truncated"},
	"no bytes":           {want: "truncated"},
	"only comments":      {body: ": ping\n\n", want: "truncated"},
	"half a body":        {unary: true, cut: true, body: `{"choices":[{"mess`, want: "truncated"},
	"no output":          {body: role + finish("stop") + usage(`"completion_tokens":1`) + done, want: "empty"},
	"only the end mark":  {body: done, want: "empty"},
	"no choices":         {unary: true, body: `{"choices":[]}`, want: "empty"},
	"broken JSON":        {body: token + events(`{"choices":[{"delta":`) + done, want: "malformed"},
	"trailing garbage":   {body: token + strings.Replace(token, "\n", "x\n", 1) + done, want: "malformed"},
	"trailing value":     {body: token + strings.Replace(token, "\n", " {}\n", 1) + done, want: "malformed"},
	"trailing comma":     {body: token + delta(`"content":"a",`) + done, want: "malformed"},
	"bad escape":         {body: token + delta(`"content":"\x"`) + done, want: "malformed"},
	"raw tab":            {body: token + delta("\"content\":\"\t\"") + done, want: "malformed"},
	"unescaped quote":    {body: token + delta(`"content":"a"b"`) + done, want: "malformed"},
	"not an object":      {body: token + events("null") + done, want: "malformed"},
	"wrong type":         {body: delta(`"content":7`) + done, want: "malformed"},
	"another API":        {body: events(`{"token":{"text":"a"}}`) + done, want: "malformed", message: "token"},
	"completions":        {body: events(`{"choices":[{"text":"a"}]}`) + done, want: "malformed"},
	"login page":         {contentType: "text/html", body: "\n<html><title>Sign in</title></html>", want: "malformed", message: "Sign in"},
	"plain text":         {contentType: "text/plain", body: "OK", want: "malformed", message: "OK"},
	"text as a stream":   {body: "no healthy upstream\n", want: "malformed", message: "upstream"},
	"foreign body":       {contentType: plain, body: `{"detail":"Not Found"}`, want: "malformed", message: "Not Found"},
	"array body":         {contentType: plain, body: `[]`, want: "malformed"},
	"empty body":         {unary: true, want: "malformed"},
	"garbage after body": {unary: true, body: `{"choices":[{"message":{"content":"a"}}]}]`, want: "malformed"},
}

func TestSpellingsOfAStream(t *testing.T) { judgeAll(t, &chat, spellings) }
func TestBrokenStreams(t *testing.T)      { judgeAll(t, &chat, brokenStreams) }

func TestReplyEndsAtItsEndMark(t *testing.T) {
	r := new(Reader)
	r.Begin(&chat, sse, Asked{Stream: true})
	r.Feed([]byte(token + finish("stop")))
	r.Next() // the output
	r.Next()
	if r.Done() || r.Reply().Fault == None {
		t.Fatal("a success before the end mark, when an error may yet come")
	}
	r.Feed([]byte(done))
	if _, ok := r.Next(); ok || !r.Done() || r.Reply().Fault != None || r.Reply().Answer != "" {
		t.Fatalf("after the end mark: %+v", r.Reply())
	}
}

func TestLimits(t *testing.T) {
	mebibyte := strings.Repeat("x", 1<<20)
	opening := []string{`data: {"choices":[{"delta":{"content":"`}
	for name, c := range map[string]struct {
		chunks []string
		want   Fault
	}{
		"a large event":       {slices.Concat(opening, slices.Repeat([]string{mebibyte}, 7), []string{`"}}]}` + "\n\n" + done}), None},
		"an endless line":     {slices.Concat(opening, slices.Repeat([]string{mebibyte}, 8)), TooLarge},
		"in one chunk":        {[]string{delta(`"content":"`+strings.Repeat(mebibyte, 8)+`"`) + done}, TooLarge},
		"endless data lines":  {slices.Repeat([]string{"data: " + mebibyte + "\n"}, 9), TooLarge},
		"endless comments":    {slices.Repeat([]string{":" + mebibyte + "\n"}, 64), TooLarge},
		"an endless body":     {slices.Concat([]string{`{"a":"`}, slices.Repeat([]string{mebibyte}, 64)), TooLarge},
		"deep nesting":        {[]string{events(`{"a":` + strings.Repeat("[", 1<<20))}, Malformed},
		"deep parts":          {[]string{delta(`"content":` + strings.Repeat(`[{"thinking":`, 1<<16))}, Malformed},
		"deep error":          {[]string{events(strings.Repeat(`{"error":`, 5000) + "1" + strings.Repeat("}", 5000))}, StreamError},
		"a million line ends": {[]string{token + strings.Repeat("\r", 1<<20) + done}, None},
	} {
		got := exchange{}.read(&chat, c.chunks...)
		if got.Fault != c.want || len(got.Message) > 2*maxMessageBytes || len(got.Answer) > maxAnswerBytes {
			t.Errorf("%s: fault %d with a message of %d bytes and an answer of %d, want %d", name, got.Fault, len(got.Message), len(got.Answer), c.want)
		}
	}
}

// capture reads the output of curl -i. Its name gives the API, and whether it was streamed.
func capture(t testing.TB, path string) (d *Dialect, x exchange, succeeded bool) {
	recorded, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	head, body, _ := bytes.Cut(recorded, []byte("\r\n\r\n"))
	_, contentType, _ := strings.Cut(strings.ToLower(string(head)), "content-type: ")
	contentType, _, _ = strings.Cut(contentType, "\r")
	api, _, _ := strings.Cut(filepath.Base(path), "-")
	d, _ = Lookup(api)
	x = exchange{contentType: contentType, unary: strings.Contains(path, "nonstream"), body: string(body)}
	return d, x, bytes.Contains(head, []byte(" 200 OK"))
}

func TestCapturesOfRealServers(t *testing.T) {
	wants := map[string]struct {
		fault           Fault
		outputs, tokens int
	}{
		"nonstream": {None, 1, 5}, "stream": {None, 5, -1}, "stream-usage": {None, 5, 5}, "stream-continuous-usage": {None, 5, 5},
		"stream-max1": {None, 1, 1}, "stream-immediate-eos": {Empty, 0, 1}, "stream-error": {StreamError, 1, -1},
		"stream-engine-killed": {fault: StreamError}, "stream-last-text-lost": {None, 4, 5},
	}
	for kind, want := range wants {
		paths, _ := filepath.Glob("testdata/*/*[a-z]-" + kind + ".resp")
		if len(paths) == 0 {
			t.Errorf("no capture of %s", kind)
		}
		for _, path := range paths {
			t.Run(path, func(t *testing.T) {
				d, x, _ := capture(t, path)
				got := x.read(d, x.body)
				if got.Fault != want.fault || got.Streamed == x.unary || !utf8.ValidString(got.Message) ||
					want.fault == None && (got.Outputs != want.outputs || !got.Capped) ||
					want.tokens > 0 && got.OutputTokens != want.tokens {
					t.Fatalf("got %+v, want %+v", got.Reply, want)
				}
				for _, size := range []int{1, 2, 7, 100, 512} {
					if split := x.readInChunksOf(d, size); !sameVerdict(got, split) {
						t.Errorf("in chunks of %d: got %+v, want %+v", size, split, got)
					}
				}
			})
		}
	}
}

func TestReasoningThatIsHeldBackOrOvercounted(t *testing.T) {
	thought := delta(`"reasoning":"a"`)
	judgeAll(t, &chat, map[string]exchange{
		"the opening token is not sent": {cap: 1, body: finish("length") + done, want: `ok "" capped`},
		"nothing is sent of many":       {cap: 16, body: finish("length") + done, want: "empty"},
		"more reasoning than output": {
			body: thought + thought + delta(`"content":"b"`) + finish("stop") +
				usage(`"prompt_tokens":5,"completion_tokens":3,"completion_tokens_details":{"reasoning_tokens":4}`) + done,
			want: `ok rra "b" in=5 out=3 reasoning=3`,
		},
	})
}
