// Build writes the dashboards' JSON into the current folder. `make generate` runs it.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path"

	"github.com/llmload/llmload/internal/promql"
)

func main() {
	if err := write(); err != nil {
		fmt.Fprintln(os.Stderr, "building the dashboards:", err)
		os.Exit(1)
	}
}

func write() error {
	files, err := render()
	if err != nil {
		return err
	}
	for name, content := range files {
		if err := os.WriteFile(name, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// render returns the JSON of every dashboard by its path.
func render() (map[string][]byte, error) {
	files := make(map[string][]byte)
	for folder, edits := range map[string][]promql.Edit{
		".":      {promql.FirstErrors},
		"native": {promql.FirstErrors, promql.NativeHistograms},
	} {
		for _, b := range []board{sloBoard(), latencyBoard(), fleetBoard()} {
			built, err := b.build(edits)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", b.uid, err)
			}
			var out bytes.Buffer
			encoder := json.NewEncoder(&out)
			encoder.SetIndent("", "  ")
			encoder.SetEscapeHTML(false)
			if err := encoder.Encode(built); err != nil {
				return nil, fmt.Errorf("%s: %w", b.uid, err)
			}
			files[path.Join(folder, b.uid+".json")] = out.Bytes()
		}
	}
	return files, nil
}
