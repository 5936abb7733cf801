package wire

import (
	"bytes"
	"encoding/json"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/llmload/llmload/internal/testkit"
)

func isOneLine(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

func FuzzReader(f *testing.F) {
	for i, d := range dialects() {
		for _, replies := range []map[string]exchange{examples[d.name], spellings, brokenStreams} {
			for _, x := range replies {
				f.Add(uint8(i), x.body, uint16(len(x.body)/2), x.contentType, x.unary, x.cut)
			}
		}
	}
	f.Fuzz(func(t *testing.T, dialect uint8, body string, at uint16, contentType string, unary, cut bool) {
		d, x := dialects()[int(dialect)%len(dialects())], exchange{contentType: contentType, unary: unary, cut: cut}
		split := int(at) % (len(body) + 1)
		got := x.read(d, body)
		switch again := x.read(d, body[:split], body[split:]); {
		case !sameVerdict(got, again):
			t.Fatalf("whole: %+v\nsplit: %+v", got, again)
		case got.Streamed && len(got.outputs) != got.Outputs, !got.Streamed && len(got.outputs) > 0:
			t.Fatalf("Next and Reply disagree: %+v", got)
		case (got.Fault == None) != (got.Message == ""), !isOneLine(got.Message + got.FinishReason), !utf8.ValidString(got.Answer):
			t.Fatalf("bad text: %+v", got)
		case got.CachedTokens > got.PromptTokens, got.reasoningTokens > max(0, got.OutputTokens), got.OutputTokens == 0:
			t.Fatalf("impossible counts: %+v", got)
		case got.Fault == None && !got.Streamed && !json.Valid(bytes.TrimLeft([]byte(body), byteOrderMark)):
			t.Fatalf("broken JSON is a success: %+v", got)
		}
	})
}

// readDocuments gives each document to a Reader, which forgets its template unless allowed one.
func readDocuments(d *Dialect, useTemplate bool, documents ...string) (Reply, []textKind) {
	r := new(Reader)
	r.Begin(d, sse, Asked{Stream: true, KeepAnswer: true})
	r.parser.streamed = true
	var kinds []textKind
	for _, document := range documents {
		if !useTemplate {
			r.template = template{}
		}
		if !r.Done() {
			r.readDocument([]byte(document))
			kinds = append(kinds, r.parser.kinds)
		}
	}
	r.conclude()
	return r.Reply(), kinds
}

func compareWithFullParse(t interface{ Fatalf(string, ...any) }, d *Dialect, documents ...string) {
	fast, fastKinds := readDocuments(d, true, documents...)
	full, fullKinds := readDocuments(d, false, documents...)
	if !reflect.DeepEqual(fast, full) || !slices.Equal(fastKinds, fullKinds) {
		t.Fatalf("%s %q\nwith a template: %+v %v\n        without: %+v %v", d.name, documents, fast, fastKinds, full, fullKinds)
	}
}

// documentsOf lists the JSON in a dialect's examples.
func documentsOf(d *Dialect) []string {
	var documents []string
	for _, x := range examples[d.name] {
		for line := range strings.Lines(x.body) {
			if line = strings.TrimSpace(strings.TrimPrefix(line, "data:")); json.Valid([]byte(line)) {
				documents = append(documents, line)
			}
		}
	}
	slices.Sort(documents)
	return slices.Compact(documents)
}

func TestTemplateAgreesWithTheFullParse(t *testing.T) {
	pieces := []string{"a", "雪", `"`, `\`, `\"`, `\u00`, `e9`, "\t", `","error":"x`, `"}}]}`, `","content":"`}
	for _, d := range dialects() {
		known := documentsOf(d)
		testkit.CheckProperty(t, func(r *rapid.T) {
			var documents []string
			for _, document := range rapid.SliceOfN(rapid.SampledFrom(known), 1, 4).Draw(r, "documents") {
				text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 3).Draw(r, "text"), "")
				documents = append(documents, document, strings.Replace(document, `"a"`, `"`+text+`"`, 1))
			}
			compareWithFullParse(r, d, documents...)
		})
	}
}

func FuzzTemplate(f *testing.F) {
	for i, d := range dialects() {
		for _, document := range documentsOf(d) {
			f.Add(uint8(i), document, uint8(strings.Index(document, `"a"`)+1), uint8(1), `b\n`)
		}
	}
	f.Fuzz(func(t *testing.T, dialect uint8, document string, at, length uint8, text string) {
		start := min(int(at), len(document))
		changed := document[:start] + text + document[min(start+int(length), len(document)):]
		compareWithFullParse(t, dialects()[int(dialect)%len(dialects())], document, changed, document)
	})
}

func FuzzErrorMessageAndListing(f *testing.F) {
	f.Add([]byte(`{"error":{"message":"a"},"detail":[{"msg":"b","loc":[]}],"data":[{"id":"m"}]}`))
	f.Add([]byte("<html><title>a</title>"))
	f.Fuzz(func(t *testing.T, body []byte) {
		if message := ErrorMessage(body); !isOneLine(message) || len(message) > maxMessageBytes {
			t.Fatalf("message %q", message)
		}
		if _, err := ReadListing(body); err != nil && !isOneLine(err.Error()) {
			t.Fatalf("error %q", err)
		}
		if BlamesAccount(body) && len(body) == 0 {
			t.Fatal("an empty body blames the account")
		}
	})
}

func FuzzResolve(f *testing.F) {
	f.Add("a%2Fb/v1/chat/completions?k=v")
	f.Add("openai/deployments/d")
	f.Fuzz(func(t *testing.T, path string) {
		typed, err := url.Parse("http://host/" + path)
		if err != nil {
			return
		}
		for _, d := range dialects() {
			got, err := url.Parse(d.Resolve(typed).Request.String())
			if err != nil || got.Host != "host" || got.RawQuery != typed.RawQuery || !strings.HasSuffix(got.Path, d.path) {
				t.Fatalf("%s: %v, %v", d.name, got, err)
			}
		}
	})
}
