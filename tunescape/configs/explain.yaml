defaults:
  - engine: batched
  - launcher: local
  - _self_

method: lpi
metric: null  # the surrogate's, or final
n_refits: 5
ground_truth: false
n_seeds: null  # as many as the landscape has
dry_run: false
# null leaves each of these to the method
n_points: null
n_samples: null
n_sources: null
seed: null
