# MountainCarContinuous's protocol on any gymnax environment: task.environment=Reacher-misc
defaults:
  - algorithm/sac@_here_
  - _self_

suite: gymnax
environment: null
space: sac_classic_control
total_steps: 50_000
n_envs: 8
train_freq: 1
gradient_steps: 1
