defaults:
  - algorithm/ppo@_here_
  - _self_

suite: gymnax
environment: CartPole-v1
space: ppo_classic_control
total_steps: 100_000
n_envs: 8
n_steps: 32
update_epochs: 20
