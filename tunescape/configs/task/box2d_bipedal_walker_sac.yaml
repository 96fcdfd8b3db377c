defaults:
  - algorithm/sac@_here_
  - _self_

suite: envpool
environment: BipedalWalker-v3
space: sac_box2d
total_steps: 500_000
n_envs: 1
train_freq: 1
gradient_steps: 1
