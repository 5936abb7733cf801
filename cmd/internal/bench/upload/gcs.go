package upload

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
)

const (
	storageScope = "https://www.googleapis.com/auth/devstorage.read_write"
	firstBackoff = 250 * time.Millisecond
)

func (d Destination) connectGCS(ctx context.Context, transport http.RoundTripper) (putFunc, error) {
	endpoint, err := d.findEndpoint("http", "STORAGE_EMULATOR_HOST")
	if err != nil {
		return nil, err
	}
	tokens, err := gcsTokens(ctx, transport, endpoint != nil)
	if err != nil {
		return nil, err
	}
	if tokens != nil {
		transport = &oauth2.Transport{Source: tokens, Base: transport}
	}
	if endpoint == nil {
		endpoint = &url.URL{Scheme: "https", Host: "storage.googleapis.com"}
	}
	// The token would follow a redirect to any host.
	client := &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return func(ctx context.Context, o object) error {
		for attempt := 1; ; attempt++ {
			transient, err := insertObject(ctx, client, endpoint, o)
			if !transient || attempt == attempts {
				return err
			}
			select {
			case <-time.After(firstBackoff << (attempt - 1)):
			case <-ctx.Done():
				return err
			}
		}
	}, nil
}

// gcsTokens returns nil for an emulator for which no credentials are named.
func gcsTokens(ctx context.Context, transport http.RoundTripper, emulated bool) (oauth2.TokenSource, error) {
	if token := strings.TrimSpace(os.Getenv("GOOGLE_OAUTH_ACCESS_TOKEN")); token != "" {
		return oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token}), nil
	}
	if emulated && os.Getenv("GOOGLE_APPLICATION_CREDENTIALS") == "" {
		return nil, nil
	}
	ctx = context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Transport: transport, Timeout: credentialsTimeout})
	return google.DefaultTokenSource(ctx, storageScope)
}

// insertObject makes one media upload of the JSON API.
func insertObject(ctx context.Context, client *http.Client, endpoint *url.URL, o object) (transient bool, err error) {
	target := endpoint.JoinPath("upload/storage/v1/b", o.bucket, "o")
	target.RawQuery = url.Values{"uploadType": {"media"}, "name": {o.name}}.Encode()
	content := io.NewSectionReader(o.file, 0, o.size)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target.String(), content)
	if err != nil {
		return false, err
	}
	request.ContentLength = o.size
	request.Header.Set("Content-Type", o.contentType)
	response, err := client.Do(request)
	if err != nil {
		return true, err
	}
	defer response.Body.Close()

	var reply struct {
		Size  json.Number
		Error struct{ Message string }
	}
	// A reply that isn't JSON has no size, and is refused below.
	_ = json.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(&reply)
	status := response.StatusCode
	if status/100 != 2 {
		transient = status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
		return transient, fmt.Errorf("%s: %.500q", response.Status, reply.Error.Message)
	}
	if size, err := reply.Size.Int64(); err != nil || size != o.size {
		return false, fmt.Errorf("the server didn't confirm that it stored %d bytes", o.size)
	}
	return false, nil
}
