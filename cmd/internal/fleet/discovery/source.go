package discovery

import (
	"context"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/model"
	sd "github.com/prometheus/prometheus/discovery"
	"github.com/prometheus/prometheus/discovery/targetgroup"
	"go.yaml.in/yaml/v2"
)

const filePathLabel = model.MetaLabelPrefix + "filepath"

// source is one mechanism, and what it has found.
type source struct {
	mechanism  string
	discoverer sd.Discoverer
	answered   bool
	groups     map[string]*targetgroup.Group // by their Source
	settled    map[string]*targetgroup.Group // the groups behind the latest update
}

// answer is the groups that changed. A group without targets is gone.
type answer struct {
	from   *source
	groups []*targetgroup.Group
}

func newSource(config sd.Config, log *slog.Logger) (*source, error) {
	// The mechanisms insist on metrics of their own, which llmload does not export.
	unused := prometheus.NewRegistry()
	discoverer, err := config.NewDiscoverer(sd.DiscovererOptions{
		Logger:  log.With("discovery", config.Name()),
		Metrics: config.NewDiscovererMetrics(unused, sd.NewRefreshMetrics(unused)),
	})
	return &source{mechanism: config.Name(), discoverer: discoverer, groups: make(map[string]*targetgroup.Group)}, err
}

// discover starts the mechanism again if it gives up, as the file one does when inotify is exhausted.
func (s *source) discover(ctx context.Context, found chan<- []*targetgroup.Group) {
	for {
		s.discoverer.Run(ctx, found)
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Duration(defaultRefresh)):
		}
	}
}

func (s *source) forward(ctx context.Context, found <-chan []*targetgroup.Group, answers chan<- answer) {
	for {
		select {
		case <-ctx.Done():
			return
		case groups := <-found:
			// DNS sends a group for each name that was answered, so none means an outage.
			if len(groups) == 0 && s.mechanism == "dns" {
				continue
			}
			select {
			case <-ctx.Done():
			case answers <- answer{s, groups}:
			}
		}
	}
}

func (s *source) take(groups []*targetgroup.Group) {
	s.answered = true
	for _, group := range groups {
		switch {
		case group == nil:
		case len(group.Targets) == 0:
			delete(s.groups, group.Source)
		default:
			s.groups[group.Source] = group
		}
	}
}

// settle accepts what has been found, but holds on to the groups of a file that is being written.
func (s *source) settle() {
	next := maps.Clone(s.groups)
	halfWritten := make(map[string]bool)
	for name, group := range s.settled {
		if s.mechanism != "file" || next[name] != nil {
			continue
		}
		path := string(group.Labels[filePathLabel])
		if _, known := halfWritten[path]; !known {
			halfWritten[path] = isHalfWrittenYAML(path)
		}
		if halfWritten[path] {
			next[name] = group
		}
	}
	s.settled = next
}

func (s *source) holding() bool { return len(s.settled) > len(s.groups) }

// isHalfWrittenYAML is needed because a file just truncated is valid YAML, which Prometheus takes
// for an empty list. It is not valid JSON.
func isHalfWrittenYAML(path string) bool {
	if strings.EqualFold(filepath.Ext(path), ".json") {
		return false
	}
	content, err := os.ReadFile(path)
	return err == nil && (len(content) == 0 || yaml.UnmarshalStrict(content, new([]*targetgroup.Group)) != nil)
}
