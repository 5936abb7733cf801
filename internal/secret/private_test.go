package secret

import "testing"

func TestOnlyCodesThatQuoteNothingPass(t *testing.T) {
	private := NewPrivate("Summarise: Jane Roe, account 4417-9912, has exceeded the context of her loan.")
	for code, want := range map[string]bool{
		"400":                       true,
		"context_length_exceeded":   true,
		"exceed_context_size_error": true,
		"BadRequestError":           true,
		"Roe":                       false,
		"4417-9912":                 false,
		"blocked_JaneRoe":           false,
		"pii.44179912":              false,
		"SmFuZSBSb2UsIGFjY291bnQ":   false,
		"any free text":             false,
	} {
		if private.AllowsCode(code) != want {
			t.Errorf("%s: allowed is %t", code, !want)
		}
	}
}
