defaults:
  - algorithm/sac@_here_
  - _self_

suite: gymnax
environment: MountainCarContinuous-v0
space: sac_classic_control
total_steps: 50_000
n_envs: 8
train_freq: 1
gradient_steps: 1
float64: true
