package loadgen

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/llmload/llmload/internal/secret"
	"github.com/llmload/llmload/loadgen/config"
	"github.com/llmload/llmload/loadgen/internal/transport"
)

// target is one of a Plan's, with its client and a recipe for each profile that sends to it.
type target struct {
	config.Target
	client  *transport.Client
	recipes map[string]*recipe
	// These two are set under models: all. embedding has what an embedding model gets in place of the recipes.
	modelFilter *regexp.Regexp
	embedding   map[string]*recipe
	// owner is nil but in the target of such a recipe.
	owner *target
}

// recipeOf is nil for a profile that does not send to the target.
func (t *target) recipeOf(profile string) *recipe {
	return cmp.Or(t.recipes[profile], t.embedding[profile])
}

// firstRecipe needs a target that has one.
func (t *target) firstRecipe() *recipe {
	return t.recipes[slices.Min(slices.Collect(maps.Keys(t.recipes)))]
}

// heartbeat is zero for a target that does not yield.
func (t *target) heartbeat() time.Duration {
	if t.Backoff == nil {
		return 0
	}
	return t.Backoff.Heartbeat
}

// Replica is one address of a discovered target. The zero Replica is a target's own URL.
type Replica struct {
	Name, Address string
}

// cutRank splits the name of a replica into its server's and its rank, if it has one.
func (t *target) cutRank(name string) (server, rank string) {
	mark := strings.LastIndexByte(name, '#')
	if !t.Ranked || mark < 0 {
		return name, ""
	}
	if _, err := strconv.ParseUint(name[mark+1:], 10, 16); err != nil {
		return name, ""
	}
	return name[:mark], name[mark+1:]
}

// keyOf is a target's API key, as it goes to the server at u.
func keyOf(t *config.Target, u *url.URL) transport.Key {
	key := transport.Key{Value: string(t.APIKey), File: t.APIKeyFile, Header: t.APIKeyHeader}
	if key.Header == "" {
		key.Header, key.Prefix = t.Dialect().KeyHeader(u)
	} else if strings.EqualFold(key.Header, "Authorization") {
		key.Prefix = "Bearer "
	}
	return key
}

func hasCredentials(t *config.Target) bool {
	return t.APIKey != "" || t.APIKeyFile != "" || t.HTTP.Authorizes() || t.HTTP.HTTPHeaders != nil
}

func newClient(t *config.Target, dial transport.Dial) (*transport.Client, error) {
	address := t.Endpoints("").Request
	if address.Scheme == "https" && t.HTTP.TLSConfig.CA+t.HTTP.TLSConfig.CAFile == "" {
		transport.LoadRoots()
	}
	own, host, _ := t.HTTP.WithoutHost()
	client, err := transport.NewClient(own, hasCredentials(t), dial)
	if err != nil {
		return nil, err
	}
	client.Host = host
	secret.Remember(append(client.Secrets(nil), secret.InURL(address)...)...)
	return client, nil
}

// HTTPClient returns a client with a valid target's TLS, proxy and auth settings and its API key, for
// requests beside the API. It serves all replicas.
func HTTPClient(t config.Target) (*http.Client, error) {
	client, err := newClient(&t, nil)
	if err != nil {
		return nil, err
	}
	return client.Plain(keyOf(&t, t.Endpoints("").Request)), nil
}
