package scrape

import (
	"net/url"
	"time"

	"github.com/llmload/llmload/collector/internal/enginepage"
	"github.com/llmload/llmload/internal/catalog"
)

// Status is what a scrape says of its server.
type Status int

const (
	// Up is a page that was read.
	Up Status = iota + 1
	// Down is a failure of a server that should have metrics.
	Down
	// Absent is a failure that is not held against the server: it never had metrics, or the trouble is llmload's.
	Absent
	// Void is a timeout that passed while llmload was not running. What was known of the server still stands.
	Void
)

// Reading is the result of one scrape. Nothing that it points to may be changed.
type Reading struct {
	Source Source
	// Server is as it was when the scrape began.
	Server *Server
	// At is when the scrape ended.
	At     time.Time
	Status Status
	// Err is nil only if Status is Up.
	Err error
	// Mixed says that scrapes land on different replicas. There are then no Loads, and no figures in State.
	Mixed bool

	// The rest is zero unless Status is Up.
	Page  *enginepage.Page
	State State
	// Version is the engine's, if it says.
	Version string
	// Ranks is the number of data-parallel ranks of a Ranked server, or 0 if it has one engine.
	Ranks int
	// Loads are the server's, and then each rank's. There are none if the page lacks the size of the batch.
	Loads []Load

	url *url.URL
}

// State says whether a server can take more. The zero State is that of a scrape that failed.
type State struct {
	Read bool
	// Dynamo says that the page is its frontend's.
	Dynamo bool
	// Mixed says that the page is now one replica's and now another's. The rest is then zero.
	Mixed bool
	// Tentative says that the server has served nothing yet, and so looks like any other replica of its age.
	Tentative bool
	// Asleep says that the engine has given up its memory.
	Asleep bool
	// Speculative says that a step may make several tokens.
	Speculative bool
	// HasQueue says that Waiting was on the page.
	HasQueue bool
	// Waiting and KVCacheUsage are those of the fullest engine.
	Waiting, KVCacheUsage float64
}

// Load is how full a server, or one of its ranks, was at one moment.
type Load struct {
	At               time.Time
	Running, Waiting float64
	// KVCacheUsage is negative if the server does not say.
	KVCacheUsage float64
	// Speculative says that a step may make several tokens.
	Speculative bool
	// HoldsHeaders says that the engine may keep a reply's headers back until it has started on the request.
	HoldsHeaders bool
}

// fill makes r the reading of a page that was asked for at began.
func (r *Reading) fill(page *enginepage.Page, began time.Time) {
	var ranks []*enginepage.Page
	if r.Server.Ranked {
		ranks = page.Ranks()
	}
	r.Status = Up
	r.Page = page
	r.State = stateOf(page)
	r.Ranks = len(ranks)
	r.Loads = nil
	if !page.Has(catalog.ServerRunning) {
		return
	}
	// The server wrote its page somewhere between the question and the answer.
	written := began.Add(r.At.Sub(began) / 2)
	r.Loads = []Load{loadOf(page, page, written)}
	for _, rank := range ranks {
		r.Loads = append(r.Loads, loadOf(page, rank, written))
	}
}

// markMixed drops what is true of one replica only, since the next request may go to any.
func (r *Reading) markMixed() {
	r.Mixed = true
	r.Loads = nil
	r.State = State{
		Read:   r.State.Read,
		Dynamo: r.State.Dynamo,
		Mixed:  true,
	}
}

func stateOf(page *enginepage.Page) State {
	waiting, known := page.LongestQueue()
	return State{
		Read:         true,
		Dynamo:       page.Dynamo,
		Asleep:       page.Asleep,
		Speculative:  page.Speculative(),
		HasQueue:     known,
		Waiting:      waiting,
		KVCacheUsage: page.Total(catalog.ServerKVCacheUsage),
	}
}

// loadOf reads a page that is the whole server's, or one rank's part of it.
func loadOf(whole, page *enginepage.Page, at time.Time) Load {
	usage := page.Total(catalog.ServerKVCacheUsage)
	if !page.Has(catalog.ServerKVCacheUsage) || usage > 1 {
		usage = -1
	}
	return Load{
		At:           at,
		Running:      page.Total(catalog.ServerRunning),
		Waiting:      page.Total(catalog.ServerWaiting),
		KVCacheUsage: usage,
		Speculative:  whole.Speculative(),
		HoldsHeaders: whole.HoldsHeaders(),
	}
}
