package loadgen

import (
	"cmp"
	"errors"
	"slices"

	"github.com/llmload/llmload/loadgen/internal/wire"
)

// This file decides what each model on a list is asked, under models: all. It changes nothing.

// A server's models are bounded, and so are those of all of a target's replicas together. Each is about 200 series
// for each profile.
const maxModels, maxModelsOfFleet = 100, 5000

// The reasons why a model is not probed.
const (
	BlindGone      Blindness = "gone"
	BlindNotLoaded Blindness = "not_loaded"
	BlindOtherKind Blindness = "other_kind"
	BlindTooMany   Blindness = "too_many"
)

var (
	errNoneMatch     = errors.New("model_regex matches the whole name of none of the models that the server lists")
	errAllResting    = errors.New("none of the models is loaded, and loading one could evict another")
	errOnlyEmbedders = errors.New("the server lists only embedding models; set api: embeddings")
	errNoneSuited    = errors.New("none of the models that the server lists can answer what the profiles ask")
)

// lineup sorts the models of one list that pass model_regex.
type lineup struct {
	// own get the target's own API, and adapters too, but slowly. embedders are asked for embeddings in its place.
	own, adapters, embedders []offer
	left                     []Unprobed
	listIsEmpty              bool
}

// Unprobed is a model that gets no requests. One with no name stands for all that are past the limit.
type Unprobed struct {
	Model  string
	Reason Blindness
}

// lineupOf takes at most limit models, of which adapters come last.
func lineupOf(to *target, offers []offer, limit int) lineup {
	l := lineup{listIsEmpty: len(offers) == 0}
	var adapters []offer
	for _, o := range offers {
		kind := o.kind()
		switch isOwn := kind == 0 || kind == to.Dialect().Asks(); {
		case !to.modelFilter.MatchString(o.Name):
		case !isOwn && (kind != wire.Embedding || len(to.embedding) == 0):
			l.leave(o.Name, BlindOtherKind)
		case o.unloaded:
			l.leave(o.Name, BlindNotLoaded)
		case o.Parent != "" && isOwn:
			adapters = append(adapters, o)
		case l.size() == limit:
			l.leave("", BlindTooMany)
		case isOwn:
			l.own = append(l.own, o)
		default:
			l.embedders = append(l.embedders, o)
		}
	}
	l.adapters = adapters[:min(len(adapters), limit-l.size())]
	if len(l.adapters) < len(adapters) {
		l.leave("", BlindTooMany)
	}
	return l
}

func (l *lineup) leave(model string, reason Blindness) {
	left := Unprobed{Model: model, Reason: reason}
	if (model == "" || len(l.left) < maxModels) && !slices.Contains(l.left, left) {
		l.left = append(l.left, left)
	}
}

func (l lineup) size() int { return len(l.own) + len(l.adapters) + len(l.embedders) }

// whyEmpty is nil if there is a model to ask.
func (l lineup) whyEmpty() error {
	switch {
	case l.size() > 0:
		return nil
	case l.listIsEmpty:
		return errNoneListed
	case len(l.left) == 0:
		return errNoneMatch
	case slices.ContainsFunc(l.left, func(u Unprobed) bool { return u.Reason == BlindNotLoaded }):
		return errAllResting
	}
	return errNoneSuited
}

// duty is what one sender sends. It has models only under models: all, and shares its load among them.
type duty struct {
	recipe *recipe
	models []offer
}

// weights has the empty name while the server has yet to list a model.
func (d duty) weights(to *replica) map[string]float64 {
	target, weights := d.recipe.target, make(map[string]float64)
	for _, o := range d.models {
		weights[o.Name] = 1
	}
	switch {
	case len(weights) > 0:
	case target.Models.All():
		weights[""] = 1
	case len(target.Models) > 0:
		return target.Models
	default:
		listed, _ := to.knownModel()
		weights[cmp.Or(target.Model, listed)] = 1
	}
	return weights
}

// offerOf is zero for a model that is not from a catalogue.
func (d duty) offerOf(model string) offer {
	for _, o := range d.models {
		if o.Name == model {
			return o
		}
	}
	return offer{}
}

// duties gives each model a sender of its own for each profile, so that one which hangs holds up no other.
// An engine has room for few adapters, often one, so those take turns on a single slow sender.
// With nothing to ask for, each profile keeps a sender whose sends say why.
func (l lineup) duties(to *target, replica string) map[senderKey]duty {
	duties := make(map[senderKey]duty)
	addEach := func(of *recipe, offers []offer) {
		for _, o := range offers {
			key := senderKey{replica: replica, profile: of.profile.Name, model: o.Name}
			duties[key] = duty{recipe: of, models: []offer{o}}
		}
	}
	for name, recipe := range to.recipes {
		addEach(recipe, fitting(l.own, recipe.profile))
		if adapters := fitting(l.adapters, recipe.profile); len(adapters) > 0 {
			key := senderKey{replica: replica, profile: name, model: allAdapters}
			duties[key] = duty{recipe: recipe.slowedFor(len(adapters)), models: adapters}
		}
	}
	for _, recipe := range to.embedding {
		addEach(recipe, l.embedders)
	}
	if len(duties) == 0 {
		for name, recipe := range to.recipes {
			duties[senderKey{replica: replica, profile: name}] = duty{recipe: recipe}
		}
	}
	return duties
}

// allAdapters is no model's name, since a catalogue keeps none with a star.
const allAdapters = "*"

// fitting spares a model a probe that is longer than its context. Other profiles stand for what users send.
func fitting(offers []offer, of *profile) []offer {
	return slices.DeleteFunc(slices.Clone(offers), func(o offer) bool {
		return of.Dataset.IsProbe() && o.Context > 0 && of.meanPrompt+of.meanOutput > float64(o.Context)
	})
}
