package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/llmload/llmload/internal/text"
)

// maxReportBytes is far above what a run of the most stages writes.
const maxReportBytes = 256 << 20

// Open reads a report from its folder or its summary.json.
func Open(path string) (*Report, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, summaryFile)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("reading a report: %w", err)
	}
	defer file.Close()
	report, err := decode(file, maxReportBytes)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	return report, nil
}

func decode(file io.Reader, limit int) (*Report, error) {
	data, err := text.Read(file, limit)
	if err != nil {
		return nil, err
	}
	report := new(Report)
	err = json.Unmarshal(data, report)
	switch {
	case report.FormatVersion > formatVersion:
		return nil, fmt.Errorf("its format is version %d, and this llmload reads up to %d; use a newer one",
			report.FormatVersion, formatVersion)
	case err != nil:
		return nil, fmt.Errorf("it is not a whole summary.json from llmload bench: %w", err)
	case report.FormatVersion < 1 || report.Result == "":
		return nil, errors.New("it is not a summary.json from llmload bench; give that file or its folder")
	}
	return report, nil
}
