load:
  type: poisson
  interval: 2.5
  num_workers: 4
  stages:
    - {rate: 0.29, duration: 100}
    - {rate: 10, duration: 2}
  lora_traffic_split: [{name: a, split: 0.75}, {name: b, split: 0.25}]
api:
  type: chat
  streaming: true
  headers: {X-Team: café}
server:
  type: sglang
  model_name: base
  base_url: http://127.0.0.1:1
tokenizer: {pretrained_model_name_or_path: base}
data:
  type: random
  input_distribution: {min: 10, max: 100, mean: 50, std_dev: 10, total_count: 100}
  output_distribution: {type: uniform, min: 5, max: 9}
report:
  request_lifecycle: {summary: true, per_request: true}
  goodput: {constraints: {ttft: 0.2}}
storage:
  local_storage: {path: out}
  simple_storage_service: {bucket_name: reports, path: runs, region_name: eu-west-1}
