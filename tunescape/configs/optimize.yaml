defaults:
  - engine: batched
  - launcher: local
  - _self_

optimizer: smac
n_trials: 256
batch_size: null  # an eighth of n_trials
warm_start: true
metric: null  # the surrogate's, or final
seed: 0
n_seeds: null  # as many as the landscape has
dry_run: false
