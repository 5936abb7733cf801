package dashboards

import (
	"embed"
	"fmt"
	"path"
	"slices"
	"strings"
)

//go:generate go run ./internal/build

//go:embed *.json native/*.json
var files embed.FS

// Names lists the dashboards. The UID of each is "llmload-" and its name.
func Names() []string { return []string{"slo", "latency", "fleet"} }

// JSON returns a dashboard, for a Prometheus that stores classic histograms or native ones.
func JSON(name string, nativeHistograms bool) ([]byte, error) {
	if !slices.Contains(Names(), name) {
		return nil, fmt.Errorf("there is no dashboard %q; use one of %s", name, strings.Join(Names(), ", "))
	}
	file := "llmload-" + name + ".json"
	if nativeHistograms {
		file = path.Join("native", file)
	}
	return files.ReadFile(file)
}
