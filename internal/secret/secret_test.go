package secret

import (
	"errors"
	"log/slog"
	"strings"
	"testing"
)

func TestScrub(t *testing.T) {
	Remember("a remembered/one", "none")
	for _, test := range []struct{ text, want string }{
		{
			`Get "https://me:hunter2@host/v1?api-version=1&code=hunter2": refused`,
			`Get "https://host/v1?api-version=1&code=xxx": refused`,
		},
		{`parse "http://me:hunter2%zz/x@host:1": invalid`, `parse <secret>: invalid`},
		{"hf://owner/name@v1/a.txt, or http://host:1/@me.", "hf://owner/name@v1/a.txt, or http://host:1/@me."},
		{"saw Bearer hunter2hunter2 and api_key:hunter2hunter2", "saw Bearer <secret> and api_key:<secret>"},
		{"a+remembered%2Fone, and none else", "<secret>, and none else"},
		{"targets[0].api_key: the key holds a line break", "targets[0].api_key: the key holds a line break"},
	} {
		if got := Scrub(test.text); got != test.want {
			t.Errorf("got %s, want %s", got, test.want)
		}
	}
}

func TestTheHandlerScrubsEveryPartOfALine(t *testing.T) {
	Remember("hunter2hunter2")
	var out strings.Builder
	log := slog.New(Handler{slog.NewJSONHandler(&out, nil)}).With("a", "hunter2hunter2")
	log.Warn("hunter2hunter2", "err", errors.New("hunter2hunter2"), "n", 1)
	if line := out.String(); strings.Count(line, Hidden) != 3 || !strings.Contains(line, `"n":1`) {
		t.Error(line)
	}
}
