package daemon

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/llmload/llmload/internal/secret"
)

// Handler serves the daemon's routes.
func (d *Daemon) Handler() http.Handler {
	routes := http.NewServeMux()
	routes.Handle("GET /{$}", d.page)
	routes.Handle("/status/", d.page)
	d.evidence.Routes(routes)
	routes.Handle("GET /metrics", MetricsHandler(d.gatherer, d.log))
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
		http.Error(w, "reload failed: "+secret.Scrub(err.Error()), http.StatusInternalServerError)
		return
	}
	fmt.Fprintln(w, "reloaded")
}

// A target's pause always ends, so that none is forgotten.
const usualPause, longestPause = time.Hour, 7 * 24 * time.Hour

// servePause acts on the whole process if it is given neither a target nor a time.
func (d *Daemon) servePause(paused bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		targets, length, err := d.readPause(r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		said, until := "resumed", time.Time{}
		if paused {
			said, until = "paused", time.Now().Add(length)
		}
		whole := len(r.Form) == 0
		if whole {
			d.engine.SetPaused(paused)
		} else if paused {
			said += " until " + until.UTC().Format(time.RFC3339)
		}
		for _, target := range targets {
			if !whole || !paused {
				d.engine.PauseTarget(target, until)
			}
		}
		d.log.Info(said, "target", strings.Join(r.Form["target"], ","))
		fmt.Fprintln(w, said)
	}
}

// readPause returns all targets if none is named. A slip in a name must not pause them all.
func (d *Daemon) readPause(r *http.Request) (targets []string, length time.Duration, err error) {
	if r.Form, err = url.ParseQuery(r.URL.RawQuery); err != nil {
		return nil, 0, err
	}
	if body := r.PostFormValue("target"); body != "" {
		return nil, 0, errors.New("give target and for in the query, not the body")
	}
	for key := range r.Form {
		if key != "target" && key != "for" {
			return nil, 0, fmt.Errorf("unknown parameter %q; use target and for", key)
		}
	}
	asked, err := model.ParseDuration(cmp.Or(r.Form.Get("for"), model.Duration(usualPause).String()))
	if length = time.Duration(asked); err != nil || length <= 0 || length > longestPause {
		return nil, 0, errors.New("for must be a duration of up to 7d, such as 30m")
	}
	for _, t := range d.fleet.Targets() {
		targets = append(targets, t.Name)
	}
	for _, name := range r.Form["target"] {
		if !slices.Contains(targets, name) {
			return nil, 0, fmt.Errorf("there is no target named %q", name)
		}
	}
	if named := r.Form["target"]; named != nil {
		targets = named
	}
	return targets, length, nil
}

func refuseLifecycle(w http.ResponseWriter, _ *http.Request) {
	http.Error(w, "this route needs --web.enable-lifecycle", http.StatusForbidden)
}
