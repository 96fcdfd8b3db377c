defaults:
  - algorithm/sac@_here_
  - _self_

suite: envpool
environment: LunarLanderContinuous-v2
space: sac_box2d
total_steps: 500_000
n_envs: 8
train_freq: 8
gradient_steps: 64
