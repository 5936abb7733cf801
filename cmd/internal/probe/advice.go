package probe

import (
	"net/http"
	"strings"

	"github.com/llmload/llmload/loadgen"
)

const checkAPI = "Check that the URL is the model server's and not a login page's, and that --api names the API that it speaks."

var adviceByClass = map[loadgen.Class]string{
	loadgen.ClassDNS:               "Check the host's name. A Kubernetes Service's name resolves only inside its cluster.",
	loadgen.ClassConnect:           "Check the host and the port, that the server has finished starting, and whether it wants https://.",
	loadgen.ClassTLS:               "If the server speaks plain HTTP, use http://. For a private CA or a client certificate, set http.tls_config in a config file.",
	loadgen.ClassRateLimited:       "The server or its gateway is limiting this key. Wait, or give the canary a key with a quota of its own.",
	loadgen.ClassServerError:       "The server or a proxy before it failed. Look for the request ID in their logs.",
	loadgen.ClassTimeout:           "Look at the server's queue. If long replies are usual, raise the timeout.",
	loadgen.ClassFirstTokenTimeout: "Look at the server's queue. It may also be loading its model, or be behind a proxy that buffers the stream.",
	loadgen.ClassStall:             "The server stopped in mid-reply. Look for the request ID in its log.",
	loadgen.ClassStreamError:       "The server gave up in mid-reply. Look for the request ID in its log.",
	loadgen.ClassTruncated:         "Something closed the connection early. Look at the server's log, and at the timeouts of any proxy before it.",
	loadgen.ClassEmpty:             "The model stopped at once. Try request.ignore_eos in a config file, or --api=completions for a model with no chat template.",
	loadgen.ClassMalformed:         checkAPI,
	loadgen.ClassTooLarge:          checkAPI,
}

// advice says what to try next, if anything.
func (f *Finding) advice() string {
	switch {
	case f.Class == loadgen.ClassAuth && f.target.APIKey == "" && f.target.APIKeyFile == "":
		return "No API key was sent. Give one in LLMLOAD_API_KEY, or with --api-key-file."
	case f.Class == loadgen.ClassAuth:
		return "The API key was refused. Check that it is current, may use this model, and has credit left. If it belongs in another header, set api_key_header in a config file."
	case f.Class == loadgen.ClassClientError:
		return f.adviseOnRefusal()
	}
	return adviceByClass[f.Class]
}

func (f *Finding) adviseOnRefusal() string {
	message := strings.ToLower(f.Message)
	mentions := func(word string) bool { return strings.Contains(message, word) }
	switch {
	case f.Status < http.StatusBadRequest:
		return "Use the URL that the server redirects to; llmload follows no redirects unless http.follow_redirects is set."
	case f.flow.Model == "":
		return "The server lists no models there. Check the URL and --api, or name the model with --model."
	case mentions("context") || mentions("too long"):
		return "The prompt and its reply don't fit the model's context. Lower dataset.prompt_tokens or dataset.output_tokens in a config file."
	case f.target.MaxTokensField != "" && mentions(f.target.MaxTokensField):
		return "Leave out --max-tokens-field, and llmload will find which the server takes."
	case mentions("chat template"):
		return "Try --api=completions."
	case mentions("model"):
		return "Check the model's name, or leave out --model to use the first that the server lists."
	}
	return checkAPI
}
