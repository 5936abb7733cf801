package collector

import (
	"strings"
	"testing"
	"testing/synctest"

	"github.com/llmload/llmload/collector/internal/fixture"
	"github.com/llmload/llmload/collector/scrape"
)

// rig is a pool whose readings go to a collector.
type rig struct {
	*Servers
	pool *scrape.Pool
}

func (r *rig) Sync(wanted []scrape.Server) {
	r.Servers.Sync(wanted)
	r.pool.Sync(wanted)
}

// startServers returns after the first scrapes of targets without discovery.
func startServers(t *testing.T, wanted ...scrape.Server) (*rig, *fixture.Log) {
	log, r := &fixture.Log{}, &rig{}
	r.pool = scrape.NewPool(log.Logger(), func(reading scrape.Reading) { r.Keep(reading) })
	r.Servers = NewServers(r.pool.ReadNow)
	t.Cleanup(r.pool.Close)
	r.Sync(wanted)
	synctest.Wait()
	return r, log
}

func TestEnginesGetStableNames(t *testing.T) {
	const tgi = `tgi_queue_size 3
tgi_batch_current_size 2
# TYPE tgi_request_generated_tokens histogram
tgi_request_generated_tokens_bucket{le="+Inf"} 4
tgi_request_generated_tokens_sum 80
tgi_request_generated_tokens_count 4
# TYPE tgi_request_duration summary
tgi_request_duration{quantile="0.5"} 1
tgi_request_duration_sum 6
tgi_request_duration_count 4`
	sglang := []string{
		`llmload_server_requests_running{engine="0",model="m",target="t"} 5`,
		`llmload_server_requests_running{engine="1",model="m",target="t"} 7`,
		`llmload_server_requests_waiting{engine="0",model="m",target="t"} 4`,
		`llmload_server_kv_cache_usage_ratio{engine="0",model="m",target="t"} 0.5`,
		`llmload_server_output_tokens_total{model="m",target="t"} 120`,
		`llmload_server_queue_time_seconds_count{engine="0",model="m",target="t"} 9`,
		`llmload_server_time_to_first_token_seconds_bucket{model="m",target="t",le="0.1"} 3`,
		`llmload_server_time_to_first_token_seconds_count{model="m",target="t"} 9`,
	}
	for name, test := range map[string]struct {
		page string
		want []string
	}{
		"vLLM with old and new names": {
			page: fixture.EnginePage(t, "vllm-0.10.2"),
			want: []string{
				`llmload_server_up{target="t"} 1`,
				`llmload_server_prefix_cache_hits_total{engine="0",model="tiny",target="t"} 144`,
				`llmload_server_inter_token_latency_seconds_count{engine="0",model="tiny",target="t"} 102`,
				`llmload_server_queue_time_seconds_bucket{engine="0",model="tiny",target="t",le="0.3"} 19`,
				"!server_time_per_output_token",
				"!vllm:",
				"!process_",
			},
		},
		"vLLM 0.16": {
			page: fixture.EnginePage(t, "vllm-0.16.0"),
			want: []string{
				`llmload_server_output_tokens_total{engine="0",model="smol",target="t"} 52`,
				`llmload_server_inter_token_latency_seconds_count{engine="0",model="smol",target="t"} 40`,
				`llmload_server_time_per_output_token_seconds_count{engine="0",model="smol",target="t"} 12`,
			},
		},
		"old vLLM, with CRLF": {
			page: "vllm:gpu_cache_usage_perc{model_name=\"m\"} 0.25\r\n" +
				"vllm:time_per_output_token_seconds_sum 1\r\n" +
				"vllm:time_per_output_token_seconds_count 7\r\n",
			want: []string{
				`llmload_server_kv_cache_usage_ratio{model="m",target="t"} 0.25`,
				`llmload_server_inter_token_latency_seconds_count{target="t"} 7`,
				"!server_time_per_output_token",
			},
		},
		"llama.cpp": {
			page: fixture.EnginePage(t, "llama.cpp-9222"),
			want: []string{
				`llmload_server_output_tokens_total{target="t"} 1663`,
				`llmload_server_requests_running{target="t"} 0`,
				"!kv_cache",
			},
		},
		"SGLang":                  {fixture.EnginePage(t, "sglang"), sglang},
		"SGLang with underscores": {strings.ReplaceAll(fixture.EnginePage(t, "sglang"), "sglang:", "sglang_"), sglang},
		"TGI": {
			page: tgi,
			want: []string{
				`llmload_server_requests_waiting{target="t"} 3`,
				`llmload_server_output_tokens_total{target="t"} 80`,
				`llmload_server_request_duration_seconds_sum{target="t"} 6`,
			},
		},
		"values that are no amounts": {
			page: "vllm:num_requests_running NaN\n" +
				"vllm:num_requests_waiting -1\n" +
				"vllm:prompt_tokens_total +Inf\n" +
				"vllm:generation_tokens_total 5\n",
			want: []string{
				`llmload_server_output_tokens_total{target="t"} 5`,
				"!requests_",
				"!prompt_tokens",
			},
		},
		"a repeated series": {
			page: "vllm:num_requests_running 2\nvllm:num_requests_running{engine=\"\"} 3\n",
			want: []string{
				`llmload_server_requests_running{target="t"} 2`,
			},
		},
		"buckets that fall": {
			page: "tgi_request_duration_bucket{le=\"1\"} 4\n" +
				"tgi_request_duration_bucket{le=\"2\"} 3\n" +
				"tgi_request_duration_sum 1\n" +
				"tgi_request_duration_count 4\n",
			want: []string{
				`llmload_server_request_duration_seconds_count{target="t"} 4`,
				`!le="1"`,
			},
		},
		"a long line of no interest": {
			page: "other{a=\"" + strings.Repeat("tgi_queue_size 9 ", 1e4) + "\"} 1\ntgi_queue_size 1\n",
			want: []string{
				`llmload_server_requests_waiting{target="t"} 1`,
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				servers, _ := startServers(t, (&fixture.Engine{Page: test.page}).Server("t"))
				fixture.WantLines(t, fixture.ExposedText(t, servers), test.want...)
			})
		})
	}
}

func passingThrough(target, page string) scrape.Server {
	server := (&fixture.Engine{Page: page}).Server(target)
	server.Config.Passthrough = true
	return server
}

func TestPassthroughKeepsOnlyTheEnginesSeries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := passingThrough("t", fixture.EnginePage(t, "vllm-0.10.2")+`llmload_server_up{target="t"} 0
vllm:clash{target="a",exported_target="b",zone="c",job="d"} 1
vllm:twice{target="a"} 1
vllm:twice{exported_target="a"} 2
vllm:reserved{__a="b"} 1
vllm:huge{a="`+strings.Repeat("x", 3000)+`"} 1`)
		server.Labels = map[string]string{"zone": "eu"}
		servers, _ := startServers(t, server)
		fixture.WantLines(
			t,
			fixture.ExposedText(t, servers),
			`llmload_server_up{target="t",zone="eu"} 1`,
			"# TYPE vllm:generation_tokens_total counter",
			`vllm:generation_tokens_total{engine="0",model_name="tiny",target="t",zone="eu"} 121`,
			"# TYPE vllm:request_queue_time_seconds histogram",
			`vllm:request_queue_time_seconds_bucket{engine="0",model_name="tiny",target="t",zone="eu",le="0.3"} 19`,
			`vllm:clash{exported_exported_target="a",exported_job="d",exported_target="b",`+
				`exported_zone="c",target="t",zone="eu"} 1`,
			`vllm:twice{exported_target="a",target="t",zone="eu"} 1`,
			"!process_",
			"!python_",
			"!_created",
			"!vllm:reserved",
			"!vllm:huge",
		)
	})
}

func TestServersThatDisagreeDoNotBreakThePage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		servers, _ := startServers(
			t,
			passingThrough(
				"a",
				"# HELP vllm:x One.\n# TYPE vllm:x gauge\nvllm:x 1\n# TYPE vllm:y gauge\nvllm:y 1\nvllm:z_count 1\n",
			),
			passingThrough(
				"b",
				"# HELP vllm:x Two.\n# TYPE vllm:x gauge\nvllm:x 2\n# TYPE vllm:y counter\nvllm:y 2\n"+
					"# TYPE vllm:z histogram\nvllm:z_sum 1\nvllm:z_count 1\n",
			),
		)
		fixture.WantLines(
			t,
			fixture.ExposedText(t, servers),
			"# HELP vllm:x One.",
			`vllm:x{target="a"} 1`,
			`vllm:x{target="b"} 2`,
			`!vllm:y{target="b"}`,
			"!vllm:z_sum",
		)
	})
}

func TestReplicasKeepOnlySumAndCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := (&fixture.Engine{Page: fixture.EnginePage(t, "vllm-0.10.2")}).Server("t")
		server.Replica = "r"
		servers, _ := startServers(t, server)
		fixture.Elapse(server.Config.Interval)
		const count = `llmload_server_queue_time_seconds_count{engine="0",model="tiny",replica="r",target="t"} 19`
		fixture.WantLines(t, fixture.ExposedText(t, servers), count, "!_bucket")
		server.Config.Buckets = true
		servers.Sync([]scrape.Server{server})
		fixture.Elapse(server.Config.Interval)
		fixture.WantLines(
			t,
			fixture.ExposedText(t, servers),
			count,
			`llmload_server_queue_time_seconds_bucket{engine="0",model="tiny",replica="r",target="t",le="0.3"} 19`,
		)
	})
}
