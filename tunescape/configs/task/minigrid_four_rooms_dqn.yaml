defaults:
  - algorithm/dqn@_here_
  - _self_

suite: xland
environment: MiniGrid-FourRooms
space: dqn_minigrid
total_steps: 1_000_000
n_envs: 4
train_freq: 1
gradient_steps: 1
