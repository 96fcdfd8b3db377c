defaults:
  - algorithm/ppo@_here_
  - _self_

suite: brax
environment: humanoid
space: ppo_brax
total_steps: 50_000_000
n_envs: 2048
n_steps: 5
update_epochs: 4
hidden_size: 256
activation: relu
normalize_observations: true
