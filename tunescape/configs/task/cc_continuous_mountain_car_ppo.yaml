defaults:
  - algorithm/ppo@_here_
  - _self_

suite: gymnax
environment: MountainCarContinuous-v0
space: ppo_classic_control
total_steps: 20_000
n_envs: 8
n_steps: 1
update_epochs: 10
normalize_observations: true
float64: true
