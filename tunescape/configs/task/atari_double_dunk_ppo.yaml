defaults:
  - algorithm/ppo@_here_
  - _self_

suite: envpool
environment: DoubleDunk-v5
space: ppo_atari
total_steps: 10_000_000
n_envs: 8
n_steps: 128
update_epochs: 4
hidden_size: 512
activation: relu
