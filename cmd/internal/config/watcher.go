package config

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/llmload/llmload/internal/filestamp"
	"github.com/llmload/llmload/internal/shortage"
)

const (
	// settleTime parts the two reads that must agree, since half a file can be valid YAML.
	settleTime = 200 * time.Millisecond
	// pollInterval covers what a folder's events miss: datasets, links to elsewhere, network disks.
	pollInterval = time.Second
	// eventPause keeps a busy folder, such as one with a log in it, from making the watcher spin.
	eventPause = 50 * time.Millisecond
)

// Version is the config at one moment, or why it could not be had.
type Version struct {
	Config *Config
	Err    error
}

// Watcher follows a config file and the datasets that it names. It is for one goroutine.
type Watcher struct {
	path string
	// parsed is the version with the content sum. handed marks the last that was handed out.
	sum    [sha256.Size]byte
	parsed Version
	handed string
}

// NewWatcher reads the file for the first time.
func NewWatcher(path string) (*Watcher, Version) {
	w := &Watcher{path: path}
	w.handed = w.look()
	return w, w.parsed
}

// look reads the file, and returns a mark that changes with it and with its datasets.
func (w *Watcher) look() string {
	data, err := Read(w.path)
	if w.handed != "" && shortage.Caused(err) {
		return w.handed
	}
	if err != nil {
		w.sum, w.parsed = [sha256.Size]byte{}, Version{Err: err}
		return err.Error()
	}
	if sum := sha256.Sum256(data); sum != w.sum {
		w.sum = sum
		if w.parsed.Config, w.parsed.Err = Parse(w.path, data); w.parsed.Err == nil {
			w.parsed.Config.DefaultToCanary()
		}
	}
	mark := fmt.Sprintf("%x", w.sum)
	if w.parsed.Err == nil {
		mark += filestamp.Of(w.parsed.Config.files()...)
	}
	return mark
}

// Run calls changed with each new version once it has settled, until ctx ends. A request gets a
// version whether or not anything has changed, and is passed on with it.
func (w *Watcher) Run(ctx context.Context, requests <-chan chan<- error, changed func(Version, chan<- error)) {
	var events <-chan fsnotify.Event
	var faults <-chan error
	// Without events, as when the system has no watches left, the poll still serves.
	if folder, err := fsnotify.NewWatcher(); err == nil {
		defer folder.Close()
		if folder.Add(filepath.Dir(w.path)) == nil {
			events, faults = folder.Events, folder.Errors
		}
	}
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	for {
		var request chan<- error
		select {
		case <-ctx.Done():
			return
		case request = <-requests:
		case <-poll.C:
		case <-faults:
		case <-events:
			drain(ctx, events)
		}
		// A pipe gave its content once, and has no more.
		if info, err := os.Stat(w.path); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
			if request != nil {
				request <- fmt.Errorf("%s is not a regular file, so it cannot be read again", w.path)
			}
			continue
		}
		if w.settle(ctx, request != nil) {
			changed(w.parsed, request)
		}
	}
}

// settle reports whether there is a version to hand out.
func (w *Watcher) settle(ctx context.Context, forced bool) bool {
	for before, mark := "", w.look(); forced || mark != w.handed; before, mark = mark, w.look() {
		if mark == before {
			w.handed = mark
			return true
		}
		select {
		case <-time.After(settleTime):
		case <-ctx.Done():
			return false
		}
	}
	return false
}

func drain(ctx context.Context, events <-chan fsnotify.Event) {
	for pause := time.After(eventPause); ; {
		select {
		case <-events:
		case <-pause:
			return
		case <-ctx.Done():
			return
		}
	}
}
