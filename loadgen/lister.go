package loadgen

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen/internal/admit"
)

const (
	listingInterval = 30 * time.Second
	// leastListingGap is for a list that is in doubt, or that can't be asked for yet.
	leastListingGap = 5 * time.Second
)

// lister keeps one replica's catalogue up to date, under models: all.
type lister struct {
	// recipe lends its headers and timeouts.
	recipe atomic.Pointer[recipe]
	stop   context.CancelFunc
	// trouble is why the list may be out of date, or nil.
	trouble atomic.Pointer[string]
}

// keepListing starts, updates or stops a replica's lister. Engine.mu must be held.
func (r *roster) keepListing(of *replica, to *target, group *senderGroup) {
	if !to.Models.All() || len(to.recipes) == 0 {
		of.stopListing()
		return
	}
	first := to.firstRecipe()
	if of.lister != nil {
		of.lister.recipe.Store(first)
		return
	}
	ctx, stop := context.WithCancel(group.ctx)
	started := &lister{stop: stop}
	started.recipe.Store(first)
	of.lister = started
	go started.run(ctx, of, group, &r.models.listingErrors)
}

func (r *replica) stopListing() {
	if r.lister != nil {
		r.lister.stop()
		r.lister = nil
	}
}

func (l *lister) run(ctx context.Context, of *replica, group *senderGroup, failures *atomic.Int64) {
	wait := func(d time.Duration, cutShort <-chan struct{}) {
		select {
		case <-time.After(d):
		case <-cutShort:
		case <-ctx.Done():
		}
	}
	for ctx.Err() == nil {
		via := route{recipe: l.recipe.Load(), replica: of}
		// An autoscaler may count a listing as it does any request.
		resting := of.sleep.Load().State("", time.Now()) != admit.Awake
		if resting || group.pauses.all.Load() || group.pauses.of(via.recipe.target.Name) {
			wait(leastListingGap, nil)
			continue
		}
		credentials, err := via.recipe.target.client.Credentials(group.ctx, via.key(), time.Time{})
		if err == nil {
			err = relist(group.ctx, via, credentials, time.Time{}, group.watchdog)
		}
		// A server that answers nothing at all has the alerts for that.
		if err != nil && of.catalogue.answering.Load() {
			failures.Add(1)
			l.trouble.Store(new(explainUnresolved(via, err).Error()))
		} else {
			l.trouble.Store(nil)
		}
		wait(leastListingGap, nil)
		wait(listingInterval-leastListingGap, of.catalogue.doubted)
	}
}

// explainUnresolved puts a failed listing into words that are fit to show.
func explainUnresolved(via route, err error) error {
	got := exchangeOf(err, via.url())
	openDoor := func() *door { return newDoor(via, new(datasets.Prompt), got.sent, got.response) }
	return errors.New(judge(new(question), &got, circumstances{}, openDoor).Message)
}
