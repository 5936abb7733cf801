package text

import (
	"bufio"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

func saveAs(e encoding.Encoding, text string) string {
	saved, _ := e.NewEncoder().String(text)
	return saved
}

var (
	utf16LE = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	utf16BE = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
)

func TestUnicodeReadsTheSameHoweverItWasSaved(t *testing.T) {
	// Long enough for characters to straddle the buffers.
	want := strings.Repeat("# café 🙂\nname: 雪\n", 2000)
	for way, saved := range map[string]string{
		"clean":    want,
		"mark":     "\ufeff" + want,
		"CRLF":     strings.ReplaceAll(want, "\n", "\r\n"),
		"UTF-16LE": saveAs(utf16LE, want),
		"UTF-16BE": saveAs(utf16BE, want),
	} {
		whole := strings.NewReader(saved)
		trickle := iotest.OneByteReader(strings.NewReader(saved))
		for _, file := range []io.Reader{whole, trickle} {
			got, err := io.ReadAll(Decode(bufio.NewReader(file)))
			if string(got) != want || err != nil {
				t.Errorf("%s: got %.40q, %v", way, got, err)
			}
		}
	}
}

func TestAReplacementCharacterInUTF8IsText(t *testing.T) {
	const want = "a\ufffdb"
	for _, saved := range []string{want, "\ufeff" + want} {
		if got, err := Read(strings.NewReader(saved), 100); string(got) != want || err != nil {
			t.Errorf("%q: got %q, %v", saved, got, err)
		}
	}
}

func TestAnythingElseIsRefusedAtItsLine(t *testing.T) {
	for way, test := range map[string]struct{ saved, want string }{
		"Windows-1251":        {saveAs(charmap.Windows1251, "prompt\r\nпогода\r\n"), "line 2 "},
		"after a mark":        {"\ufeffa\rb\rcaf\xe9\r", "line 3 "},
		"far down":            {strings.Repeat("雪\n", 9999) + "\xe9\n", "line 10000 "},
		"cut in a character":  {"a\n\xe9\x9b", "line 2 "},
		"half a mark":         {"\xff", "line 1 "},
		"UTF-16 with no mark": {saveAs(utf16LE, "a\nb\n")[2:], "line 1 "},
		"UTF-16 cut short":    {saveAs(utf16LE, "a\nb") + "c", "line 2 "},
		"half a UTF-16 pair":  {saveAs(utf16BE, "a\n") + "\xd8\x3d\x00b", "line 2 "},
		"UTF-32":              {"\xff\xfe\x00\x00a\x00\x00\x00", "line 1 "},
		"the first of two":    {"a\n\x00\n\xe9\n", "line 2 "},
	} {
		got, err := Read(strings.NewReader(test.saved), 1<<20)
		if got != nil || err == nil {
			t.Errorf("%s: got %.40q, %v", way, got, err)
			continue
		}
		if !strings.HasPrefix(err.Error(), test.want) || !strings.HasSuffix(err.Error(), "save the file as UTF-8") {
			t.Errorf("%s: got %v, want %s", way, err, test.want)
		}
	}
}

func TestALineEndSplitBetweenReads(t *testing.T) {
	split := io.MultiReader(strings.NewReader("a\r"), strings.NewReader("\nb\r\r\n"))
	got, _ := io.ReadAll(&lineEndReader{source: split})
	if string(got) != "a\nb\n\n" {
		t.Errorf("got %q", got)
	}
}
