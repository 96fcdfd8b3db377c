defaults:
  - algorithm/ppo@_here_
  - _self_

suite: xland
environment: MiniGrid-Unlock
space: ppo_minigrid
total_steps: 1_000_000
n_envs: 8
n_steps: 32
update_epochs: 10
normalize_observations: true
