defaults:
  - task: ???
  - engine: batched
  - launcher: local
  - _self_

n_configs: null  # 256, or all of configs=FILE
n_seeds: 10
sampler_seed: 0
dry_run: false
