// Package enginepage reads an inference engine's metrics page, and gives its series names that are
// the same for all engines. What it returns is bounded and well formed, whatever the page holds.
package enginepage

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/llmload/llmload/internal/catalog"
)

var errNoEngine = errors.New("the page has no series of an engine that llmload knows")

// ErrDrained is the error for trtllm-serve's /metrics, a JSON array that each reading empties.
var ErrDrained = errors.New("the page is a JSON array, which its server empties at each reading")

// Options says what to keep beyond the stable names' values, sums and counts.
type Options struct {
	Buckets, Passthrough bool
	// Requests keeps a gateway's count of them, and takes a page that has nothing else.
	Requests bool
}

// Page is what is kept of one scrape.
type Page struct {
	Engine      string
	Started     string // tells one process from another; empty if the page doesn't say
	Asleep      bool
	Dynamo      bool // the page is its frontend's
	Stable      []Stable
	Passthrough []Family
	// Requests is by model. It is nil unless Options asks for it, and the page is that of a gateway which counts them.
	Requests map[string]float64
}

// Read reads a page in Prometheus's text format.
func Read(page io.Reader, options Options) (*Page, error) {
	kept, err := sift(page, options)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(kept.seen[:], true) && !kept.gateway {
		return nil, errNoEngine
	}
	parsed, err := parse(&kept.text)
	if err != nil {
		return nil, err
	}
	read := &Page{Asleep: parsed.asleep(), Dynamo: kept.seen[dynamo]}
	for engine, seen := range kept.seen {
		if seen && len(read.Stable) == 0 {
			read.Engine = engines[engine].name
			read.Stable, err = parsed.stable(engine, options.Buckets)
			if err != nil {
				return nil, err
			}
		}
	}
	if started := parsed.series(startTimeName, Gauge); len(started) > 0 {
		read.Started = strconv.FormatFloat(started[0].Value, 'g', -1, 64)
	}
	if kept.gateway {
		read.Requests = parsed.requests()
	}
	if options.Passthrough {
		read.Passthrough = parsed.families(kept.kinds, kept.helps)
	}
	return read, nil
}

// asleep reports whether vLLM says of each of its engines that it is not awake.
func (s samples) asleep() (asleep bool) {
	for _, state := range s.series(sleepStateName, Gauge) {
		if valueOf(state.Labels, "sleep_state") != "awake" {
			continue
		}
		asleep = state.Value == 0
		if !asleep {
			break
		}
	}
	return asleep
}

var parsers = sync.Pool{New: func() any { return new(expfmt.NewTextParser(model.LegacyValidation)) }}

func parse(text io.Reader) (samples, error) {
	parser, _ := parsers.Get().(*expfmt.TextParser)
	parsed, err := parser.TextToMetricFamilies(text)
	if err == nil { // one that stopped in the middle of a line is not trusted with another page
		parsers.Put(parser)
	}
	if fault, ok := errors.AsType[expfmt.ParseError](err); ok {
		// The fault's line number counts only the lines that were kept.
		return nil, fmt.Errorf("the page is not in Prometheus's text format: %.200q", fault.Msg)
	}
	return parsed, err
}

// LongestQueue is the most requests that wait for one engine, if the page says. Data-parallel engines
// queue apart, so their sum is no measure of how full the server is.
func (p *Page) LongestQueue() (longest float64, known bool) {
	byEngine := make(map[string]float64)
	for _, stable := range p.Stable {
		if stable.Metric != catalog.ServerWaiting {
			continue
		}
		for _, series := range stable.Series {
			engine := valueOf(series.Labels, "engine")
			byEngine[engine] += series.Value
			longest = max(longest, byEngine[engine])
		}
	}
	return longest, len(byEngine) > 0
}

// Speculative reports whether the server has drafted tokens. SGLang has its gauge, at 0, even if it never does.
func (p *Page) Speculative() bool {
	return p.Total(catalog.ServerDraftTokens) > 0 || p.Total(catalog.ServerAcceptance) > 0
}

// HoldsHeaders reports whether the engine may send no headers until the first token, as SGLang does, or until a
// slot starts, as llama.cpp does.
func (p *Page) HoldsHeaders() bool {
	return p.Engine == engines[sgLang].name || p.Engine == engines[llamaCpp].name
}

// Total returns a metric's value for the whole server, or 0 if the page lacks it.
func (p *Page) Total(metric *catalog.Metric) float64 {
	for _, stable := range p.Stable {
		if stable.Metric == metric {
			return stable.Total().Value
		}
	}
	return 0
}

// Has reports whether the page gives a metric.
func (p *Page) Has(metric *catalog.Metric) bool {
	return slices.ContainsFunc(p.Stable, func(stable Stable) bool { return stable.Metric == metric })
}

// Ranks returns a page for each data-parallel engine, in the order of their numbers, if there are several.
func (p *Page) Ranks() []*Page {
	byNumber := make(map[int]*Page)
	for _, stable := range p.Stable {
		parts := make(map[int][]Series)
		for _, series := range stable.Series {
			if number, err := strconv.Atoi(valueOf(series.Labels, "engine")); err == nil {
				parts[number] = append(parts[number], series)
			}
		}
		for number, series := range parts {
			byNumber[number] = cmp.Or(byNumber[number], new(Page))
			byNumber[number].Stable = append(byNumber[number].Stable, Stable{stable.Metric, series})
		}
	}
	var ranks []*Page
	for _, number := range slices.Sorted(maps.Keys(byNumber)) {
		ranks = append(ranks, byNumber[number])
	}
	if len(ranks) < 2 {
		return nil
	}
	return ranks
}

// IsVLLM says that the page has vLLM's series.
func (p *Page) IsVLLM() bool { return p.Engine == engines[vLLM].name }
