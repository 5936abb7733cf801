package report

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	summaryFile      = "summary.json"
	pageFile         = "report.html"
	stageFile        = "stage_%d.json"
	stageRowsFile    = "stages.csv"
	requestLinesFile = "requests.jsonl"
	requestRowsFile  = "requests.csv"
	responsesFile    = "responses.jsonl"
)

// Dir is the folder of one report.
type Dir struct {
	Path string
	// Names lists the files that have been written.
	Names []string
}

// OpenDir makes the folder and tries a write, so that no run is spent before a fault shows.
func OpenDir(path string) (*Dir, error) {
	if err := os.MkdirAll(path, 0o777); err != nil {
		return nil, fmt.Errorf("making the report folder: %w; choose another with --report.dir", err)
	}
	dir := &Dir{Path: path}
	trial, err := dir.create(summaryFile)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another folder with --report.dir", err)
	}
	return dir, errors.Join(trial.file.Close(), os.Remove(trial.file.Name()))
}

// pendingFile is written under a hidden name, and takes its own only once it is whole.
type pendingFile struct {
	*bufio.Writer
	file *os.File
	dir  *Dir
	name string
}

func (d *Dir) create(name string) (*pendingFile, error) {
	file, err := os.Create(filepath.Join(d.Path, "."+name+"."+rand.Text()))
	if err != nil {
		return nil, fmt.Errorf("writing to the report folder: %w", err)
	}
	return &pendingFile{bufio.NewWriterSize(file, 64<<10), file, d, name}, nil
}

// finish gives the file its name, or removes it if it failed to be written.
func (p *pendingFile) finish(failure error) error {
	if p == nil {
		return nil
	}
	path := filepath.Join(p.dir.Path, p.name)
	err := cmp.Or(failure, p.Flush(), p.file.Sync(), p.file.Close())
	if err == nil {
		err = os.Rename(p.file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(p.file.Name()) // The first error is the one to tell.
		return fmt.Errorf("writing %s: %w", path, err)
	}
	p.dir.Names = append(p.dir.Names, p.name)
	return nil
}

func (d *Dir) write(name string, content func(io.Writer) error) error {
	file, err := d.create(name)
	if err != nil {
		return err
	}
	return file.finish(content(file))
}

func (d *Dir) writeJSON(name string, value any) error {
	return d.write(name, func(out io.Writer) error {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(value)
	})
}

// stageDocument is a stage's own file.
type stageDocument struct {
	FormatVersion int    `json:"format_version"`
	Version       string `json:"llmload_version"`
	Stage
	Config json.RawMessage `json:"config"`
}

// WriteStage writes a stage's file, so that a run that is killed later keeps it.
func (d *Dir) WriteStage(run *Run, stage Stage) error {
	document := stageDocument{formatVersion, run.options.Version, stage, run.options.Config}
	return d.writeJSON(fmt.Sprintf(stageFile, stage.Index), document)
}

// Write writes as many of the report's files as it can, and removes those left by an earlier run.
func (d *Dir) Write(report *Report, rows bool) error {
	faults := []error{d.writeJSON(summaryFile, report), d.write(pageFile, report.writePage)}
	if rows {
		faults = append(faults, d.write(stageRowsFile, report.writeStageRows))
	}
	return errors.Join(append(faults, d.removeStale())...)
}

func (d *Dir) removeStale() error {
	entries, err := os.ReadDir(d.Path)
	for _, entry := range entries {
		if name := entry.Name(); !slices.Contains(d.Names, name) && d.isOurs(name) {
			err = errors.Join(err, os.Remove(filepath.Join(d.Path, name)))
		}
	}
	return err
}

// isOurs goes by a file's name and its first bytes: a user's own requests.csv may be in the folder.
func (d *Dir) isOurs(name string) bool {
	var index int
	_, _ = fmt.Sscanf(name, stageFile, &index) // Any other name fails the comparison below.
	known := []string{fmt.Sprintf(stageFile, index), stageRowsFile, requestLinesFile, requestRowsFile, responsesFile}
	if !slices.Contains(known, name) {
		return false
	}
	file, err := os.Open(filepath.Join(d.Path, name))
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 32))
	return strings.HasPrefix(strings.TrimLeft(string(start), "{\n \""), "format_version")
}
