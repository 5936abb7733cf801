package loadgen

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/llmload/llmload/datasets"
	"github.com/llmload/llmload/loadgen/config"
)

const embedding = `{"data":[{"embedding":[0.5,0.25]}],"usage":{"prompt_tokens":64}}`

// platform serves a list of models. One with no handler of its own is healthy.
type platform struct {
	mu sync.Mutex
	// handlers are by path for a GET, and else by "model path" or by model.
	handlers map[string]http.HandlerFunc
	gets     int
}

func (p *platform) set(key string, handler http.HandlerFunc) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.handlers[key] = handler
}

// list takes names, or whole entries.
func (p *platform) list(models ...string) {
	for i, model := range models {
		if !strings.HasPrefix(model, "{") {
			models[i] = fmt.Sprintf(`{"id":%q}`, model)
		}
	}
	p.set("/v1/models", jsonReply(200, `{"data":[`+strings.Join(models, ",")+`]}`))
}

func (p *platform) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var body struct{ Model string }
	_ = json.Unmarshal([]byte(bodyOf(r)), &body)
	p.mu.Lock()
	if r.Method == http.MethodGet {
		p.gets++
	}
	handler := healthy(20 * ms)
	for _, key := range []string{r.URL.Path, body.Model, body.Model + " " + r.URL.Path} {
		if own := p.handlers[key]; own != nil {
			handler = own
		}
	}
	p.mu.Unlock()
	handler(w, r)
}

func jsonReply(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func refusalOf(status int, message string) http.HandlerFunc {
	return jsonReply(status, fmt.Sprintf(`{"error":{"message":%q}}`, message))
}

// onPlatform runs a test on a target with models: all, at one request a second. The test commits it.
func onPlatform(t *testing.T, test func(*testing.T, *rig, *platform)) {
	synctest.Test(t, func(t *testing.T) {
		p := &platform{handlers: make(map[string]http.HandlerFunc)}
		r := newRig(t, p.ServeHTTP)
		r.target().Model, r.target().Models = "", config.AllModels()
		r.profile().Load.Rate = 1
		test(t, r, p)
	})
}

func (r *rig) ofModel(name string) entry {
	return r.total(func(f Flow) bool { return f.Model == name })
}

func (r *rig) wantUnprobed(want ...Unprobed) {
	r.t.Helper()
	if got := r.Models("t").Unprobed; !slices.Equal(got, want) {
		r.t.Errorf("unprobed are %v, want %v", got, want)
	}
}

func countByModel(arrivals []arrival) map[string]int {
	counts := make(map[string]int)
	for _, a := range arrivals {
		counts[a.Model]++
	}
	return counts
}

func TestListedModelsComeAndGo(t *testing.T) {
	onPlatform(t, func(t *testing.T, r *rig, p *platform) {
		p.list("a", "b", "openai/*", "test-c", "a")
		r.target().ModelRegex = `[a-z]|new|openai.*`
		r.commit()
		counts := countByModel(r.watch(time.Minute))
		if len(counts) != 2 || counts["a"] < 59 || counts["a"] > 61 || counts["b"] < 59 || !r.ofModel("").closed {
			t.Errorf("asked %v", counts)
		}

		p.list("new", "a")
		p.set("b", refusalOf(404, "no such model"))
		time.Sleep(7 * time.Second)
		counts = countByModel(r.watch(10 * time.Second))
		if counts["new"] != 10 || counts["a"] != 10 || len(counts) != 2 {
			t.Errorf("after the change, asked %v", counts)
		}
		if !r.ofModel("b").closed || r.ofModel("a").closed {
			t.Error("want only the flow of the model that left closed")
		}
		r.wantUnprobed(Unprobed{"b", BlindGone})

		opened := len(r.opened())
		r.commit()
		time.Sleep(goneTime)
		r.wantUnprobed()
		if len(r.opened()) != opened {
			t.Error("a reload or a listing that changed nothing opened flows")
		}
	})
}

func TestAFailedListingKeepsTheModelsAndIsTold(t *testing.T) {
	onPlatform(t, func(t *testing.T, r *rig, p *platform) {
		p.set("/v1/models", refusalOf(503, "starting"))
		r.commit()
		time.Sleep(10 * time.Second)
		seen := r.ofModel("")
		if seen.count(Failure) < 9 || !strings.Contains(seen.results[0].Message, "listing the models") {
			t.Fatalf("with no list: %+v", seen.results)
		}
		p.list("a")
		time.Sleep(5 * time.Second)

		p.set("/v1/models", func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Retry-After", "60")
			refusalOf(429, "slow down")(w, r)
		})
		near(t, "requests while the listing fails", len(r.watch(5*time.Minute)), 300, 1)
		if state := r.Models("t"); state.ListingErrors < 4 || !strings.Contains(state.ListingError, "slow down") {
			t.Errorf("%+v", state)
		}

		p.list()
		time.Sleep(2 * time.Minute)
		if r.Models("t").ListingError != "" || r.ofModel("").count(Failure) < 30 {
			t.Errorf("an empty list must fail the sends: %+v, %d failures", r.Models("t"), r.ofModel("").count(Failure))
		}
	})
}

func TestOneModelsTroubleHoldsUpNoOther(t *testing.T) {
	onPlatform(t, func(t *testing.T, r *rig, p *platform) {
		p.list("hung", "limited", "dead", "well")
		p.set("hung", script(time.Hour))
		p.set("dead", refusalOf(500, "the engine is dead"))
		p.set("limited", func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Retry-After", "30")
			refusalOf(429, "slow down")(w, r)
		})
		r.commit()
		counts := countByModel(r.watch(2 * time.Minute))
		near(t, "requests to the well one", r.ofModel("well").count(Success), 120, 1)
		near(t, "requests to the limited one", counts["limited"], 4, 1)
		near(t, "failures of the dead one", r.ofModel("dead").count(Failure), 120, 1)
		near(t, "extra requests to the dead one", counts["dead"]-r.ofModel("dead").sent, 1, 0)
	})
}

func TestModelsAreBounded(t *testing.T) {
	onPlatform(t, func(t *testing.T, r *rig, p *platform) {
		var names []string
		for i := range maxModels + 20 {
			names = append(names, fmt.Sprint("m", i))
		}
		p.list(slices.Clone(names)...)
		r.profile().Load.Rate = 0.1
		r.commit()
		time.Sleep(time.Second)
		p.list(append([]string{"newest"}, names...)...)
		time.Sleep(listingInterval)
		if counts := countByModel(r.watch(10 * time.Second)); len(counts) != maxModels || counts["newest"] > 0 {
			t.Errorf("asked %d models, and the newest %d times", len(counts), counts["newest"])
		}
		r.wantUnprobed(Unprobed{"", BlindTooMany})
	})
}

func TestEachModelIsAskedWhatItCanAnswer(t *testing.T) {
	onPlatform(t, func(t *testing.T, r *rig, p *platform) {
		p.list(`{"id":"short","max_model_len":16}`, `{"id":"told","mode":"embedding"}`, "text-embedding-3", "whisper-1",
			"says-so", "mute", "ranker", "sick")
		noChat := refusalOf(400, "The model does not support Chat Completions API")
		for _, name := range []string{"told", "text-embedding-3", "says-so", "mute", "ranker", "sick"} {
			p.set(name, noChat)
			p.set(name+" /v1/embeddings", jsonReply(200, embedding))
		}
		p.set("mute", refusalOf(404, "Not Found"))
		p.set("ranker /v1/embeddings", refusalOf(400, "The model does not support Embeddings API"))
		p.set("sick /v1/embeddings", refusalOf(503, "no healthy upstream"))
		answers := *r.profile()
		answers.Name, answers.Dataset = "answers", datasets.Config{Type: datasets.TypeKnownAnswers}
		answers.Load.Rate = 0.01
		r.wanted.Profiles = append(r.wanted.Profiles, answers)
		r.commit()
		time.Sleep(time.Minute)
		for _, name := range []string{"told", "text-embedding-3", "says-so", "mute"} {
			embedded := r.total(func(f Flow) bool { return f.Model == name && f.Profile == "default:embeddings" })
			if embedded.count(Success) < 55 || name != "mute" && r.ofModel(name).count(Failure) > 0 {
				t.Errorf("%s: %d embeddings, and %d failures",
					name, embedded.count(Success), r.ofModel(name).count(Failure))
			}
		}
		if r.ofModel("ranker").count(Failure) > 0 || r.ofModel("sick").count(Failure) < 55 {
			t.Error("want a model of another kind left alone, and a sick embedding model failed")
		}
		if short := r.total(func(f Flow) bool { return f.Model == "short" && f.Profile == "answers" }); short.sent > 0 {
			t.Error("a probe was sent that does not fit the model's context")
		}
		r.wantUnprobed(Unprobed{"ranker", BlindOtherKind}, Unprobed{"whisper-1", BlindOtherKind})

		p.set("short", noChat)
		time.Sleep(time.Minute)
		if r.ofModel("short").count(Failure) < 50 {
			t.Error("a model that has answered was excused for ceasing to")
		}
	})
}

func TestAModelOutOfMemoryIsNeverAskedFor(t *testing.T) {
	servers := map[string]func(p *platform, loaded string){
		"Ollama": func(p *platform, loaded string) {
			p.list(`{"id":"a:1","owned_by":"library"}`, `{"id":"b:1","owned_by":"library"}`)
			p.set("/api/ps", jsonReply(200, fmt.Sprintf(`{"models":[{"name":%q}]}`, loaded)))
		},
		"a router": func(p *platform, loaded string) {
			state := map[bool]string{true: "loaded", false: "unloaded"}
			entry := `{"id":%q,"status":{"value":%q}}`
			p.list(fmt.Sprintf(entry, "a:1", state[loaded == "a:1"]), fmt.Sprintf(entry, "b:1", state[loaded == "b:1"]))
		},
	}
	for name, load := range servers {
		t.Run(name, func(t *testing.T) {
			onPlatform(t, func(t *testing.T, r *rig, p *platform) {
				load(p, "b:1")
				r.commit()
				for _, loaded := range []string{"b:1", "a:1", "neither", "b:1"} {
					load(p, loaded)
					time.Sleep(loadedTime)
					counts := countByModel(r.watch(20 * time.Second))
					asked := counts[loaded]
					delete(counts, loaded)
					if len(counts) > 0 || loaded != "neither" && asked < 15 {
						t.Errorf("asked %d times for %s, which is loaded, and for %v", asked, loaded, counts)
					}
				}
				r.wantUnprobed(Unprobed{"a:1", BlindNotLoaded})
				if seen := r.total(); seen.count(Failure) > 0 || seen.count(Incomplete) == 0 {
					t.Errorf("%d failures and %d incomplete", seen.count(Failure), seen.count(Incomplete))
				}
			})
		})
	}
}

func firstTokenAt(first float64) http.HandlerFunc {
	chunk := `data: {"choices":[{"delta":{"content":"a"},"logprobs":{"content":[{"token":"a","logprob":%[1]v,` +
		`"top_logprobs":[{"token":"a","logprob":%[1]v},{"token":"b","logprob":-3}]}]}}]}` + "\n\n"
	return script(role, fmt.Sprintf(chunk, first), finish, usage(20, 1), done)
}

func TestAdaptersTakeSlowTurnsAndMustDifferFromTheirParent(t *testing.T) {
	onPlatform(t, func(t *testing.T, r *rig, p *platform) {
		adapter := `{"id":%q,"parent":"base"}`
		p.list("base", fmt.Sprintf(adapter, "strong"), fmt.Sprintf(adapter, "light"), fmt.Sprintf(adapter, "unapplied"))
		for name, first := range map[string]float64{"base": -1, "strong": -2, "light": -1.05, "unapplied": -1} {
			p.set(name, firstTokenAt(first))
		}
		r.profile().Dataset = datasets.Config{Type: datasets.TypeFingerprint}
		r.commit()
		arrivals := r.watch(5 * time.Minute)
		near(t, "requests to the parent", countByModel(arrivals)["base"], 300, 1)
		arrivals = slices.DeleteFunc(arrivals, func(a arrival) bool { return a.Model == "base" })
		for i := 1; i < len(arrivals); i++ {
			near(t, "the gap between adapters", arrivals[i].at-arrivals[i-1].at, adapterGap, ms)
		}
		wantLatest := func(model string, want datasets.Verdict) {
			t.Helper()
			results := r.ofModel(model).results
			if checks := results[len(results)-1].Checks; len(results) < 10 || checks[1] != want {
				t.Errorf("%s: %d results, the last with %v", model, len(results), checks)
			}
		}
		wantLatest("strong", datasets.Pass)
		wantLatest("light", datasets.Pass)
		wantLatest("unapplied", datasets.Fail)

		p.set("unapplied", firstTokenAt(-1.05)) // as batching would
		time.Sleep(time.Minute)
		wantLatest("unapplied", datasets.Fail)
		p.set("unapplied", firstTokenAt(-2))
		time.Sleep(time.Minute)
		wantLatest("unapplied", datasets.Pass)
	})
}

func TestAChosenModelThatGoesIsTold(t *testing.T) {
	onPlatform(t, func(_ *testing.T, r *rig, p *platform) {
		r.target().Models = nil
		p.list("a", "b", "c")
		r.commit()
		time.Sleep(5 * time.Second)
		r.wantUnprobed()
		p.list("b")
		p.set("a", refusalOf(404, "no such model"))
		time.Sleep(5 * time.Second)
		r.wantUnprobed(Unprobed{"a", BlindGone})
		r.target().Model = "b"
		r.commit()
		r.wantUnprobed()
	})
}

func TestAModelIsGoneOnlyWhenNoReplicaListsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, func(w http.ResponseWriter, request *http.Request) {
			if request.Method == http.MethodGet {
				jsonReply(200, fmt.Sprintf(`{"data":[{"id":%q}]}`, request.Host[:3]))(w, request)
				return
			}
			healthy(ms)(w, request)
		})
		r.target().Model, r.target().Discovered = "", true
		r.commit()
		rollTo := func(names ...string) {
			var replicas []Replica
			for _, name := range names {
				replicas = append(replicas, Replica{Name: name, Address: name})
			}
			r.SetReplicas("t", replicas)
			time.Sleep(time.Second)
		}
		rollTo("old1", "old2")
		rollTo("old2", "new1")
		r.wantUnprobed()
		rollTo("new1", "new2")
		r.wantUnprobed(Unprobed{"old", BlindGone})
	})
}

func TestABatchSharesItsLoadAmongAllModels(t *testing.T) {
	onPlatform(t, func(t *testing.T, r *rig, p *platform) {
		p.list("text-embedding-3")
		if result := r.once(); result.Outcome != Incomplete || !strings.Contains(result.Message, "api: embeddings") {
			t.Errorf("%+v", result)
		}
		p.list("a", "b", "text-embedding-3", `{"id":"lora","parent":"a"}`)
		time.Sleep(loadedTime)
		runBatch(t, r.Engine, r.wanted, Batch{Load: config.Load{Concurrency: 2}, Requests: 10})
		if counts := countByModel(r.arrivals); len(counts) != 2 || counts["a"] != 5 || counts["b"] != 5 {
			t.Errorf("asked %v", counts)
		}
	})
}
