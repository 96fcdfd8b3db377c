defaults:
  - algorithm/sac@_here_
  - _self_

suite: brax
environment: halfcheetah
space: sac_brax
total_steps: 5_000_000
n_envs: 64
train_freq: 1
gradient_steps: 8
activation: relu
normalize_observations: true
