defaults:
  - algorithm/ppo@_here_
  - _self_

suite: gymnax
environment: Acrobot-v1
space: ppo_classic_control
total_steps: 1_000_000
n_envs: 8
n_steps: 128
update_epochs: 4
