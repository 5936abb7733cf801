package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/llmload/llmload/cmd/internal/bench/plan"
	"github.com/llmload/llmload/cmd/internal/bench/report"
	"github.com/llmload/llmload/cmd/internal/fleet"
	"github.com/llmload/llmload/cmd/internal/observe"
	"github.com/llmload/llmload/loadgen"
)

// rateLimitRest keeps one trial's 429s from counting against the next. Most rate limits are by the minute.
const rateLimitRest = time.Minute

// running is a Bench under way.
type running struct {
	*Bench
	dir      *report.Dir
	run      *report.Run
	servers  *serverWatch
	progress *progress
	// unwritten has the faults of files that could not be written.
	unwritten []error
}

// Run sends the stages and writes the report to dir, also if ctx ends first. It returns no report if
// nothing could be sent, and a report with an error if some of its files could not be written.
func (b *Bench) Run(ctx context.Context, dir *report.Dir) (*report.Report, error) {
	if limit := b.plan.TimeLimit; limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	options, err := b.start(ctx, dir)
	if err != nil {
		return nil, err
	}
	r := &running{Bench: b, dir: dir, run: report.NewRun(options), progress: newProgress(b.options.Progress)}
	r.servers = newServerWatch(ctx, b.pairs, b.engine, r.run.Note)
	for _, warning := range b.prepared.Warnings() {
		b.options.Log.Warn(warning)
		r.run.Note(warning)
	}
	r.send(ctx)
	if dropped, err := options.Requests.Close(); err != nil {
		r.unwritten = append(r.unwritten, err)
	} else if dropped > 0 {
		r.run.Note(fmt.Sprintf("the disk was too slow for the per-request files, which lack %d requests; "+
			"lower --report.sample", dropped))
	}
	result := r.run.Report(r.servers.total())
	return result, errors.Join(append(r.unwritten, dir.Write(result, b.plan.Report.CSV))...)
}

// start finds the replicas, and opens the per-request files.
func (b *Bench) start(ctx context.Context, dir *report.Dir) (options report.Options, err error) {
	var endpoints []endpoint
	for _, target := range b.targets {
		// They are found once: a run whose servers change would measure nothing in particular.
		found, err := fleet.Find(ctx, target, b.options.Log)
		if err != nil {
			return options, err
		}
		for _, replica := range found {
			endpoints = append(endpoints, endpoint{target, replica})
		}
	}
	if err := b.arrange(endpoints); err != nil {
		return options, err
	}
	options = report.Options{
		Version: b.options.Version, Kind: b.kind(), Seed: b.seed,
		HourlyPrice: b.plan.HourlyPrice, SharedLoad: b.shared, Strict: b.plan.Strict,
	}
	options.Floors = make(map[string]float64)
	for _, accuracy := range b.plan.Accuracy {
		options.Floors[accuracy.Profile] = accuracy.Min
	}
	if options.Config, err = publicConfig(b.config); err != nil {
		return options, fmt.Errorf("recording the config: %w", err)
	}
	if files := b.plan.Report; files.PerRequest || files.CSV {
		options.Requests, err = report.OpenRequestLog(dir, files.PerRequest, files.CSV, cmp.Or(files.Sample, 1))
	}
	return options, err
}

func (r *running) send(ctx context.Context) {
	switch r.kind() {
	case report.KindSweep:
		r.sweep(ctx, *r.plan.Sweep)
	case report.KindSearch:
		r.findCapacity(ctx, *r.plan.FindCapacity)
	case report.KindStages:
		for _, stage := range r.stages {
			r.runStage(ctx, stage)
		}
	}
	if len(r.passes) > 0 && ctx.Err() == nil {
		r.unwritten = append(r.unwritten, r.responses.During(r.dir, func() {
			for i := 0; i < len(r.passes) && ctx.Err() == nil; i++ {
				pass := r.passes[i]
				meter := r.run.BeginAccuracy(pass.load)
				r.offer(ctx, "Accuracy of "+pass.offers[0].profile.Name, pass, meter)
				r.run.EndAccuracy(meter)
			}
		}))
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) && r.plan.TimeLimit > 0 {
		r.run.Fail("the run reached its time limit of " + r.plan.TimeLimit.String())
	} else if ctx.Err() != nil {
		r.run.Fail("the run was interrupted before its end")
	}
	r.checkSLOsJudged()
}

// checkSLOsJudged keeps a gate from passing because its SLOs applied to nothing.
func (r *running) checkSLOsJudged() {
	if len(r.run.Stages()) == 0 {
		return
	}
	judged, tell := report.SLONames(r.run.Stages()), r.run.Note
	if len(judged) == 0 {
		tell = r.run.Fail
	}
	takesAll := slices.ContainsFunc(r.pairs, func(l pair) bool { return l.profile.SLOs == nil })
	for _, slo := range r.config.SLOs {
		if takesAll && !slices.Contains(judged, slo.Name) {
			tell(fmt.Sprintf("SLO %q judged nothing: a limit on TTFT or TPOT needs streamed replies, "+
				"and a profile of known answers or fingerprints must name its SLOs", slo.Name))
		}
	}
	if len(judged) == 0 && r.kind() == report.KindSearch {
		r.run.Fail("no SLO judges the profile, so there is no capacity to find")
	}
}

func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

func wasRateLimited(s report.Stage) bool {
	return s.Failures.ByClass[string(loadgen.ClassRateLimited)].Count > 0
}

// runStage returns false, and does nothing, if the run has been interrupted.
func (r *running) runStage(ctx context.Context, s stage) (report.Stage, bool) {
	index := len(r.run.Stages())
	if index == 0 {
		s.rest -= r.plan.Pause
	} else if r.kind() != report.KindStages && wasRateLimited(r.run.Stages()[index-1]) {
		s.rest = cmp.Or(s.rest, rateLimitRest)
	}
	if s.rest >= time.Second && ctx.Err() == nil {
		r.progress.say("Pausing for " + s.rest.String())
	}
	if !sleep(ctx, s.rest) {
		return report.Stage{}, false
	}
	if len(s.offers) < len(r.pairs) && r.kind() == report.KindStages {
		r.run.Note(fmt.Sprintf("stage %d was too small to share among all %d targets, replicas and profiles, "+
			"and used the first %d",
			index, len(r.pairs), len(s.offers)))
	}
	endWatch := r.servers.watch(ctx)
	meter := r.run.BeginStage(s.load)
	r.offer(ctx, fmt.Sprintf("Stage %d", index), s, meter)
	result := r.run.EndStage(meter, endWatch())
	r.progress.say(stageLine(result))
	r.unwritten = append(r.unwritten, r.dir.WriteStage(r.run, result))
	return result, ctx.Err() == nil
}

// offer sends a stage on all its pairs, and returns when every request is done.
func (r *running) offer(ctx context.Context, title string, s stage, meter *report.Meter) {
	r.progress.say(title + ": " + s.String())
	if s.load.Type == report.AllAtOnce {
		// A warm-up that overlapped the burst would be a part of it, so it ends first.
		warmups := slices.DeleteFunc(slices.Clone(s.offers), func(o offer) bool { return o.warmup == plan.Span{} })
		for i, o := range warmups {
			warmups[i].measured, warmups[i].warmup = o.warmup, plan.Span{}
		}
		r.sendOffers(ctx, stage{offers: warmups}, meter, false)
		s.offers = slices.Clone(s.offers)
		for i := range s.offers {
			s.offers[i].warmup = plan.Span{}
		}
	}
	r.sendOffers(ctx, s, meter, true)
}

func (r *running) sendOffers(ctx context.Context, s stage, meter *report.Meter, measured bool) {
	var pairs sync.WaitGroup
	windows, faults := make([]*window, len(s.offers)), make([]error, len(s.offers))
	for i, o := range s.offers {
		windows[i] = newWindow(o.warmup, o.measured, o.cooldown, time.Now().Add(o.delay))
	}
	for i, o := range s.offers {
		w := windows[i]
		observers := observe.All{
			observe.Ends{Observer: w},
			observe.Ends{Observer: observe.Results(r.responses.Add)},
			meter.Observer(func(sequence int) bool { return measured && w.measures(sequence) }),
		}
		if r.options.Observer != nil {
			observers = append(observers, keepOpen{r.options.Observer})
		}
		if s.enough > 0 {
			observers = append(observers, &quitter{meter: meter, enough: s.enough, most: s.planned(), windows: windows})
		}
		batch := loadgen.Batch{
			Target: o.target.Name, Profile: o.profile.Name, Replica: o.replica, Load: o.load, Observer: observers,
			Requests: w.bound().Requests, Duration: w.bound().Duration, Stop: w.stop,
		}
		// The trials of a search all draw the same arrivals, so that luck does not differ between them.
		if batch.Load.Seed = r.seed; r.kind() == report.KindStages {
			batch.Load.Seed += uint64(len(r.run.Stages()))
		}
		pairs.Go(func() {
			if sleep(ctx, o.delay) {
				faults[i] = r.engine.Run(ctx, r.prepared, batch)
			}
		})
	}
	r.progress.follow(pairs.Wait, meter, windows, measured)
	if err := cmp.Or(faults...); err != nil {
		r.run.Fail(fmt.Sprintf("the load %s could not be sent: %v", s.load, err))
	}
}

// planned is the most requests that a stage with a rate is likely to measure.
func (s stage) planned() (total int) {
	const luck = 1.2
	for _, o := range s.offers {
		total += cmp.Or(o.measured.Requests, int(luck*o.load.Rate*o.measured.Duration.Seconds())+1)
	}
	return total
}
