package datasets

import "testing"

// isShort goes by the default of 256 tokens, for which caution writes at most a byte each.
func isShort(p Prompt) bool { return textBytes(p.Messages) < 300 }

// refusedSource has had enough refusals to send short prompts.
func refusedSource(t *testing.T) *Source {
	t.Helper()
	source := load(t, Config{Seed: 1}).NewSource()
	for range 2 {
		source.Report(source.Next(), -1, "", false)
	}
	return source
}

// serveUncounted has several prompts in flight at once, and serves each with no count.
func serveUncounted(source *Source, inFlight int) {
	var prompts []Prompt
	for range inFlight {
		prompts = append(prompts, source.Next())
	}
	for _, prompt := range prompts {
		source.Report(prompt, -1, "", true)
	}
}

func TestShortPromptsWaitForACount(t *testing.T) {
	for _, inFlight := range []int{1, 300} {
		source := refusedSource(t)
		for range maxUncounted - 1 {
			serveUncounted(source, inFlight)
		}
		// This server counts a token for each byte, and 20 for its template.
		tokens := 0
		for range 3 {
			prompt := source.Next()
			tokens = textBytes(prompt.Messages) + 20
			source.Report(prompt, tokens, "", true)
		}
		if tokens < 248 || tokens > 264 {
			t.Errorf("with %d in flight, the first prompt of full size has %d tokens, want 256", inFlight, tokens)
		}
	}
}

func TestAServerThatNeverCountsGetsFullPromptsAgain(t *testing.T) {
	source := refusedSource(t)
	for range maxUncounted {
		serveUncounted(source, 3)
	}
	for range 5 {
		prompt := source.Next()
		if isShort(prompt) {
			t.Fatal("prompts are still short")
		}
		source.Report(prompt, -1, "", false)
	}
}

func TestAnOutageAfterASuccessWithNoCountShortensNothing(t *testing.T) {
	source := load(t, Config{Seed: 1}).NewSource()
	serveUncounted(source, 1)
	for range 5 {
		source.Report(source.Next(), -1, "", false)
	}
	if isShort(source.Next()) {
		t.Error("prompts became short")
	}
}
