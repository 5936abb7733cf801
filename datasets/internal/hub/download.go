package hub

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/llmload/llmload/internal/origin"
	"github.com/llmload/llmload/internal/retryafter"
	"github.com/llmload/llmload/internal/secret"
)

const (
	attempts  = 6
	firstWait = time.Second
	// longestWait is the hub's window for rate limits.
	longestWait  = 5 * time.Minute
	maxRedirects = 10
	stallTimeout = 30 * time.Second
)

var errStalled = fmt.Errorf("nothing arrived for %v", stallTimeout)

// passingError is worth another attempt after a wait: a transfer that broke off, or a hub that is busy.
type passingError struct {
	error
	wait time.Duration
}

func (e passingError) Unwrap() error { return e.error }

var (
	busyStatuses = []int{408, 429, 500, 502, 503, 504}
	// limitResets finds the seconds in a header such as RateLimit: "api";r=0;t=55.
	limitResets = regexp.MustCompile(`;\s*r=0\s*;\s*t=(\d{1,6})`)
)

// waitAfter is what a busy hub asks for, or else doubles with each refusal.
func (d *download) waitAfter(header http.Header) time.Duration {
	d.refusals++
	if match := limitResets.FindStringSubmatch(header.Get("RateLimit")); match != nil {
		seconds, _ := strconv.Atoi(match[1])
		return min(time.Duration(seconds+1)*time.Second, longestWait)
	}
	return cmp.Or(retryafter.Wait(header, time.Now(), longestWait), firstWait<<(d.refusals-1))
}

type download struct {
	location *url.URL
	token    string
	part     *os.File
	maxBytes int64

	refusals int
	written  int64
	etag     string // of the bytes written
	digest   string // the SHA-256 that the hub gives for a large file
}

func (d *download) run(ctx context.Context) error {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DisableCompression: true}
	defer transport.CloseIdleConnections()
	client := &http.Client{Transport: transport, CheckRedirect: d.redirect}
	for attempt := 1; ; attempt++ {
		err := d.attempt(ctx, client)
		if err == nil {
			return d.verify()
		}
		passing, ok := errors.AsType[passingError](err)
		if !ok || attempt == attempts || ctx.Err() != nil {
			return err
		}
		select {
		case <-time.After(passing.wait):
		case <-ctx.Done():
			return err
		}
	}
}

// redirect keeps the token from the storage hosts that large files are served by.
func (d *download) redirect(next *http.Request, before []*http.Request) error {
	if len(before) >= maxRedirects {
		return errors.New("too many redirects")
	}
	if digest := strings.Trim(next.Response.Header.Get("X-Linked-Etag"), `"`); len(digest) == 2*sha256.Size {
		d.digest = digest
	}
	if !origin.Same(next.URL, d.location) {
		next.Header.Del("Authorization")
	}
	return nil
}

func (d *download) attempt(ctx context.Context, client *http.Client) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(stallTimeout, func() { cancel(errStalled) })
	defer watchdog.Stop()

	reply, err := d.request(ctx, client)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if err := d.accept(reply); err != nil {
		return err
	}
	buffer := make([]byte, 256<<10)
	for {
		n, readErr := reply.Body.Read(buffer)
		watchdog.Reset(stallTimeout)
		if d.written+int64(n) > d.maxBytes {
			return d.tooLarge()
		}
		if _, err := d.part.WriteAt(buffer[:n], d.written); err != nil {
			return err
		}
		d.written += int64(n)
		if errors.Is(readErr, io.EOF) {
			return nil
		}
		if readErr != nil {
			return passingError{
				error: fmt.Errorf("the transfer broke off after %d bytes, and nothing was cached: %w",
					d.written, readErr),
			}
		}
	}
}

func (d *download) request(ctx context.Context, client *http.Client) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, d.location.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "llmload")
	if d.token != "" {
		request.Header.Set("Authorization", "Bearer "+d.token)
	}
	if d.written > 0 && strings.HasPrefix(d.etag, `"`) {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", d.written))
		request.Header.Set("If-Range", d.etag)
	}
	reply, err := client.Do(request)
	return reply, secret.WithoutURL(err) // a redirect's address is signed, and so a secret
}

// accept decides whether a reply is the file, or the rest of it.
func (d *download) accept(reply *http.Response) error {
	switch status := reply.StatusCode; {
	case status == http.StatusPartialContent &&
		strings.HasPrefix(reply.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", d.written)):
		return nil
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return fmt.Errorf("status %d: check the dataset's name, "+
			"and if it is private or gated, set HF_TOKEN to a token with access", status)
	case status == http.StatusNotFound:
		return errors.New("status 404: check the dataset's name, the revision and the file's path")
	case slices.Contains(busyStatuses, status):
		return passingError{fmt.Errorf("status %d: try again later", status), d.waitAfter(reply.Header)}
	case status != http.StatusOK:
		return fmt.Errorf("status %d: check HF_ENDPOINT and any proxy", status)
	case strings.HasPrefix(reply.Header.Get("Content-Type"), "text/html"):
		return errors.New("the reply is a web page: check HF_ENDPOINT and any proxy")
	case reply.ContentLength > d.maxBytes:
		return d.tooLarge()
	}
	d.written, d.etag = 0, reply.Header.Get("Etag")
	return d.part.Truncate(0)
}

func (d *download) tooLarge() error {
	return fmt.Errorf("the file is larger than the limit of %d MiB: choose a smaller one", d.maxBytes>>20)
}

func (d *download) verify() error {
	if d.digest == "" {
		return nil
	}
	hash := sha256.New()
	if _, err := io.Copy(hash, io.NewSectionReader(d.part, 0, d.written)); err != nil {
		return err
	}
	if !strings.EqualFold(hex.EncodeToString(hash.Sum(nil)), d.digest) {
		return errors.New("the file doesn't match the hub's SHA-256, and wasn't cached: try again")
	}
	return nil
}
