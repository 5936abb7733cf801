package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/llmload/llmload/alerts/internal/canarysim"
)

const (
	minute, hour, day         = 60.0, 3600.0, 86400.0
	regression, creep, busier = "LLMLoadLatencyRegression", "LLMLoadLatencyCreep", "LLMLoadBusier"
)

// simulate replays a scenario. edit may change or drop each event's line.
func simulate(t testing.TB, c canarysim.Config, edit func(canarysim.Event, []byte) []byte) []firing {
	c.Paired = true
	out, in := io.Pipe()
	go func() {
		in.CloseWithError(canarysim.Run(c, func(e canarysim.Event) error {
			text, _ := json.Marshal(e)
			if text = append(text, '\n'); edit != nil {
				text = edit(e, text)
			}
			_, err := in.Write(text)
			return err
		}))
	}()
	defer out.Close()
	all, err := replay(out)
	if err != nil {
		t.Error(err)
	}
	return all
}

func named(all []firing, alerts ...string) []firing {
	return slices.DeleteFunc(slices.Clone(all), func(f firing) bool { return !slices.Contains(alerts, f.Alert) })
}

// afterTwoHours changes two hours after the first start.
func afterTwoHours() canarysim.Config {
	c := canarysim.Default()
	c.Start, c.At, c.Length = 80*hour, 82*hour, 2.6*hour
	return c
}

func TestSlowerIsCaughtAndNamedTwoHoursAfterAStart(t *testing.T) {
	for name, test := range map[string]struct {
		change         func(*canarysim.Config)
		within         float64
		phase, replica string
	}{
		"decode": {
			change: func(c *canarysim.Config) { c.Decode = 12 },
			within: 10,
			phase:  "decode",
		},
		"prefill": {
			change: func(c *canarysim.Config) { c.Prefill = 30 },
			within: 30,
			phase:  "prefill",
		},
		"prefill on a GPU, from pairs": {
			change: func(c *canarysim.Config) {
				prefillProfile(c)
				onAnH200(c)
				c.Prefill, c.Start, c.Length = 25, c.Start-hour, c.Length+hour
			},
			within: 30,
			phase:  "prefill",
		},
		"one of two": {
			change:  func(c *canarysim.Config) { c.Decode, c.Replicas, c.Slow = 15, 2, 1 },
			within:  10,
			phase:   "decode",
			replica: "r0",
		},
		"merged": {
			change: func(c *canarysim.Config) { c.Decode, c.Merge = 15, 0.3 },
			within: 10,
			phase:  "decode",
		},
		"twenty tokens at a time": {
			change: func(c *canarysim.Config) { c.Output, c.Interval, c.Decode = 48, 20, 25 },
			within: 15,
			phase:  "decode",
		},
		"a speculative step": {
			change: func(c *canarysim.Config) { c.Drafts, c.Acceptance, c.Decode = 3, 0.7, 15 },
			within: 10,
			phase:  "decode",
		},
		"drafts rejected": {
			change: func(c *canarysim.Config) { c.Drafts, c.Acceptance, c.Rejected = 3, 0.7, 60 },
			within: 10,
			phase:  "acceptance",
		},
		"no metrics": {
			change: func(c *canarysim.Config) { c.Decode, c.Blind, c.Peak = 30, true, 0.3 },
			within: 10,
			phase:  "unknown",
		},
		"so slow that the load is one never seen": {
			change: func(c *canarysim.Config) { c.Decode, c.Peak = 200, 0.2 },
			within: 10,
			phase:  "decode",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := afterTwoHours()
			test.change(&c)
			got := named(simulate(t, c, nil), regression, busier)
			got = slices.DeleteFunc(got, func(f firing) bool { return f.Alert == busier && f.At < c.At })
			if len(got) == 0 || got[0].At < c.At || got[0].At > c.At+test.within*minute ||
				got[0].Labels["phase"] != test.phase || got[0].Labels["replica"] != test.replica {
				t.Errorf("the change came at %v, and the alerts were %v", c.At, got)
			}
		})
	}
}

func TestTwiceTheUsersIsOnlyBusier(t *testing.T) {
	t.Parallel()
	c := afterTwoHours()
	c.Peak, c.Load = 0.35, 2
	got := simulate(t, c, nil)
	afterTheChange := func(f firing) bool { return f.At > c.At }
	if len(named(got, regression)) > 0 || !slices.ContainsFunc(named(got, busier), afterTheChange) {
		t.Errorf("got %v", got)
	}
}

func TestASlowdownIsJudgedAfterARestartAndNeverLearnt(t *testing.T) {
	t.Parallel()
	c := afterTwoHours()
	c.Decode, c.Length = 12, 6*hour
	restarted := false
	got := named(simulate(t, c, func(e canarysim.Event, text []byte) []byte {
		if !restarted && e.At > c.At {
			restarted = true
			restart, _ := json.Marshal(line{At: e.At, Restart: true})
			return slices.Concat(restart, []byte("\n"), text)
		}
		return text
	}), regression)
	if len(got) != 1 || got[0].At > c.At+10*minute || got[0].Until < c.Start+c.Length-2*minute {
		t.Errorf("got %v", got)
	}
}

func TestANewReplicaIsJudgedAgainstThoseBeforeIt(t *testing.T) {
	for _, slower := range []float64{0, 15} {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			c := afterTwoHours()
			c.Decode = slower
			got := named(simulate(t, c, func(e canarysim.Event, text []byte) []byte {
				if e.At > c.At {
					return bytes.Replace(text, []byte(`"r0"`), []byte(`"new"`), 1)
				}
				return text
			}), regression)
			if caught := len(got) > 0 && got[0].At < c.At+10*minute; caught != (slower > 0) || len(got) > 1 {
				t.Errorf("%v%% slower: %v", slower, got)
			}
		})
	}
}

// TestRealEngines takes recordings in which the users swing and then double, and the engine slows down last.
func TestRealEngines(t *testing.T) {
	for name, slowerFrom := range map[string]float64{
		"h200":      220 * minute,
		"llama.cpp": 170 * minute,
		"vllm":      170 * minute,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file, err := os.Open("testdata/" + name + ".jsonl.gz")
			if err != nil {
				t.Fatal(err)
			}
			defer file.Close()
			lines, err := gzip.NewReader(file)
			if err != nil {
				t.Fatal(err)
			}
			all, err := replay(lines)
			got := named(all, regression)
			ofDecode := func(f firing) bool { return f.Labels["phase"] == "decode" }
			if err != nil || len(got) == 0 || got[0].At < slowerFrom || !slices.ContainsFunc(got, ofDecode) {
				t.Errorf("got %v, %v", all, err)
			}
			t.Log(all)
		})
	}
}

func TestBadLinesAreRefusedByNumber(t *testing.T) {
	for text, want := range map[string]string{
		"":                             "no lines",
		`{"at":1,"running":1}` + "\n{": "line 2",
		`{"at":1}`:                     "line 1 has neither",
	} {
		if _, err := replay(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", text, err)
		}
	}
}
