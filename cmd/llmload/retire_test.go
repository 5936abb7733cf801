package main

import (
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestRetirePushesOneSeries(t *testing.T) {
	pages := make(chan string, 1)
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/locked" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		body, _ := gzip.NewReader(r.Body)
		page, _ := io.ReadAll(body)
		pages <- string(page)
	}))
	defer receiver.Close()
	address := "--push.url=" + receiver.URL
	for label, want := range map[string]string{
		"site=fra":     `llmload_pushing{pushed_as="job=llmload,site=fra",job="llmload",site="fra"} 0`,
		"instance=one": `llmload_pushing{pushed_as="job=llmload",instance="one",job="llmload"} 0`,
	} {
		wantRun(t, 0, []string{"retire", address, "--push.label=" + label}, "Retired", "job=llmload")
		if _, got, _ := strings.Cut(<-pages, "\n"); got != want+"\n" {
			t.Errorf("for %s, it pushed %s", label, got)
		}
	}
	wantRun(t, exitUsage, []string{"retire", address}, "name the site")
	wantRun(t, exitFailure, []string{"retire", address + "/locked", "--push.label=site=fra"}, "401")
}
