package daemon

import (
	"fmt"
	"net/http"
)

// Handler serves the daemon's routes.
func (d *Daemon) Handler() http.Handler {
	routes := http.NewServeMux()
	routes.Handle("GET /{$}", d.page)
	routes.Handle("/status/", d.page)
	routes.Handle("GET /metrics", MetricsHandler(d.registry, d.log))
	routes.HandleFunc("GET /-/healthy", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "healthy") })
	routes.HandleFunc("GET /-/ready", d.serveReady)
	for path, act := range map[string]http.HandlerFunc{"reload": d.serveReload, "pause": d.servePause(true), "resume": d.servePause(false)} {
		if !d.options.Lifecycle {
			act = refuseLifecycle
		}
		routes.Handle("POST /-/"+path, act)
	}
	// A page in an operator's browser must not be able to pause the canary.
	return http.NewCrossOriginProtection().Handler(routes)
}

func (d *Daemon) serveReady(w http.ResponseWriter, _ *http.Request) {
	if !d.ready.Load() {
		http.Error(w, "starting or stopping", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ready")
}

func (d *Daemon) serveReload(w http.ResponseWriter, r *http.Request) {
	if err := d.Reload(r.Context()); err != nil {
		http.Error(w, "reload failed: "+err.Error(), http.StatusInternalServerError)
		return
	}
	fmt.Fprintln(w, "reloaded")
}

func (d *Daemon) servePause(paused bool) http.HandlerFunc {
	said := "resumed"
	if paused {
		said = "paused"
	}
	return func(w http.ResponseWriter, _ *http.Request) {
		d.engine.SetPaused(paused)
		d.log.Info(said)
		fmt.Fprintln(w, said)
	}
}

func refuseLifecycle(w http.ResponseWriter, _ *http.Request) {
	http.Error(w, "this route needs --web.enable-lifecycle", http.StatusForbidden)
}
