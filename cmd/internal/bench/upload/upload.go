// Package upload copies reports to S3 and Google Cloud Storage. Endpoints and keys come from each
// cloud's standard environment variables, or else from the machine's identity.
package upload

import (
	"context"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/llmload/llmload/internal/weburl"
)

const (
	attempts = 3
	// A file may take fileTimeout, and a second more for each slowestBytesPerSecond of its size.
	fileTimeout           = time.Minute
	slowestBytesPerSecond = 100_000
	credentialsTimeout    = 10 * time.Second
)

// A Destination is a bucket, and a prefix for the names of objects in it.
type Destination struct {
	scheme, bucket, prefix string
	// endpoint and region override the environment's.
	endpoint, region string
}

// Parse reads s3://bucket/prefix or gs://bucket/prefix, and after a question mark the options
// endpoint and region. It sends nothing.
func Parse(text string) (Destination, error) {
	// As in the clouds' own tools, the prefix is taken as it is written, with no percent escapes.
	text, query, _ := strings.Cut(strings.TrimSpace(text), "?")
	scheme, rest, _ := strings.Cut(text, "://")
	bucket, prefix, _ := strings.Cut(rest, "/")
	options, err := url.ParseQuery(query)
	d := Destination{
		scheme: strings.ToLower(scheme), bucket: bucket, prefix: strings.Trim(path.Clean("/"+prefix), "/"),
		endpoint: options.Get("endpoint"), region: options.Get("region"),
	}
	options.Del("endpoint")
	options.Del("region")
	switch {
	case strings.Contains(text, "@") && (strings.Contains(bucket, ":") || strings.Contains(bucket, "@")):
		return Destination{}, errors.New("an upload's URL can't hold keys: put them in the environment")
	case d.scheme != "s3" && d.scheme != "gs":
		return Destination{}, fmt.Errorf("can't upload to %q: write s3://bucket/prefix or gs://bucket/prefix", text)
	case !regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9._-]{1,220}[a-zA-Z0-9]$`).MatchString(bucket):
		return Destination{}, fmt.Errorf("can't upload to %q: %q is not a bucket's name; "+
			"a server's address goes in AWS_ENDPOINT_URL or STORAGE_EMULATOR_HOST", text, bucket)
	case err != nil || len(options) > 0:
		return Destination{}, fmt.Errorf("can't upload to %q: the only options are endpoint and region", text)
	case d.endpoint != "":
		if _, err := d.findEndpoint("https"); err != nil {
			return Destination{}, fmt.Errorf("can't upload to %q: %w", text, err)
		}
	}
	return d, nil
}

func (d Destination) String() string { return d.scheme + "://" + path.Join(d.bucket, d.prefix) }

// An object is one file on its way to a bucket.
type object struct {
	bucket, name, contentType string
	file                      *os.File
	size                      int64
}

type putFunc func(context.Context, object) error

// Upload copies the named files of dir, in order, and stops at the first that fails.
func (d Destination) Upload(ctx context.Context, dir string, names []string) error {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	defer transport.CloseIdleConnections()
	connect := d.connectS3
	if d.scheme == "gs" {
		connect = d.connectGCS
	}
	put, err := connect(ctx, transport)
	if err != nil {
		return fmt.Errorf("uploading to %s: %w; the files are kept in %s", d, err, dir)
	}
	for i, name := range names {
		if err := d.uploadFile(ctx, put, dir, name); err != nil {
			return fmt.Errorf("uploading %s (%d of %d) to %s: %w; the files are kept in %s",
				name, i+1, len(names), d, err, dir)
		}
	}
	return nil
}

func (d Destination) uploadFile(ctx context.Context, put putFunc, dir, name string) error {
	file, err := os.Open(filepath.Join(dir, name))
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, fileTimeout+time.Duration(info.Size()/slowestBytesPerSecond)*time.Second)
	defer cancel()
	return put(ctx, object{d.bucket, path.Join(d.prefix, filepath.ToSlash(name)), contentType(name), file, info.Size()})
}

func contentType(name string) string {
	extension := filepath.Ext(name)
	if extension == ".jsonl" {
		return "application/x-ndjson"
	}
	if known := mime.TypeByExtension(extension); known != "" {
		return known
	}
	return "application/octet-stream"
}

// findEndpoint reads the destination's own, or else the first of the variables that is set, or returns nil.
func (d Destination) findEndpoint(defaultScheme string, variables ...string) (*url.URL, error) {
	source, text := "endpoint", d.endpoint
	for _, variable := range variables {
		if text == "" {
			source, text = variable, strings.TrimSpace(os.Getenv(variable))
		}
	}
	if text == "" {
		return nil, nil
	}
	if !strings.Contains(text, "://") {
		text = defaultScheme + "://" + text
	}
	u, err := weburl.Parse(strings.TrimRight(text, "/"))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	if u.User != nil || u.Path != "" {
		return nil, fmt.Errorf("%s must be like https://host:port, with no path and no keys", source)
	}
	return u, nil
}
