package main

import (
	"io"
	"net/http"
)

const maxPushAnswerBytes = 64 << 10

// boundPushAnswers replaces a global because the push library takes no client of ours, and keeps
// all of a refusal's body. Call it before anything is sent.
func boundPushAnswers() { http.DefaultTransport = briefRefusals{http.DefaultTransport} }

type briefRefusals struct {
	next http.RoundTripper
}

func (b briefRefusals) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := b.next.RoundTrip(request)
	if err == nil && response.StatusCode/100 != 2 {
		response.Body = struct {
			io.Reader
			io.Closer
		}{io.LimitReader(response.Body, maxPushAnswerBytes), response.Body}
	}
	return response, err
}
