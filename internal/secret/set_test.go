package secret

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"html"
	"math/rand/v2"
	"net/url"
	"strconv"
	"strings"
	"testing"
)

func TestASecretIsFoundInEverySpelling(t *testing.T) {
	const key = "ABSKQm/Vkcm9ja0FQ+SUtleS&é1hYmNk="
	var set Set
	set.Add(key)
	for _, spelled := range []string{
		key, key[:14], key[9:], strings.ToUpper(key[:20]),
		strings.ReplaceAll(key, "/", `\/`), strings.ReplaceAll(key, "/", `\\\/`),
		strings.ReplaceAll(key, "+", `\u002B`), strings.ReplaceAll(key, "/", "&#x2F;"),
		strings.Trim(strconv.QuoteToASCII(key), `"`), html.EscapeString(key),
		url.QueryEscape(key), url.QueryEscape(url.QueryEscape(key)), key[:16] + "\n  " + key[16:],
		base64.StdEncoding.EncodeToString([]byte("me:" + key)), hex.EncodeToString([]byte(key)),
	} {
		if got := set.Redact("no (" + spelled + ") here"); got != "no (<secret>) here" {
			t.Errorf("%s became %s", spelled, got)
		}
	}
}

func TestAShortSecretLeavesOtherWordsWhole(t *testing.T) {
	var set Set
	set.Add("low", "pw1", "a")
	if got := set.Redact("a low mark below mypw1"); got != "a <secret> mark below my<secret>" {
		t.Error(got)
	}
}

func TestEachCookieIsASecret(t *testing.T) {
	var set Set
	set.Add(InHeader(`lang=en; sid="c00k1e5ec"; csrf=9f2a77`)...)
	if got := set.Redact("c00k1e5ec and 9f2a77 have expired"); got != "<secret> and <secret> have expired" {
		t.Error(got)
	}
}

// rotate remembers new tokens of a usual size, and returns the last.
func rotate(times int) (token string) {
	random, content := rand.NewChaCha8([32]byte{byte(times)}), make([]byte, 1200)
	for range times {
		_, _ = random.Read(content)
		token = base64.RawURLEncoding.EncodeToString(content)
		RememberRotating(token)
	}
	return token
}

func TestRotatedTokensAreBoundedAndPushOutNoOtherSecret(t *testing.T) {
	Remember("the configured one")
	first, last := rotate(1), rotate(300)
	if held := len(known.rotating.latest.pieces) + len(known.rotating.earlier.pieces); held > 2*(maxPieces+len(last)) {
		t.Errorf("%d pieces are held", held)
	}
	got := Scrub("(the configured one) (" + last[500:540] + ") " + first[500:540])
	if want := "(<secret>) (<secret>) " + first[500:540]; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func BenchmarkScrub(b *testing.B) {
	const message = `500 Internal Server Error: {"error":{"message":"EngineCore encountered an issue","code":500}} `
	for _, tokens := range []int{1, 3000} {
		rotate(tokens)
		b.Run(fmt.Sprintf("tokens=%d", tokens), func(b *testing.B) {
			for b.Loop() {
				Scrub(message)
			}
		})
	}
}

func FuzzRedact(f *testing.F) {
	const key = "4f9a1c77/e2b05d38aa61"
	f.Add(`{"error":"`, `"}`)
	f.Add(`\ud83d\\ude00&#x41;%`, `\`)
	f.Add("QUJDREVGR0g", "&amp;\xff")
	f.Fuzz(func(t *testing.T, before, after string) {
		var set Set
		set.Add(key, "pw1")
		got := set.Redact(before + key + after)
		if strings.Contains(got, key[4:16]) || !strings.Contains(got, Hidden) {
			t.Error(got)
		}
	})
}
