package push

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/prometheus/common/config"
	"github.com/prometheus/common/version"

	"github.com/llmload/llmload/internal/origin"
	"github.com/llmload/llmload/internal/secret"
)

const (
	minTimeout     = 5 * time.Second
	maxTimeout     = 30 * time.Second
	maxRetryAfter  = time.Minute
	maxAnswerBytes = 64 << 10
	// anyAddress is never dialled: the receiver puts its own in each request.
	anyAddress = "http://receiver.invalid"
)

// receiver is an http.RoundTripper to the push URL. It does what the library for remote write does not: it uses the URL
// as it is and keeps it out of errors, and it bounds an attempt, its answer and the wait that the answer asks for.
type receiver struct {
	address  *url.URL
	header   http.Header
	secrets  []string
	interval time.Duration
	client   *http.Client

	lastAnswerTook atomic.Int64
}

func newReceiver(address *url.URL, headers map[string]config.Secret, interval time.Duration) *receiver {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = writesAtOnce
	r := &receiver{
		address:  address,
		header:   http.Header{"User-Agent": {"llmload/" + version.Version}},
		secrets:  secret.InURL(address),
		interval: interval,
		client:   &http.Client{Transport: transport, CheckRedirect: origin.Keep},
	}
	for name, value := range headers {
		r.header.Set(name, string(value))
		r.secrets = append(r.secrets, secret.InHeader(string(value))...)
	}
	return r
}

func (r *receiver) RoundTrip(request *http.Request) (*http.Response, error) {
	started := time.Now()
	ctx, cancel := context.WithTimeout(request.Context(), r.timeoutFor(request))
	defer cancel()
	request = request.Clone(ctx)
	request.URL, request.Host = r.address, r.address.Host
	maps.Copy(request.Header, r.header)
	response, err := r.client.Do(request)
	if err != nil {
		return nil, secret.WithoutURL(err)
	}
	r.lastAnswerTook.Store(int64(time.Since(started)))
	answer, _ := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes)) // The status decides.
	response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(answer))
	if moved, err := response.Location(); err == nil && response.StatusCode/100 != 2 {
		to := secret.SafeURL(moved.String())
		return nil, fmt.Errorf("%s: the receiver has moved to %s; push to that address", response.Status, to)
	}
	// Prometheus 2 refuses native histograms with a 500 unless they are turned on, and a retry would only repeat it.
	if response.StatusCode/100 == 5 && bytes.Contains(answer, []byte("native histograms are disabled")) {
		response.StatusCode = http.StatusBadRequest
	}
	response.Header.Set("Retry-After", strconv.Itoa(secondsToWait(response.Header.Get("Retry-After"))))
	return response, nil
}

// timeoutFor is short, so that a write which hangs is soon tried again, unless the receiver may only be slow.
func (r *receiver) timeoutFor(request *http.Request) time.Duration {
	if request.Header.Get("Retry-Attempt") != "" {
		return maxTimeout
	}
	return min(max(r.interval, minTimeout, 2*time.Duration(r.lastAnswerTook.Load())), maxTimeout)
}

func secondsToWait(retryAfter string) int {
	seconds, _ := strconv.Atoi(retryAfter)
	if date, err := http.ParseTime(retryAfter); err == nil {
		seconds = int(time.Until(date).Seconds())
	}
	return min(max(seconds, 0), int(maxRetryAfter.Seconds()))
}
