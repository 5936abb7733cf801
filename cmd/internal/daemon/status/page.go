// Package status is the daemon's status page: an observer of the engine that keeps the last
// fifteen minutes, and the handler that shows them.
package status

import (
	"embed"
	"encoding/json"
	"net/http"
	"sync"
	"time"

	"github.com/llmload/llmload/collector"
	"github.com/llmload/llmload/loadgen"
)

// Options are what the page cannot learn from the traffic.
type Options struct {
	Version string
	// State is called for each view, with none of the page's locks held.
	State func() State
	// Loads gives the latest readings of a replica's server, the oldest first. It is called as State is.
	Loads func(target, replica string) []collector.Load
	// Faults is nil but in the demo.
	Faults Faults
}

// State is the daemon's own.
type State struct {
	// ConfigFile is empty when there is none.
	ConfigFile  string
	LoadedAt    time.Time
	ReloadError string
	Paused      bool
	Targets     map[string]Target
}

// Target is what the daemon knows of one.
type Target struct {
	Replicas       int
	DiscoveryError string
	PausedUntil    time.Time
	ScaleToZero    bool
	// Backends names the target that probes a gateway's servers directly.
	Backends string
	Unprobed []loadgen.Unprobed
}

// Faults lets the page break simulated servers.
type Faults interface {
	// Kinds lists the faults. The empty kind, which is health, is not among them.
	Kinds() []string
	Servers() []SimulatedServer
	Set(server, kind string) error
}

// SimulatedServer is a server whose fault can be switched.
type SimulatedServer struct {
	Name  string `json:"name"`
	Fault string `json:"fault"`
}

// Page is a loadgen.Observer, and an http.Handler for / and for what is under /status/.
type Page struct {
	options Options
	started time.Time
	handler http.Handler

	mu       sync.Mutex
	profiles map[profileKey]*profile
}

//go:embed assets
var assets embed.FS

// Trusted Types make the browser itself refuse to parse any string as markup.
const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
	"require-trusted-types-for 'script'"

// New returns a page that has seen no traffic.
func New(options Options) *Page {
	p := &Page{options: options, started: time.Now(), profiles: make(map[profileKey]*profile)}
	routes := http.NewServeMux()
	routes.Handle("GET /{$}", serveAsset("index.html", "text/html; charset=utf-8"))
	routes.Handle("GET /status/request", serveAsset("request.html", "text/html; charset=utf-8"))
	routes.Handle("GET /status/kept.css", serveAsset("kept.css", "text/css; charset=utf-8"))
	routes.Handle("GET /status/style.css", serveAsset("style.css", "text/css; charset=utf-8"))
	routes.Handle("GET /status/icon.svg", serveAsset("icon.svg", "image/svg+xml"))
	for _, script := range []string{"page", "card", "chart", "elements", "verdict", "kept", "request", "times"} {
		routes.Handle("GET /status/"+script+".js", serveAsset(script+".js", "text/javascript; charset=utf-8"))
	}
	routes.HandleFunc("GET /status/data.json", p.serveData)
	if options.Faults != nil {
		routes.HandleFunc("POST /status/fault", p.switchFault)
	}
	p.handler = http.NewCrossOriginProtection().Handler(routes)
	return p
}

func (p *Page) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", contentSecurityPolicy)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	p.handler.ServeHTTP(w, r)
}

// serveAsset is told the type because the system's own table can be wrong about scripts.
func serveAsset(name, contentType string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", contentType)
		http.ServeFileFS(w, r, assets, "assets/"+name)
	}
}

func (p *Page) serveData(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(p.view(r.URL.Query().Get("target"))) // A browser that has left needs no answer.
}

func (p *Page) switchFault(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	if err := p.options.Faults.Set(query.Get("server"), query.Get("kind")); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}
