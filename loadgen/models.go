package loadgen

import (
	"cmp"
	"log/slog"
	"maps"
	"slices"
	"sync/atomic"
	"time"
)

// goneTime is how long a model that has left the list is said to be gone. It may have died, or have been retired.
const goneTime = time.Hour

// ModelState is what is amiss with the models that a target takes from its servers' lists.
type ModelState struct {
	// Unprobed is in the order of the names.
	Unprobed []Unprobed
	// ListingErrors counts the listings that failed on a server that answers. ListingError is the latest, unless a
	// listing has succeeded since.
	ListingErrors int64
	ListingError  string
}

// Models is zero for a target whose config names its models.
func (e *Engine) Models(target string) (state ModelState) {
	e.mu.Lock()
	defer e.mu.Unlock()
	r := e.steadyRosters[target]
	if r == nil {
		return state
	}
	state.ListingErrors = r.models.listingErrors.Load()
	state.Unprobed = r.models.unprobed(time.Now())
	for _, replica := range r.replicas {
		if replica.lister != nil {
			state.ListingError = max(state.ListingError, *cmp.Or(replica.lister.trouble.Load(), new("")))
		}
	}
	return state
}

// modelLedger follows the models that a target has taken from its replicas' lists. Engine.mu guards it.
type modelLedger struct {
	listingErrors atomic.Int64

	scope ledgerScope
	// known has each model that has been probed, and since when no replica has listed it, or zero.
	known map[string]time.Time
	left  map[Unprobed]bool
	// mayGo says that models leave the list whenever they are not in use.
	mayGo bool
}

// ledgerScope is the part of a target whose change starts the ledger afresh.
type ledgerScope struct {
	url, baseline string
	all, chooses  bool
}

// census is what the lists of a target's replicas hold at one moment.
type census struct {
	// anyListed is false while no replica has given a list.
	anyListed      bool
	listed, probed map[string]bool
	left           map[Unprobed]bool
}

func newCensus() *census {
	return &census{listed: make(map[string]bool), probed: make(map[string]bool), left: make(map[Unprobed]bool)}
}

// dutiesOf says what a replica's senders are to send, and counts its models. It takes at most limit of those.
func (c *census) dutiesOf(to *target, of *replica, limit int) map[senderKey]duty {
	offers, listed := of.catalogue.current()
	c.anyListed = c.anyListed || listed
	for _, o := range offers {
		c.listed[o.Name] = true
	}
	if !to.Models.All() {
		if chosen, _ := of.knownModel(); to.ListsModel() && c.listed[chosen] {
			c.probed[chosen] = true
		}
		return lineup{}.duties(to, of.name)
	}
	chosen := lineupOf(to, offers, limit)
	for _, o := range slices.Concat(chosen.own, chosen.adapters, chosen.embedders) {
		c.probed[o.Name] = true
	}
	for _, left := range chosen.left {
		if left.Model == "" || len(c.left) < maxModels {
			c.left[left] = true
		}
	}
	return chosen.duties(to, of.name)
}

func (l *modelLedger) update(to *target, now *census, log *slog.Logger) {
	scope := ledgerScope{url: to.URL, baseline: to.Baseline, all: to.Models.All(), chooses: to.ListsModel()}
	if l.known == nil || scope != l.scope {
		l.scope, l.known = scope, make(map[string]time.Time)
	}
	l.mayGo = to.ScaleToZero && (scope.all || to.Discovered)
	for name := range now.probed {
		l.known[name] = time.Time{}
	}
	for name, since := range l.known {
		switch expired := !since.IsZero() && !l.mayGo && time.Since(since) > goneTime; {
		case scope.all && !to.modelFilter.MatchString(name), expired:
			delete(l.known, name)
		case now.listed[name]:
			l.known[name] = time.Time{}
		case now.anyListed && since.IsZero():
			l.known[name] = time.Now()
			if !l.mayGo {
				log.Warn("a model that was probed has left the server's list", "target", to.Name, "model", name)
			}
		}
	}
	l.forgetOldest()

	if tooMany := (Unprobed{Reason: BlindTooMany}); now.left[tooMany] && !l.left[tooMany] {
		log.Warn("the server lists too many models, and the last are not probed; narrow them with model_regex",
			"target", to.Name, "limit", maxModels)
	}
	maps.DeleteFunc(now.left, func(left Unprobed, _ bool) bool { return now.probed[left.Model] })
	l.left = now.left
}

// forgetOldest bounds the models that have gone.
func (l *modelLedger) forgetOldest() {
	gone := slices.Collect(maps.Keys(l.known))
	gone = slices.DeleteFunc(gone, func(name string) bool { return l.known[name].IsZero() })
	slices.SortFunc(gone, func(a, b string) int { return l.known[b].Compare(l.known[a]) })
	for _, name := range gone[min(len(gone), maxModels):] {
		delete(l.known, name)
	}
}

// knows reports whether what has been learnt of a model is worth keeping, since it is listed or may come back.
func (l *modelLedger) knows(model string) bool {
	_, known := l.known[model]
	return known
}

func (l *modelLedger) unprobed(now time.Time) []Unprobed {
	all := slices.Collect(maps.Keys(l.left))
	for name, since := range l.known {
		if !l.mayGo && !since.IsZero() && now.Sub(since) <= goneTime {
			all = append(all, Unprobed{Model: name, Reason: BlindGone})
		}
	}
	slices.SortFunc(all, func(a, b Unprobed) int {
		return cmp.Or(cmp.Compare(a.Model, b.Model), cmp.Compare(a.Reason, b.Reason))
	})
	return all
}
