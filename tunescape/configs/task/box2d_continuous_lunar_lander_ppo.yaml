defaults:
  - algorithm/ppo@_here_
  - _self_

suite: envpool
environment: LunarLanderContinuous-v2
space: ppo_box2d
total_steps: 1_000_000
n_envs: 16
n_steps: 1024
update_epochs: 4
