package text

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
)

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	const want = "# café\nname: 雪\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(want)
	for _, saved := range []string{want, "\ufeff" + want, strings.ReplaceAll(want, "\n", "\r\n"), wide, strings.Replace(want, "é", "\xe9", 1)} {
		if got, err := Read(iotest.OneByteReader(strings.NewReader(saved)), 100); string(got) != want || err != nil {
			t.Errorf("%q: got %q, %v", saved, got, err)
		}
	}
}

func TestALineEndSplitBetweenReads(t *testing.T) {
	got, _ := io.ReadAll(&lineEndReader{source: io.MultiReader(strings.NewReader("a\r"), strings.NewReader("\nb\r\r\n"))})
	if string(got) != "a\nb\n\n" {
		t.Errorf("got %q", got)
	}
}
