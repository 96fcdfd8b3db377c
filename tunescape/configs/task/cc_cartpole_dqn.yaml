defaults:
  - algorithm/dqn@_here_
  - _self_

suite: gymnax
environment: CartPole-v1
space: dqn_classic_control
total_steps: 50_000
n_envs: 8
train_freq: 32
gradient_steps: 128
