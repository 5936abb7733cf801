package main

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/common/config"

	"github.com/llmload/llmload/collector/push"
)

func pushConfigOf(t *testing.T, headerFile string, args ...string) (*push.Config, error) {
	t.Helper()
	if headerFile != "" {
		path := filepath.Join(t.TempDir(), "headers")
		if err := os.WriteFile(path, []byte(headerFile), 0o600); err != nil {
			t.Fatal(err)
		}
		args = append(args, "--push.header-file="+path)
	}
	app := kingpin.New("test", "")
	flags := addPushFlags(app.Command("run", "").Default())
	if _, err := app.Parse(args); err != nil {
		t.Fatal(err)
	}
	return flags.config(map[string]string{"instance": "default", "job": "default"})
}

func TestPushFlagsTakeSecretsFromAFileAndTheEnvironment(t *testing.T) {
	t.Setenv("LLMLOAD_PUSH_URL", "http://127.0.0.1:1")
	t.Setenv("LLMLOAD_PUSH_HEADER", "B: c:d")
	for _, file := range []string{"A: b", "\ufeff# The key.\r\n\r\nA: b \r\n", "# The key.\rA:b\r", "\xff\xfeA\x00:\x00b\x00"} {
		push, err := pushConfigOf(t, file, "--push.label=job=a=b")
		if err != nil || !maps.Equal(push.Headers, map[string]config.Secret{"A": "b", "B": "c:d"}) ||
			!maps.Equal(push.Labels, map[string]string{"instance": "default", "job": "a=b"}) {
			t.Errorf("%q: got %+v, %v", file, push, err)
		}
	}
}

func TestPushFlagFaults(t *testing.T) {
	const address = "--push.url=http://127.0.0.1:1"
	for _, test := range []struct{ file, first, second, want string }{
		{"A: b\nhunter2\n", address, "--push.interval=1s", "headers:2:"},
		{strings.Repeat("#", maxHeaderFileBytes+1), address, "--push.interval=1s", "limit of 64 KiB"},
		{"", address, "--push.header=hunter2", "Name: value"},
		{"", address, "--push.label=zone", "name=value"},
		{"", "--push.label=a=b", "--push.interval=1s", "need --push.url"},
	} {
		_, err := pushConfigOf(t, test.file, test.first, test.second)
		if err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", test.want, err)
		}
	}
}
