package loadgen

import (
	"cmp"
	"slices"
	"sync"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/internal/catalog"
	"github.com/llmload/llmload/loadgen/internal/learn"
	"github.com/llmload/llmload/loadgen/internal/wire"
)

// Subject is something that a config asks to have watched, and that a healthy server may not let be.
type Subject string

// The subjects, which docs/blind-spots.md defines.
const (
	SubjectFingerprint         = Subject(datasets.TopicFingerprint)
	SubjectToolCall            = Subject(datasets.TopicToolCall)
	SubjectJSONSchema          = Subject(datasets.TopicJSONSchema)
	SubjectPrefixCache         = Subject(datasets.TopicPrefixCache)
	SubjectBackoff     Subject = "backoff"
	SubjectDecode      Subject = "decode"
	SubjectPrefill     Subject = "prefill"
)

// Subjects lists every Subject.
func Subjects() []Subject {
	return []Subject{
		SubjectPrefill, SubjectDecode, SubjectFingerprint, SubjectPrefixCache, SubjectToolCall, SubjectJSONSchema,
		SubjectBackoff,
	}
}

// Blindness is why a Subject can't be watched.
type Blindness string

// The reasons, which Sight.Explain defines.
const (
	BlindRefused        Blindness = "refused"
	BlindNoLogprobs     Blindness = "no_logprobs"
	BlindCachedReply    Blindness = "cached_reply"
	BlindNoCacheHit     Blindness = "no_cache_hit"
	BlindNoCacheCount   Blindness = "no_cache_count"
	BlindNoMetrics      Blindness = "no_metrics"
	BlindNoQueue        Blindness = "no_queue"
	BlindMixedMetrics   Blindness = "mixed_metrics"
	BlindBuffered       Blindness = "buffered"
	BlindFewOutputs     Blindness = "few_outputs"
	BlindDraftsInChunks Blindness = "drafts_in_chunks"
)

// Sight says whether a Subject is watched. It is if Reason is empty.
type Sight struct {
	What   Subject
	Reason Blindness
}

var refusalRemedies = map[Subject]string{
	SubjectFingerprint: "the server refuses to give log-probabilities; vLLM needs a --max-logprobs of 5 or more",
	SubjectToolCall: "the server refuses tools; start vLLM with --enable-auto-tool-choice and a --tool-call-parser, " +
		"SGLang with a --tool-call-parser, or llama.cpp with --jinja",
	SubjectJSONSchema: "the server refuses a JSON schema; see vLLM's --structured-outputs-config, " +
		"or SGLang's --grammar-backend",
}

var remedies = map[Blindness]string{
	BlindNoLogprobs: "the replies have no log-probabilities; use an API that has them, such as chat, " +
		"and let them through any gateway (in LiteLLM, drop_params may remove them)",
	BlindCachedReply: "a gateway replays stored replies; exempt llmload from its cache " +
		"(for LiteLLM, extra_body: {cache: {no-cache: true}})",
	BlindNoCacheHit: "the prompt does not come from the prefix cache; raise dataset.prompt_tokens past the cache's " +
		"least size (1024 on many hosted APIs), or start vLLM with --enable-prefix-caching",
	BlindNoCacheCount: "the server does not say what it had cached; start vLLM with --enable-prompt-tokens-details, " +
		"or SGLang with --enable-cache-report",
	BlindNoMetrics: "the server's metrics can't be read; start llama.cpp with --metrics or SGLang with " +
		"--enable-metrics, or set server_metrics.url to the engine's page",
	BlindNoQueue:  "the server's metrics show no queue; set server_metrics.url to the engine's page",
	BlindBuffered: "the stream is buffered on its way; in nginx, set proxy_buffering off",
	BlindMixedMetrics: "the server's metrics are a different replica's each time, as behind vllm-router; " +
		"use discovery, or set server_metrics.url to one engine's page",
	BlindFewOutputs: "the replies come in too few pieces to time; set request.ignore_eos, " +
		"or lower vLLM's --stream-interval",
	BlindDraftsInChunks: "the server speculates and sends few chunks, so a slower step can't be told from fewer " +
		"drafts kept; lower --stream-interval to 1, or raise dataset.output_tokens",
}

// Explain says why the subject is not watched, and what would mend that.
func (s Sight) Explain() string {
	if s.Reason == BlindRefused {
		return refusalRemedies[s.What]
	}
	return remedies[s.Reason]
}

const (
	// A reply of fewer outputs says little of the pace, and a cap under leastTimedCap does not ask for one that does.
	leastTimedOutputs, leastTimedCap = 9, 16
	// So many replies in a row make a subject blind. A cache may miss and a reply may be short by chance.
	probePatience, cachePatience, speedPatience = 3, 6, 10
)

// needs has the extra without which a subject can't be asked about.
var needs = map[Subject]learn.Extras{
	SubjectFingerprint: learn.Logprobs,
	SubjectToolCall:    learn.Tools,
	SubjectJSONSchema:  learn.Schema,
}

// sights are what the replies have shown so far. A subject is absent until they have shown either.
type sights struct {
	mu      sync.Mutex
	reasons map[Subject]Blindness
	misses  map[Subject]int
}

// note takes what one reply showed, and returns how many in a row have not shown the subject.
func (s *sights) note(what Subject, reason Blindness, patience int) (misses int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.reasons == nil {
		s.reasons, s.misses = make(map[Subject]Blindness), make(map[Subject]int)
	}
	if s.misses[what]++; reason == "" {
		s.misses[what] = 0
	}
	if reason == "" || s.misses[what] >= patience {
		s.reasons[what] = reason
	}
	return s.misses[what]
}

// forgive ends a run of misses, and leaves the subject as it was.
func (s *sights) forgive(what Subject) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.misses, what)
}

func (s *sights) of(what Subject) (reason Blindness, known bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	reason, known = s.reasons[what]
	return reason, known
}

// sights are in the order of Subjects.
func (f *openFlow) sights() (all []Sight) {
	missing := f.findings.learner.Missing()
	for _, what := range Subjects() {
		reason, known := f.findings.sights.of(what)
		if missing.Has(needs[what]) {
			reason, known = cmp.Or(reason, BlindRefused), true
		}
		if known {
			all = append(all, Sight{What: what, Reason: reason})
		}
	}
	if reading := f.replica.server.latest.Load(); reading != nil && f.recipe.target.Backoff != nil {
		all = append(all, reading.Sight())
	}
	return all
}

// sighting is what one reply showed of a subject. patience is how many in a row make it blind.
type sighting struct {
	Sight
	patience int
	// tentative says that the subject may have shown by chance. That is enough for a batch.
	tentative bool
}

// take notes the sightings of one reply, and returns the extras from which nothing comes.
// It has no patience in a batch, which may be a single request.
func (s *sights) take(seen []sighting, steady bool) (useless learn.Extras) {
	for _, one := range seen {
		if !steady {
			one.patience = 1
		}
		if steady && one.tentative {
			s.forgive(one.What)
			continue
		}
		misses := s.note(one.What, one.Reason, one.patience)
		if one.Reason == BlindNoLogprobs && misses >= probePatience {
			useless = learn.Logprobs
		}
	}
	return useless
}

// sightingsOf says what a reply that was served lets be watched.
func sightingsOf(flow *openFlow, d *draft, reply *wire.Reply, result *Result) []sighting {
	of := flow.recipe
	if slices.Contains(result.Remarks, RemarkFallback) {
		return nil
	}
	if !of.profile.Dataset.IsProbe() {
		if !of.described.Streamed || result.Untimed && !result.Replayed {
			return nil
		}
		return sightingsOfSpeed(d.prompt.MaxTokens, flow.replica.server.speculative(), result)
	}
	if d.prompt.Session != "" {
		return sightingsOfSession(result.cache, result)
	}
	what := Subject(d.prompt.Topic)
	seen := sighting{Sight: Sight{What: what}, patience: probePatience}
	switch {
	case what == "" || d.trial.Without.Has(needs[what]):
		return nil
	case result.Replayed:
		seen.Reason = BlindCachedReply
	case what == SubjectFingerprint && len(reply.Logprobs) == 0:
		seen.Reason = BlindNoLogprobs
	case what == SubjectPrefixCache && reply.CachedTokens < 0:
		seen.Reason, seen.patience = BlindNoCacheCount, cachePatience
	case what == SubjectPrefixCache && !d.prompt.NeedleWasCached(reply.CachedTokens, reply.PromptTokens):
		seen.Reason, seen.patience = BlindNoCacheHit, cachePatience
	}
	return []sighting{seen}
}

func sightingsOfSpeed(maxTokens int, speculative bool, result *Result) []sighting {
	var reason Blindness
	switch {
	case result.Replayed:
		reason = BlindCachedReply
	case slices.Contains(result.Remarks, RemarkBuffered):
		reason = BlindBuffered
	case result.Outputs == 0:
		reason = BlindFewOutputs
	}
	seen := []sighting{{Sight: Sight{What: SubjectPrefill, Reason: reason}, patience: speedPatience}}
	if maxTokens < leastTimedCap {
		return seen
	}
	chunked := catalog.Chunked(result.Outputs-1, float64(result.OutputTokens-1))
	switch {
	case chunked && speculative:
		reason = cmp.Or(reason, BlindDraftsInChunks)
	case !chunked && result.Outputs < leastTimedOutputs:
		reason = cmp.Or(reason, BlindFewOutputs)
	}
	return append(seen, sighting{Sight: Sight{What: SubjectDecode, Reason: reason}, patience: speedPatience})
}
