package gateway

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"testing"
	"time"
)

func TestABackendsNameHoldsNoSecret(t *testing.T) {
	for given, want := range map[string]string{
		"big-a":                              "big-a",
		"prod/vllm-0":                        "prod/vllm-0",
		"http://10.0.0.1:8000":               "10.0.0.1:8000",
		"http://[::1]:8000/v1/":              "[::1]:8000",
		"http://10.0.0.1:8000@3":             "10.0.0.1:8000#3",
		"http://svc:hunter2@pod:8000@3":      "pod:8000#3",
		"http://svc:hunter2@pod:8000":        "pod:8000",
		"http://svc:hun/t@er2@pod:8000":      "pod:8000",
		"svc:hunter2@pod":                    "pod",
		"grpc://pod:8000/hunter2?key=hunter": "pod:8000",
		"pod?key=hunter2":                    "pod",
		"http://svc:hunter?2@pod":            Other,
		"http://pod?key=a@hunter2":           Other,
	} {
		if got := Read(http.Header{"X-Smg-Routed-Worker-Id": {given}}, "").Backend; got != want {
			t.Errorf("%s: got %q, want %q", given, got, want)
		}
	}
}

func TestRead(t *testing.T) {
	token := func(text string) []string { return []string{base64.StdEncoding.EncodeToString([]byte(text))} }
	for name, c := range map[string]struct {
		header http.Header
		own    string
		want   Account
	}{
		"AIBrix": {header: http.Header{"Target-Pod": {"10.0.0.1:8000"}}, want: Account{Backend: "10.0.0.1:8000"}},
		"llm-d":  {header: http.Header{"X-Session-Token": token("prod/vllm-0")}, want: Account{Backend: "prod/vllm-0"}},
		"llm-d drops a request": {
			header: http.Header{"X-Llm-D-Request-Dropped-Reason": {"rejected-saturated"}},
			want:   Account{DropReason: "rejected-saturated"},
		},
		"a real session's token": {header: http.Header{"X-Session-Token": token("user=7; sig=9f2c")}},
		"the user's header wins": {
			header: http.Header{"X-Served-By": {"gpu1"}, "X-Litellm-Model-Id": {"big-a"}},
			own:    "x-served-by",
			want:   Account{Backend: "gpu1"},
		},
		"figures that can't be true": {header: http.Header{
			"X-Litellm-Attempted-Retries":    {"-1"},
			"X-Litellm-Attempted-Fallbacks":  {"None"},
			"X-Litellm-Overhead-Duration-Ms": {"NaN"},
		}},
	} {
		if got := Read(c.header, c.own); got != c.want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestBackendsAreBoundedAndGoOnlyWhenOthersAnswer(t *testing.T) {
	var backends Backends
	now := time.Now()
	for i := range maxBackends {
		backends.Label(fmt.Sprint(i), now)
	}
	if late, known := backends.Label("late", now), backends.Label("7", now); late != Other || known != "7" {
		t.Errorf("got %q and %q", late, known)
	}
	now = now.Add(24 * time.Hour)
	if backends.NoteSuccess(now); !backends.Has("8") {
		t.Error("a backend went during an outage")
	}
	for range 2 * goneRounds * maxBackends {
		now = now.Add(time.Second)
		backends.Label("7", now)
		backends.NoteSuccess(now)
	}
	if backends.Has("8") || !backends.Has("7") || backends.Label("late", now) != "late" {
		t.Errorf("%d backends are left", len(backends.lastNamed))
	}
}

func TestOnlyANewNameIsASpares(t *testing.T) {
	for _, c := range []struct {
		asked, usual, later string
		spare               bool
	}{
		{"big", "big", "small", true},
		{"gpt-4o", "gpt-4o", "gpt-4o-2024-08-06", false},
		{"gpt-4o", "gpt-4o-2024-08-06", "gpt-4o-2024-11-20", false},
		{"gpt-4o", "gpt-4o-2024-08-06", "gpt-4o-mini-2024-07-18", true},
		{"gpt-4", "gpt-4", "gpt-4-0613", false},
		{"claude-sonnet-4-5", "claude-sonnet-4-5", "claude-sonnet-4-5-20250929", false},
		{"claude-3-5-haiku-latest", "claude-3-5-haiku-20241022", "claude-3-5-haiku@20241022", false},
		{"claude-sonnet-4-5", "claude-sonnet-4-5", "claude-sonnet-4-20250514", true},
		{"openai/GPT-4o", "openai/GPT-4o", "gpt-4o", false},
		{"llama3", "llama3", "llama3:latest", false},
		{"llama3:70b", "llama3:70b", "llama3:8b", true},
		{"prod", "/models/llama.gguf", "/models/llama.gguf", false},
		{"prod", "gpt-4o-2024-08-06", "gpt-4o-2024-11-20", false},
		{"prod", "llama-70b", "llama-8b", true},
		{"big", "big", "", false},
	} {
		var names Names
		for range namingReplies {
			if names.IsSpare(c.asked, c.usual) {
				t.Errorf("%+v: the usual name is a spare's", c)
			}
		}
		for range 100 { // and so it stays
			if names.IsSpare(c.asked, c.later) != c.spare {
				t.Fatalf("%+v: got the opposite", c)
			}
		}
	}
}

func TestAnAliasMayStandForSeveralModels(t *testing.T) {
	var names Names
	for i := range 100 {
		if names.IsSpare("auto", fmt.Sprint("model-", i%3)) {
			t.Fatalf("reply %d is a spare's", i)
		}
	}
}
