package work

// headers finds out whether a server sends its headers as a request arrives, or holds them until it has an output.
// It goes by a majority of the replies, since someone else's prefill can make any one of them look otherwise.
type headers struct {
	// lead is how many more replies had early headers than held ones, up to sure either way.
	lead int
	// proven keeps a network that becomes slow from being taken for a server that holds its headers.
	proven bool
	// roundTrip is the latest time to connect.
	roundTrip float64
}

// early says whether the time to the reply's headers was all spent outside the engine. gap is the usual time
// between outputs.
func (h *headers) early(r *Reply, step, gap float64) bool {
	// A parser may swallow a reply's first few tokens, so held headers can still come that long before its output.
	const swallowed, sure = 3.5, 8
	if r.Headers == 0 || r.Load != nil && r.Load.HoldsHeaders {
		return false
	}
	if r.Connect > 0 {
		h.roundTrip = r.Connect
	}
	before, after := r.Headers-r.Connect-h.roundTrip, r.TTFT-r.Headers
	withOutput := after <= max(step/2, 0.002)
	if withOutput || !h.proven && before > after && after < swallowed*gap {
		h.lead = max(h.lead-1, -sure)
	} else {
		h.lead = min(h.lead+1, sure)
	}
	h.proven = h.lead == sure || h.proven && h.lead > 0
	return h.lead > 0 && !withOutput
}
