package secret

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

const extraBody = `{
	"api_base": "https://svc:hunter2@gateway.example/v1",
	"auth": {"pin": 123456},
	"documents": [{"text": "Roe"}],
	"guided_choice": ["yes", "no"],
	"metadata": {"name": "4f9a1c77e2b05d38", "note": "log in with password=hunter3hunter3 first"},
	"reasoning_effort": "low",
	"temperature": 0.5
}`

func decoded(t *testing.T, text string) (body map[string]any) {
	if err := json.Unmarshal([]byte(text), &body); err != nil {
		t.Fatal(err)
	}
	return body
}

func TestABodysTextIsSorted(t *testing.T) {
	body := ReadBody(decoded(t, extraBody))
	for _, want := range []string{"hunter2", "hunter3hunter3", "123456"} {
		if !slices.Contains(body.Secrets, want) {
			t.Errorf("%s is not among the secrets %q", want, body.Secrets)
		}
	}
	if !slices.Contains(body.Words, "4f9a1c77e2b05d38") || slices.Contains(body.Words, "low") {
		t.Errorf("the words are %q", body.Words)
	}
	if len(body.Prose) != 2 || !slices.Contains(body.Prose, "Roe") {
		t.Errorf("the prose is %q", body.Prose)
	}
}

func TestAPublicBodyHasOnlySettings(t *testing.T) {
	const want = `{"api_base":"<secret>","auth":{"pin":"<secret>"},"documents":[{"text":"<withheld>"}],` +
		`"guided_choice":["yes","no"],"metadata":{"name":"<secret>","note":"<withheld>"},` +
		`"reasoning_effort":"low","temperature":0.5}` + "\n"
	var got strings.Builder
	encoder := json.NewEncoder(&got)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(PublicBody(decoded(t, extraBody))); err != nil || got.String() != want {
		t.Errorf("got %s, %v", &got, err)
	}
}
