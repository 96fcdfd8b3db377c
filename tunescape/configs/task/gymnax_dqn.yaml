# Acrobot's protocol on any gymnax environment: task.environment=Breakout-MinAtar
defaults:
  - algorithm/dqn@_here_
  - _self_

suite: gymnax
environment: null
space: dqn_classic_control
total_steps: 100_000
n_envs: 4
train_freq: 1
gradient_steps: 4
