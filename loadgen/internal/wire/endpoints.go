package wire

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"
)

const azureDeployments = "/openai/deployments"

// Endpoints are the places on one server that a dialect uses.
type Endpoints struct {
	// Request takes streamed requests, and Unary the others. Most dialects have one URL for both.
	Request, Unary *url.URL
	// Models lists what the server serves, and Loaded which of those an Ollama has in memory.
	Models, Loaded *url.URL
	// Base is beside the API, where /metrics would be. It has no query and no trailing slash.
	Base *url.URL
	// Deployment is the name in an Azure deployment's URL. It decides the model, whatever Models lists.
	Deployment string
}

// Resolve finds the endpoints from a URL as people type it: a host, a path prefix, an SDK's base
// URL, or the full path of this dialect or another.
func (d *Dialect) Resolve(u *url.URL) Endpoints {
	root := d.versionRoot(u)
	base, listing, deployment := root, root, ""
	switch parent := parentOf(root); {
	case isVersion(path.Base(root)):
		base = parent
	case strings.HasSuffix(parent, azureDeployments):
		base, listing = parentOf(parent), parentOf(parent)
		deployment, _ = url.PathUnescape(path.Base(root)) // EscapedPath is always valid
		if d == &responses {                              // which Azure serves beside its deployments
			root = base
		}
	}
	if !d.versioned {
		root, listing = base, base
	}
	endpoints := Endpoints{
		Request:    withPath(u, root+d.path),
		Unary:      withPath(u, root+cmp.Or(d.unaryPath, d.path)),
		Models:     withPath(u, listing+d.modelsPath),
		Loaded:     withPath(u, base+"/api/ps"),
		Base:       withPath(u, base),
		Deployment: deployment,
	}
	endpoints.Base.RawQuery, endpoints.Base.ForceQuery = "", false
	return endpoints
}

// ResolveFor is Resolve for any dialect, some of which have the model in their URL.
func (d *Dialect) ResolveFor(u *url.URL, model string) Endpoints {
	if d.locate == nil {
		return d.Resolve(u)
	}
	base, streamed, unary, name := d.locate(strings.TrimRight(u.EscapedPath(), "/"), model)
	endpoints := Endpoints{
		Request:    withPath(u, streamed),
		Unary:      withPath(u, unary),
		Base:       withPath(u, base),
		Deployment: name,
	}
	endpoints.Base.RawQuery, endpoints.Base.ForceQuery = "", false
	return endpoints
}

// versionRoot is the path that OpenAI's SDKs call the base URL: what comes before /chat/completions.
func (d *Dialect) versionRoot(u *url.URL) string {
	typed := strings.TrimRight(u.EscapedPath(), "/")
	if root, ok := strings.CutSuffix(typed, chat.path); ok {
		return root
	}
	if base, ok := strings.CutSuffix(typed, "/api/generate"); ok && d == &ollama {
		return base + "/v1"
	}
	for _, other := range dialects() {
		for _, suffix := range []string{other.path, other.unaryPath, other.modelsPath} {
			before, ok := strings.CutSuffix(typed, suffix)
			switch {
			case !ok || suffix == "":
			case other.versioned && (isVersionRoot(before) || suffix == d.path):
				return before
			case !other.versioned && (other == d || suffix != other.modelsPath):
				return before + "/v1"
			}
		}
	}
	switch {
	case isVersionRoot(typed):
		return typed
	case typed == "" && isAzureHost(u) && d != &anthropic:
		return "/openai/v1"
	case d == &ollama:
		return strings.TrimSuffix(typed, "/api") + "/v1"
	}
	return typed + "/v1"
}

// isVersionRoot knows /v1, Azure's deployments, and the likes of Google's /v1beta/openai.
func isVersionRoot(p string) bool {
	last := path.Base(p)
	if last == "openai" || last == "openapi" {
		if slices.ContainsFunc(strings.Split(p, "/"), isVersion) {
			return true
		}
	}
	return isVersion(last) || strings.HasSuffix(parentOf(p), azureDeployments)
}

// isVersion accepts v1, v4, v1beta and v1alpha2, but not a prefix such as v100-pool.
func isVersion(segment string) bool {
	if len(segment) < 2 || segment[0] != 'v' || segment[1] < '1' || segment[1] > '9' {
		return false
	}
	stage := strings.TrimRight(segment[2:], "0123456789")
	return len(segment) == 2 || stage == "alpha" || stage == "beta"
}

func parentOf(p string) string { return p[:max(0, strings.LastIndexByte(p, '/'))] }

func withPath(u *url.URL, escaped string) *url.URL {
	changed := *u
	changed.Path, _ = url.PathUnescape(escaped) // cut from EscapedPath at slashes, so valid
	changed.RawPath, changed.Fragment, changed.RawFragment = escaped, "", ""
	return &changed
}

func isAzureHost(u *url.URL) bool {
	host := strings.ToLower(u.Hostname())
	return slices.ContainsFunc(
		[]string{".openai.azure.com", ".openai.azure.us", ".cognitiveservices.azure.com", ".services.ai.azure.com"},
		func(domain string) bool { return strings.HasSuffix(host, domain) })
}

// KeyHeader names the header that carries an API key to u, and what goes before the key in it.
func (d *Dialect) KeyHeader(u *url.URL) (name, prefix string) {
	switch {
	case d.keyHeader != "":
		return d.keyHeader, ""
	case isAzureHost(u) || strings.Contains(u.Path, azureDeployments+"/"):
		return "Api-Key", ""
	}
	return "Authorization", "Bearer "
}
