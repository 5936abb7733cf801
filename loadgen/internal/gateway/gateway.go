// Package gateway reads what a gateway says of a request: who answered, and what it had to try first.
// It does no I/O, and is told the time.
package gateway

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// gateway has the reply headers of one kind. Any may be empty.
type gateway struct {
	backend string
	// decode turns that header's value into a name.
	decode func(string) string
	// retries and fallbacks are counts, and overhead is in milliseconds.
	retries, fallbacks, overhead string
	// reason is why it dropped a request.
	reason string
}

// gateways has those that usually stand further out first, since their replies may carry the others' headers.
// Dynamo names its workers in the body, which package wire reads.
var gateways = []gateway{
	{ // LiteLLM
		backend:   "X-Litellm-Model-Id",
		retries:   "X-Litellm-Attempted-Retries",
		fallbacks: "X-Litellm-Attempted-Fallbacks",
		overhead:  "X-Litellm-Overhead-Duration-Ms",
	},
	{backend: "X-Smg-Routed-Worker-Id", reason: "X-Smg-Error-Code"}, // smg
	{backend: "Target-Pod"}, // AIBrix
	{backend: "X-Session-Token", decode: podOf, reason: "X-Llm-D-Request-Dropped-Reason"}, // llm-d
}

// Account is what the headers of a reply say. Its text is the server's, and yet to be scrubbed.
type Account struct {
	// Backend is empty if none is named.
	Backend           string
	Retried, FellBack bool
	// Overhead is the gateway's own time, or 0.
	Overhead   time.Duration
	DropReason string
}

// Read takes the backend from the header that the user has named, if any, and else from a known gateway's.
func Read(header http.Header, backendHeader string) (a Account) {
	for _, g := range gateways {
		backend := valueOf(header, g.backend)
		if backend != "" && g.decode != nil {
			backend = g.decode(backend)
		}
		a.Backend = cmp.Or(a.Backend, backend)
		a.Retried = a.Retried || numberIn(header, g.retries) > 0
		a.FellBack = a.FellBack || numberIn(header, g.fallbacks) > 0
		a.Overhead += time.Duration(numberIn(header, g.overhead) * float64(time.Millisecond))
		a.DropReason = cmp.Or(a.DropReason, valueOf(header, g.reason))
	}
	if backendHeader != "" {
		a.Backend = header.Get(backendHeader)
	}
	a.Backend = withoutSecrets(a.Backend)
	return a
}

func valueOf(header http.Header, name string) string {
	if values := header[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}

// numberIn is 0 for anything but a count or a time that could be true.
func numberIn(header http.Header, name string) float64 {
	const most = 1e8
	text := valueOf(header, name)
	if text == "" {
		return 0
	}
	if number, err := strconv.ParseFloat(text, 64); err == nil && number > 0 && number < most {
		return number
	}
	return 0
}

var podName = regexp.MustCompile(`^[a-z0-9-]{1,63}/[a-z0-9.-]{1,253}$`)

// podOf passes only a namespace and a name, since other servers put a real session's secret in that header.
func podOf(token string) string {
	decoded, err := base64.StdEncoding.DecodeString(token)
	if err != nil || !podName.Match(decoded) {
		return ""
	}
	return string(decoded)
}

var rankSuffix = regexp.MustCompile(`@(\d{1,4})$`)

// withoutSecrets leaves of a URL only its host and port, which is how discovery names a replica too. Any other
// name loses what would be a user's or a query. A data-parallel rank is written as in a replica's name.
func withoutSecrets(name string) string {
	if !strings.ContainsAny(name, "@?#/") {
		return name
	}
	var rank string
	if found := rankSuffix.FindStringSubmatch(name); found != nil {
		name, rank = strings.TrimSuffix(name, found[0]), "#"+found[1]
	}
	scheme := strings.Index(name, "://")
	if scheme >= 0 {
		name = name[scheme+len("://"):]
	}
	// With an @ after either, there is no telling a password from a query.
	if query := strings.IndexAny(name, "?#"); query >= 0 && strings.Contains(name[query:], "@") {
		return Other
	} else if query >= 0 {
		name = name[:query]
	}
	name = name[strings.LastIndexByte(name, '@')+1:]
	if scheme >= 0 {
		name, _, _ = strings.Cut(name, "/")
	}
	return name + rank
}
