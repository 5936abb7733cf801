package loadgen

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/llmload/llmload/datasets"
)

// askInPrivate sends one row of a user's own file.
func askInPrivate(t *testing.T, showBodies bool, server http.HandlerFunc) (result Result, evidence Evidence) {
	rows := filepath.Join(t.TempDir(), "rows.jsonl")
	const row = `{"prompt": "Jane Roe, account 4417-9912, is in arrears."}`
	if err := os.WriteFile(rows, []byte(row), 0o600); err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, server)
		r.options.ShowBodies = showBodies
		r.profile().Dataset = datasets.Config{Path: rows}
		result, evidence = r.onceWithEvidence()
	})
	return result, evidence
}

func TestAWithheldErrorKeepsItsStatusClassAndCode(t *testing.T) {
	for _, c := range []struct {
		server http.HandlerFunc
		class  Class
		start  string
	}{
		{
			script(400, `{"error":{"message":"over the context length at '4417'","code":"context_length_exceeded"}}`),
			ClassClientError, "400 Bad Request: context_length_exceeded, mentions context length: <withheld>",
		},
		{
			script(429, `{"error":{"message":"no credit for 4417","type":"insufficient_quota"}}`),
			ClassAuth, "429 Too Many Requests: insufficient_quota: <withheld>",
		},
		{
			script(500, `{"error":{"message":"she owes on 4417","code":"pii_4417-9912"}}`),
			ClassServerError, "500 Internal Server Error: <withheld>",
		},
		{
			script(`data: {"error":{"message":"at 4417","type":"InternalServerError","code":500}}` + "\n\n"),
			ClassStreamError, "InternalServerError, 500: <withheld>",
		},
		{script(`data: {"choices":[4417` + "\n\n"), ClassMalformed, "not a reply of the chat API: <withheld>"},
	} {
		result, evidence := askInPrivate(t, false, c.server)
		if result.Class != c.class || !strings.HasPrefix(result.Message, c.start) {
			t.Errorf("got %s, %s; want %s, %s", result.Class, result.Message, c.class, c.start)
		}
		if told := fmt.Sprint(result.Message, evidence); strings.Contains(told, "4417") || !evidence.Withheld {
			t.Errorf("the evidence is %s", told)
		}
		if result, _ := askInPrivate(t, true, c.server); !strings.Contains(result.Message, "4417") {
			t.Errorf("with bodies shown: %s", result.Message)
		}
	}
}

func TestAPrivateRequestKeepsTheHeadersThatSupportAsksFor(t *testing.T) {
	_, evidence := askInPrivate(t, false, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Request-Id", "req-77")
		w.Header().Set("X-Ratelimit-Remaining-Tokens", "0")
		w.Header().Set("X-Reason", "she owes money")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	header := evidence.ReplyHeader
	if evidence.ServerRequestID != "req-77" || header["X-Ratelimit-Remaining-Tokens"] != "0" ||
		header["X-Reason"] != "<withheld>" {
		t.Errorf("got %+v", evidence)
	}
}
