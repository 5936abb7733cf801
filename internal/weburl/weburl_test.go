package weburl

import (
	"errors"
	"testing"
)

func TestAWholeURLIsRead(t *testing.T) {
	for _, test := range []struct{ text, want string }{
		{"http://host", "http://host"},
		{" HTTPS://host:65535/v1?a=b\n", "https://host:65535/v1?a=b"},
		{"http://me:p%40ss@[::1]:8000/#to", "http://me:p%40ss@[::1]:8000/"},
	} {
		got, err := Parse(test.text)
		if err != nil || got.String() != test.want {
			t.Errorf("%q: got %v, %v; want %s", test.text, got, err, test.want)
		}
	}
}

// Each error is a constant, and so can quote nothing.
func TestAnythingElseIsRefused(t *testing.T) {
	for text, want := range map[string]error{
		"":                        errMalformed,
		"host:8000":               errMalformed,
		"/v1":                     errMalformed,
		"http://":                 errMalformed,
		"http://:8000":            errMalformed,
		"http://host:":            errMalformed,
		"http://host:port":        errMalformed,
		"http://me:hunter2%@host": errMalformed,
		"http://me:hunter/2@host": errMalformed,
		"//host":                  errScheme,
		"hunter2://host":          errScheme,
		"http://host:0":           errPort,
		"http://host:65536":       errPort,
	} {
		if _, err := Parse(text); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", text, err, want)
		}
	}
}
