defaults:
  - launcher: local
  - _self_

quick: false
n_trials: null  # the paper's, or 5 if quick
