defaults:
  - algorithm/ppo@_here_
  - _self_

suite: gymnax
environment: Pendulum-v1
space: ppo_classic_control
total_steps: 100_000
n_envs: 8
n_steps: 512
update_epochs: 10
float64: true
