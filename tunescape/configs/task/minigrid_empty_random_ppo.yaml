defaults:
  - algorithm/ppo@_here_
  - _self_

suite: xland
environment: MiniGrid-EmptyRandom-5x5
space: ppo_minigrid
total_steps: 100_000
n_envs: 8
n_steps: 32
update_epochs: 10
normalize_observations: true
