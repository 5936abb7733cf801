package simulator

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"
)

// FaultKind is a way to fail.
type FaultKind string

// The kinds of fault. Only completions are affected: the model list, /health and /metrics are not.
const (
	// Healthy is the absence of a fault.
	Healthy FaultKind = ""
	// SlowPrefill multiplies the prefill time by Factor.
	SlowPrefill FaultKind = "slow_prefill"
	// SlowDecode multiplies each decode step by Factor.
	SlowDecode FaultKind = "slow_decode"
	// RejectedDrafts divides the acceptance by Factor, on a server that has DraftTokens.
	RejectedDrafts FaultKind = "rejected_drafts"
	// NetworkDelay holds a request for Delay before the server, and so its metrics, see it.
	NetworkDelay FaultKind = "network_delay"
	// RateLimit answers 429, with Delay as the Retry-After.
	RateLimit FaultKind = "rate_limit"
	// ServerError answers 500.
	ServerError FaultKind = "server_error"
	// Unauthorized answers 401.
	Unauthorized FaultKind = "unauthorized"
	// Hang holds a request in the batch before its first token, until the fault is replaced.
	Hang FaultKind = "hang"
	// Stall is a Hang halfway through the reply.
	Stall FaultKind = "stall"
	// Cut drops the connection halfway through the reply.
	Cut FaultKind = "cut"
	// StreamError reports a dead engine halfway through the reply, inside the 200.
	StreamError FaultKind = "stream_error"
	// Corrupt replies on time and in good form, with one token repeated in place of the answer.
	Corrupt FaultKind = "corrupt"
	// Busier adds Factor requests a second from other users. Nothing is slower.
	Busier FaultKind = "busier"
	// ChangedModel moves the log-probabilities, as other weights would.
	ChangedModel FaultKind = "changed_model"
	// BrokenTools leaks tool calls as text, and ignores a schema for the answer.
	BrokenTools FaultKind = "broken_tools"
	// CorruptCache is Corrupt for a prompt that was partly in the prefix cache.
	CorruptCache FaultKind = "corrupt_cache"
	// StrayScript adds a Thai word to the reply.
	StrayScript FaultKind = "stray_script"
	// HungRank is a Hang for the requests that are pinned to the last rank.
	HungRank FaultKind = "hung_rank"
)

// FaultKinds lists every FaultKind but Healthy.
func FaultKinds() []FaultKind {
	return []FaultKind{
		SlowPrefill, SlowDecode, NetworkDelay, RateLimit, ServerError, Unauthorized,
		Hang, Stall, Cut, StreamError, Corrupt,
		Busier, ChangedModel, BrokenTools, CorruptCache, StrayScript, HungRank, RejectedDrafts,
	}
}

const (
	maxFaultFactor = 1000
	maxFaultDelay  = time.Hour
)

// Fault is what is wrong with a Server. The zero Fault is health.
type Fault struct {
	Kind FaultKind
	// Share is the part of the requests that it affects. Zero means all.
	Share float64
	// Factor is for SlowPrefill, SlowDecode, RejectedDrafts and Busier. Zero means 10.
	Factor float64
	// Delay is for NetworkDelay and RateLimit. Zero means a second.
	Delay time.Duration
}

type activeFault struct {
	Fault
	// replaced is closed when another fault takes this one's place.
	replaced chan struct{}
}

// SetFault replaces the fault for the requests that arrive from now on, and lets hung ones go on.
func (s *Server) SetFault(fault Fault) error {
	switch {
	case fault.Kind != Healthy && !slices.Contains(FaultKinds(), fault.Kind):
		return fmt.Errorf("unknown fault %q; use one of %v", fault.Kind, FaultKinds())
	case !(fault.Share >= 0 && fault.Share <= 1):
		return fmt.Errorf("the fault's share is %v; it must be from 0 to 1, so write 10%% as 0.1", fault.Share)
	case !(fault.Factor >= 0 && fault.Factor <= maxFaultFactor):
		return fmt.Errorf("the fault's factor is %v; it must be from 0 to %d", fault.Factor, maxFaultFactor)
	case fault.Delay < 0 || fault.Delay > maxFaultDelay:
		return fmt.Errorf("the fault's delay is %s; it must be from 0 to %s", fault.Delay, maxFaultDelay)
	}
	s.replaceFault(fault)
	return nil
}

func (s *Server) replaceFault(fault Fault) {
	if fault.Kind != Healthy {
		fault.Share = cmp.Or(fault.Share, 1)
		fault.Factor = cmp.Or(fault.Factor, 10)
		fault.Delay = cmp.Or(fault.Delay, time.Second)
	}
	active := &activeFault{fault, make(chan struct{})}
	if close(s.fault.Swap(active).replaced); fault.Kind == Busier {
		go s.serveUsers(fault.Factor, active.replaced)
	}
}

// Fault returns the present fault, with its defaults filled in.
func (s *Server) Fault() Fault { return s.fault.Load().Fault }

// slowdown is the factor on the phase that the given kind slows.
func (f Fault) slowdown(kind FaultKind) float64 {
	if f.Kind == kind {
		return f.Factor
	}
	return 1
}

// refuses answers for the faults that let no request in.
func (f Fault) refuses(w http.ResponseWriter) bool {
	switch f.Kind {
	case RateLimit:
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(f.Delay.Seconds()))))
		refusal{http.StatusTooManyRequests, "Rate limit reached. Try again later."}.write(w)
	case ServerError:
		refusal{http.StatusInternalServerError, deadEngine}.write(w)
	case Unauthorized:
		refusal{http.StatusUnauthorized, "The API key is not valid."}.write(w)
	default:
		return false
	}
	return true
}

func (s *Server) showFault(w http.ResponseWriter, _ *http.Request) {
	fault := s.Fault()
	writeJSON(w, http.StatusOK, struct {
		Kind   FaultKind `json:"kind"`
		Share  float64   `json:"share"`
		Factor float64   `json:"factor"`
		Delay  string    `json:"delay"`
	}{fault.Kind, fault.Share, fault.Factor, fault.Delay.String()})
}

// putFault takes PUT, which a page on another site cannot make a browser send.
func (s *Server) putFault(w http.ResponseWriter, r *http.Request) {
	fault, err := parseFault(r.URL.RawQuery)
	if err == nil {
		err = s.SetFault(fault)
	}
	if err != nil {
		refusal{http.StatusBadRequest, err.Error()}.write(w)
		return
	}
	s.showFault(w, r)
}

func (s *Server) deleteFault(w http.ResponseWriter, r *http.Request) {
	s.replaceFault(Fault{})
	s.showFault(w, r)
}

func parseFault(rawQuery string) (Fault, error) {
	var fault Fault
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return fault, fmt.Errorf("reading the query: %w", err)
	}
	for key := range query {
		switch value := query.Get(key); key {
		case "kind":
			fault.Kind = FaultKind(value)
		case "share":
			fault.Share, err = strconv.ParseFloat(value, 64)
		case "factor":
			fault.Factor, err = strconv.ParseFloat(value, 64)
		case "delay":
			fault.Delay, err = time.ParseDuration(value)
		default:
			return fault, fmt.Errorf("unknown parameter %q; use kind, share, factor or delay", key)
		}
		if err != nil {
			return fault, fmt.Errorf("reading %s: %w", key, err)
		}
	}
	if fault.Kind == Healthy {
		return fault, fmt.Errorf("add ?kind= with one of %v, or use DELETE to clear the fault", FaultKinds())
	}
	return fault, nil
}
