defaults:
  - algorithm/dqn@_here_
  - _self_

suite: envpool
environment: NameThisGame-v5
space: dqn_atari
total_steps: 10_000_000
n_envs: 8
train_freq: 1
gradient_steps: 2
hidden_size: 512
activation: relu
