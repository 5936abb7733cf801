package main

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"github.com/llmload/llmload/cmd/internal/config"
	"github.com/llmload/llmload/loadgen/simulator"
)

// refusing is a simulator behind a gateway that refuses any body that holds one of the parts.
func refusing(t *testing.T, parts ...string) string {
	behind, _ := url.Parse(simulated(t, simulator.Healthy))
	proxy := httputil.NewSingleHostReverseProxy(behind)
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		for _, part := range parts {
			if bytes.Contains(body, []byte(part)) {
				http.Error(w, "No.", http.StatusBadRequest)
				return
			}
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(gateway.Close)
	return gateway.URL
}

func TestProbeAndFingerprintAdaptToAPickyServer(t *testing.T) {
	picky := "--url=" + refusing(t, `"max_tokens"`, `"temperature"`)
	wantRun(t, 0, []string{"probe", picky}, "Refused, so left out   the field max_tokens\n", "fingerprint            yes")
	wantRun(t, 1, []string{"probe", picky, "--max-tokens-field=max_tokens"}, "class client_error")
	wantRun(t, 0, []string{"fingerprint", picky}, `"logprobs"`)

	blind := refusing(t, `"logprobs"`, `"tools"`)
	wantRun(t, 1, []string{"fingerprint", "--url=" + blind}, "--max-logprobs")
	file := saveConfig(t, "targets: [{name: t, url: '"+blind+"'}]\n"+
		"profiles: [{name: a}, {name: b, dataset: {type: known_answers, questions: [tool_call]}}]")
	wantRun(t, 0, []string{"probe", "--config.file=" + file}, "--max-logprobs", "--enable-auto-tool-choice")
}

func TestProbeLeavesASleepingEngineAlone(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			t.Error("it was sent a request")
		}
		_, _ = io.WriteString(w, `vllm:engine_sleep_state{sleep_state="awake"} 0`+"\n")
	}))
	defer server.Close()
	wantRun(t, 1, []string{"probe", "--url=" + server.URL, "--model=m"}, "asleep")
}

func TestWithNoProfileTheTrafficIsLightAndBacksOffAsTheTemplatesDoes(t *testing.T) {
	_, text := runLLMLoad(t, "init", "--template=canary")
	template, err := config.Load(saveConfig(t, text))
	if err != nil {
		t.Fatal(err)
	}
	file := saveConfig(t, "targets: [{name: a, url: a}, {name: b, url: b, server_metrics: {enabled: false}}]")
	_, version := config.NewWatcher(file)
	bare := version.Config
	if *bare.Targets[0].Backoff != *template.Targets[0].Backoff || bare.Targets[1].Backoff != nil {
		t.Errorf("backoff is %+v, and with no metrics %+v", bare.Targets[0].Backoff, bare.Targets[1].Backoff)
	}
	wantRun(t, 0, []string{"check", "--config.file=" + file}, "8,640")
}

func TestTheTemplateCostsUnderAMillionAndAHalfTokensADay(t *testing.T) {
	_, text := runLLMLoad(t, "init", "--template=canary")
	wantRun(t, 0, []string{"check", "--config.file=" + saveConfig(t, text)}, " 1,469,563 ")
}

func TestRanksNeedAnAPIThatHeedsThem(t *testing.T) {
	for api, code := range map[string]int{"chat": 0, "completions": 0, "responses": 1, "anthropic": 1, "sglang": 1} {
		file := saveConfig(t, "targets: [{name: a, url: a, ranks: auto, api: "+api+"}]")
		wantRun(t, code, []string{"check", "--config.file=" + file}, []string{"is valid", "ignore the rank"}[code])
	}
}

func TestCommandsForOneTargetTakeAPairedGateway(t *testing.T) {
	url := refusing(t)
	file := "--config.file=" + saveConfig(t, "targets: [{name: g, url: '"+url+"', backends: b}, {name: b, url: b}]\n"+
		"profiles: [{dataset: {type: session, prompt_tokens: 200}}]")
	wantRun(t, 0, []string{"probe", file}, "fingerprint            yes")
	wantRun(t, 0, []string{"fingerprint", file}, `"logprobs"`)
	gate := []string{"gate", file, "--baseline=" + url, "--candidate=" + url, "--max-duration=1s"}
	wantRun(t, 1, gate, "prefix_cache")
}
