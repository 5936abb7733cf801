package scrape

import (
	"context"
	"encoding/json"
	"io"
	"regexp"
	"time"
)

var releaseNumber = regexp.MustCompile(`^[\w.+-]{1,48}$`)

// versionOf asks a vLLM for its version, once in the life of its process. Other engines have it in their replies,
// or have no cheap page for it.
func (r *reader) versionOf(ctx context.Context, reading *Reading) string {
	page := reading.Page
	if page.Started != r.versioned && page.IsVLLM() && !page.Asleep && !r.continuity.mixed {
		r.versioned, r.version = page.Started, reading.Server.fetchVersion(ctx)
	}
	if page.Started != r.versioned {
		return ""
	}
	return r.version
}

// fetchVersion gives nothing for any failure, since a gateway may well hide the page.
func (s Server) fetchVersion(ctx context.Context) string {
	const patience, maxBytes = time.Second, 1 << 10
	if s.Base == nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	response, err := s.get(ctx, s.beside("version"), "application/json")
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	var answer struct{ Version string }
	if json.NewDecoder(io.LimitReader(response.Body, maxBytes)).Decode(&answer) != nil {
		return ""
	}
	return releaseNumber.FindString(answer.Version)
}
