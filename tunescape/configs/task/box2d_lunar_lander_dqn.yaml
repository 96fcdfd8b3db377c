defaults:
  - algorithm/dqn@_here_
  - _self_

suite: envpool
environment: LunarLander-v2
space: dqn_box2d
total_steps: 100_000
n_envs: 4
train_freq: 1
gradient_steps: 1
