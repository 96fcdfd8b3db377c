defaults:
  - algorithm/dqn@_here_
  - _self_

suite: gymnax
environment: MountainCar-v0
space: dqn_classic_control
total_steps: 120_000
n_envs: 8
train_freq: 2
gradient_steps: 8
