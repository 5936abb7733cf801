name: café
type: submission
benchmark_mode: online
submission_ref: {model: llama-2-70b, ruleset: mlperf-inference-v5.1}
model_params:
  temperature: 0
  top_k: null
  max_new_tokens: 200
  osl_distribution: {type: normal, mean: 100, std: 20}
datasets:
  - {path: /data/news.csv, samples: 50, parser: {prompt: article}, agentic_inference: null}
  - name: maths
    type: accuracy
    path: /data/maths.jsonl
    samples: 30
    accuracy_config: {eval_method: pass_at_1, ground_truth: truth, extractor: boxed_math_extractor, num_repeats: 2}
    generation_config_override: {max_new_tokens: 4000, osl_distribution: {type: original}, streaming: off}
settings:
  runtime: {min_duration_ms: 30s, max_duration_ms: 60000, scheduler_random_seed: 7}
  load_pattern: {type: poisson, target_qps: 4}
  client: {num_workers: 2, max_connections: -1}
  warmup: {enabled: true, n_requests: 5}
endpoint_config:
  endpoints: ["http://127.0.0.1:1", "http://127.0.0.1:2"]
  api_type: sglang
report_dir: out
