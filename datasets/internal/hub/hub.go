// Package hub downloads dataset files from the Hugging Face hub into a cache.
package hub

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	partSuffix = ".part"
	// abandonedAfter is far past stallTimeout: no process is still writing a part this old.
	abandonedAfter = time.Hour
)

// Fetch returns the path of the file's copy in the cache, and downloads it first if there is none.
// A file enters the cache only when it is whole, and the hub is never asked about it again: a canary's
// prompts shouldn't change, nor its restart fail, because of a third party.
func Fetch(ctx context.Context, address Address, maxBytes int64) (string, error) {
	location, err := address.url()
	if err != nil {
		return "", err
	}
	path, err := address.cachePath(location)
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	offline := strings.ToLower(strings.TrimSpace(os.Getenv("HF_HUB_OFFLINE")))
	if slices.Contains([]string{"1", "on", "yes", "true"}, offline) {
		return "", errors.New("the file is not in the cache, and HF_HUB_OFFLINE says to stay offline: " +
			"unset it once, or give a local path")
	}
	part, err := createPart(path)
	if err != nil {
		return "", fmt.Errorf("writing to the cache: %w: set HF_HOME to a folder that can be written", err)
	}
	defer os.Remove(part.Name())
	defer part.Close()

	d := &download{location: location, token: strings.TrimSpace(os.Getenv("HF_TOKEN")), part: part, maxBytes: maxBytes}
	if err := d.run(ctx); err != nil {
		return "", fmt.Errorf("downloading from %s: %w", location.Host, err)
	}
	if err := errors.Join(part.Sync(), part.Close()); err != nil {
		return "", fmt.Errorf("writing to the cache: %w", err)
	}
	return path, os.Rename(part.Name(), path)
}

// createPart also clears what killed processes left behind.
func createPart(path string) (*os.File, error) {
	folder := filepath.Dir(path)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	entries, _ := os.ReadDir(folder) // tidying is best effort
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && strings.HasSuffix(entry.Name(), partSuffix) && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
	return os.CreateTemp(folder, "*"+partSuffix)
}
