package loadgen

import (
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
)

const (
	listingTimeout  = 10 * time.Second
	maxListingBytes = 8 << 20
)

// listing is the model that a server lists first. Once known, it outlasts outages.
type listing struct {
	asking singleflight.Group

	mu    sync.Mutex
	model string
	stale bool
}

func (l *listing) known() (model string, fresh bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.model, l.model != "" && !l.stale
}

func (l *listing) learn(model string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.model, l.stale = model, false
}

// doubt makes the next send list again.
func (l *listing) doubt() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stale = true
}

// findModel moves the send to the flow of the server's model, if the config names none. It reports
// false if the server could not be asked, which is then the send's error.
func (s *send) findModel() bool {
	if !s.job.listsModel() {
		return true
	}
	listing := &s.job.replica.listing
	if _, fresh := listing.known(); !fresh {
		asked := time.Now()
		// Sends that come during a listing share it, so a slow server is not asked ever more often.
		shared, _, _ := listing.asking.Do("", func() (any, error) { return s.list(), nil })
		if result, _ := shared.(Result); result.Outcome != Success {
			result.ScheduleDelay, result.Sequence = max(0, asked.Sub(s.planned)), int(s.lane.sent.Add(1)-1)
			s.flow.used.Store(true)
			s.flow.recorder.Sent(result.ScheduleDelay)
			s.flow.recorder.Done(&result)
			return false
		}
		// The wait was for the server, and is no lateness of ours.
		s.planned = s.planned.Add(time.Since(asked))
	}
	s.lane.mu.Lock()
	defer s.lane.mu.Unlock()
	model, _ := listing.known()
	held := s.flow
	s.flow = s.job.adopt(s.lane, model)
	held.release()
	return true
}

func (s *send) list() Result {
	x := s.newExchange()
	defer x.close()
	route := s.job.route
	x.limits = Request{Timeout: min(listingTimeout, route.profile.Request.Timeout, route.profile.Request.FirstTokenTimeout)}
	header := route.header.Clone()
	header.Del("Content-Type")
	header.Set("Accept", "application/json")
	if x.prepare(http.MethodGet, s.job.replica.endpoints.Models, header, nil) && x.start() {
		x.readListing()
	}
	x.finish()
	if x.Outcome == Failure {
		x.Message = "listing the models: " + x.Message
	}
	return x.Result
}

func (x *exchange) readListing() {
	body, err := io.ReadAll(io.LimitReader(x.response.Body, maxListingBytes+1))
	switch {
	case err != nil:
		x.failOnCut(err)
		return
	case len(body) > maxListingBytes:
		x.fail(ClassTooLarge, fmt.Sprintf("the list is over %d MiB", maxListingBytes>>20))
		return
	}
	switch model, err := x.job.route.target.dialect().FirstModel(body); {
	case err != nil:
		x.fail(ClassMalformed, err.Error())
	case model == "" || !fitsLabel(model):
		x.fail(ClassMalformed, "the first model's name is not one short line")
	default:
		x.job.replica.listing.learn(model)
		x.Outcome = Success
	}
}
