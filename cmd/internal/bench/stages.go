package bench

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/llmload/llmload/cmd/internal/bench/plan"
	"github.com/llmload/llmload/cmd/internal/bench/report"
	loadconfig "github.com/llmload/llmload/loadgen/config"
)

// The lengths of a stage that is given none.
const (
	defaultDuration      = time.Minute
	defaultSweepDuration = 30 * time.Second
)

// stage is what each pair sends in one stage.
type stage struct {
	offers []offer
	load   report.Load
	// rest comes before the stage.
	rest time.Duration
	// enough is set for a trial of a search, which ends once it has missed each SLO, or met it with so many requests.
	enough int
}

// offer is one pair's part of a stage.
type offer struct {
	pair
	load                       loadconfig.Load
	warmup, measured, cooldown plan.Span
	// delay staggers pairs that share a rate, which would otherwise all send at the same instants.
	delay time.Duration
}

func (s stage) String() string {
	if s.load.Type == report.AllAtOnce {
		return s.load.String()
	}
	var total plan.Span
	for _, o := range s.offers {
		total = plan.Span{
			Requests: total.Requests + o.measured.Requests,
			Duration: max(total.Duration, o.measured.Duration),
		}
	}
	if s.enough > 0 && s.enough < total.Requests {
		return fmt.Sprintf("%s, for %d to %d requests", s.load, s.enough, total.Requests)
	}
	return s.load.String() + ", " + describe(total)
}

func describe(length plan.Span) string {
	switch {
	case length == plan.Span{}:
		return "to its end"
	case length.Duration == 0:
		return fmt.Sprintf("for %d requests", length.Requests)
	case length.Requests == 0:
		return "for " + length.Duration.String()
	}
	return fmt.Sprintf("for %d requests or %s", length.Requests, length.Duration)
}

// part is the index-th of count near-equal parts of whole.
func part(whole, index, count int) int { return (whole + count - 1 - index) / count }

// divide gives each pair all of a load, or a part if it is shared. A pair whose part is nothing gets no offer.
func divide(whole offer, pairs []pair, shared bool) []offer {
	count := len(pairs)
	for _, limit := range []int{whole.load.Concurrency, whole.measured.Requests} {
		if shared && limit > 0 {
			count = min(count, limit)
		}
	}
	offers := make([]offer, count)
	for i := range offers {
		o := whole
		o.pair = pairs[i]
		if o.warmup == (plan.Span{}) {
			o.warmup.Duration = o.target.Warmup
		}
		if shared {
			o.share(i, count)
		}
		offers[i] = o
	}
	return offers
}

func (o *offer) share(index, count int) {
	if o.load.Rate > 0 {
		o.delay = time.Duration(float64(index) / o.load.Rate * float64(time.Second))
	}
	o.load.Rate /= float64(count)
	o.load.Concurrency = part(o.load.Concurrency, index, count)
	o.load.Stages = slices.Clone(o.load.Stages)
	for i := range o.load.Stages {
		o.load.Stages[i].Rate /= float64(count)
	}
	for _, span := range []*plan.Span{&o.warmup, &o.measured, &o.cooldown} {
		span.Requests = part(span.Requests, index, count)
	}
}

// bound is the length of a stage that sets none itself.
func (b *Bench) bound() plan.Span {
	switch {
	case b.plan.Requests > 0 || b.plan.Duration > 0:
		return plan.Span{Requests: b.plan.Requests, Duration: b.plan.Duration}
	case b.plan.Sweep != nil:
		return plan.Span{Duration: defaultSweepDuration}
	}
	return plan.Span{Duration: defaultDuration}
}

// stageAt makes a stage of the plan's, a sweep's or a search's.
func (b *Bench) stageAt(level plan.Stage) stage {
	if level.OnePass || level.AllAtOnce || level.WholePasses {
		level.Requests = b.onePass(level)
	}
	whole := offer{
		load:   loadconfig.Load{Rate: level.Rate, Concurrency: level.Concurrency},
		warmup: b.plan.Warmup, cooldown: b.plan.Cooldown,
		measured: cmp.Or(plan.Span{Requests: level.Requests, Duration: level.Duration}, b.bound()),
	}
	if level.AllAtOnce {
		whole.load.Concurrency = level.Requests
		whole.measured, whole.cooldown = plan.Span{Requests: whole.load.Concurrency}, plan.Span{}
	}
	offers := divide(whole, b.pairs, b.shared)
	for i := range offers {
		load, own := &offers[i].load, offers[i].profile.Load
		load.MaxInFlight = own.MaxInFlight
		if kind := own.Kind(); level.Rate > 0 && kind != loadconfig.LoadConcurrency && kind != loadconfig.LoadTrace {
			load.Type, load.Burstiness = own.Type, own.Burstiness
		}
	}
	made := b.stageOf(offers)
	if level.AllAtOnce {
		made.load.Type = report.AllAtOnce
	}
	return made
}

// onePass is the number of rows in the datasets, unless the plan has a number of requests.
func (b *Bench) onePass(level plan.Stage) int {
	rows, counted := 0, map[*loadconfig.Profile]bool{}
	for _, pair := range b.pairs {
		if length := b.prepared.Dataset(pair.profile.Name).Len(); !b.shared {
			rows = max(rows, length)
		} else if !counted[pair.profile] {
			rows, counted[pair.profile] = rows+length, true
		}
	}
	if level.WholePasses && rows > 0 {
		level.Requests = (level.Requests + rows - 1) / rows * rows
	}
	return cmp.Or(level.Requests, b.plan.Requests, rows)
}

func (b *Bench) stageOf(offers []offer) stage {
	made := stage{offers: offers, rest: b.plan.Pause, load: report.Load{Workload: b.workload}}
	for i, o := range offers {
		if kind := o.load.Kind(); i == 0 {
			made.load.Type = kind
		} else if kind != made.load.Type {
			made.load.Type = report.Mixed
		}
		made.load.Concurrency += o.load.Concurrency
		made.load.Rate += o.load.Rate
	}
	made.load.Rate = rounded(made.load.Rate, 12)
	return made
}

// fixedStages returns the plan's stages or, if it has none, the profiles' own loads.
func (b *Bench) fixedStages() ([]stage, error) {
	var stages []stage
	for _, level := range b.plan.Stages {
		if level.AllAtOnce && b.onePass(level) == 0 {
			return nil, errors.New("all at once needs a number of requests, as the dataset is generated; " +
				"give --requests")
		}
		stages = append(stages, b.stageAt(level))
	}
	if len(stages) > 0 {
		return stages, nil
	}
	groups := byProfile(b.pairs)
	if len(groups) == 1 && len(b.pairs[0].profile.Load.Stages) > 0 {
		return b.profileStages(b.pairs[0].profile.Load)
	}
	var offers []offer
	for _, pairs := range groups {
		whole, err := b.ownOffer(pairs)
		if err != nil {
			return nil, err
		}
		offers = append(offers, divide(whole, pairs, b.shared)...)
	}
	return []stage{b.stageOf(offers)}, nil
}

func byProfile(pairs []pair) (groups [][]pair) {
	for i, pair := range pairs {
		if i == 0 || pair.profile != pairs[i-1].profile {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], pair)
	}
	return groups
}

// ownLoad is a profile's load, less the default rate that its type ignores.
func ownLoad(profile *loadconfig.Profile) (load loadconfig.Load, endsItself bool) {
	load = profile.Load.AsRate()
	endsItself = load.Kind() == loadconfig.LoadTrace || len(load.Stages) > 0
	if endsItself || load.Kind() == loadconfig.LoadConcurrency {
		load.Rate = 0
	}
	return load, endsItself
}

func (b *Bench) ownOffer(pairs []pair) (offer, error) {
	profile := pairs[0].profile
	load, endsItself := ownLoad(profile)
	whole := offer{load: load, warmup: b.plan.Warmup, measured: b.bound(), cooldown: b.plan.Cooldown}
	if load.Kind() == loadconfig.LoadTrace && b.shared && len(pairs) > 1 {
		return offer{}, fmt.Errorf("the trace of profile %q cannot be shared among %d endpoints; remove share_load",
			profile.Name, len(pairs))
	}
	if endsItself && b.plan.Requests == 0 && b.plan.Duration == 0 {
		if whole.measured = (plan.Span{}); whole.cooldown != (plan.Span{}) {
			return offer{}, fmt.Errorf("the load of profile %q ends by itself, so no cool-down can follow it; "+
				"give --requests or --duration", profile.Name)
		}
	}
	return whole, nil
}

// profileStages makes a stage of each of a profile's own. One with no load is a rest before the next.
func (b *Bench) profileStages(own loadconfig.Load) ([]stage, error) {
	if len(own.Stages) > plan.MaxStages {
		return nil, fmt.Errorf("the profile's %d stages are more than the limit of %d", len(own.Stages), plan.MaxStages)
	}
	var stages []stage
	var previous float64
	var rest time.Duration
	for _, step := range own.Stages {
		from := previous
		previous = step.Rate
		length := min(step.Duration, cmp.Or(b.plan.Duration, step.Duration))
		if step.Rate == 0 && (from == 0 || step.Ramp == 0) {
			rest += length
			continue
		}
		if step.Ramp == 0 {
			from = step.Rate
		}
		made := b.stageAt(plan.Stage{Rate: max(from, step.Rate), Requests: b.plan.Requests, Duration: length})
		if from != step.Rate {
			made.ramp(from, step)
		}
		made.rest, rest = made.rest+rest, 0
		stages = append(stages, made)
	}
	return stages, nil
}

// ramp turns a stage at the higher of two rates into one that moves between them, and names it by its mean rate.
func (s *stage) ramp(from float64, step loadconfig.Stage) {
	const afterwards = 365 * 24 * time.Hour
	peak := max(from, step.Rate)
	for i := range s.offers {
		o := &s.offers[i]
		scale := o.load.Rate / peak
		// A ramp starts at the rate of the stage before it, so that comes first, for an instant.
		o.load.Rate, o.load.Stages = 0, []loadconfig.Stage{
			{Rate: from * scale, Duration: time.Millisecond},
			{Rate: step.Rate * scale, Ramp: step.Ramp, Duration: step.Duration + afterwards},
		}
	}
	mean := step.Rate + (from-step.Rate)/2*step.Ramp.Seconds()/step.Duration.Seconds()
	s.load.Type, s.load.Rate = report.Ramp, s.load.Rate*mean/peak
}
