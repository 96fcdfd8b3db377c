# Acrobot's protocol on any gymnax environment: task.environment=Breakout-MinAtar
defaults:
  - algorithm/ppo@_here_
  - _self_

suite: gymnax
environment: null
space: ppo_classic_control
total_steps: 1_000_000
n_envs: 8
n_steps: 128
update_epochs: 4
