# ARLBench's config of May 2024. That of July has 1e6 steps and 128 ReLU units; either may have
# made the published data.
defaults:
  - algorithm/ppo@_here_
  - _self_

suite: envpool
environment: BipedalWalker-v3
space: ppo_box2d
total_steps: 200_000
n_envs: 1
n_steps: 2048
update_epochs: 10
normalize_observations: true
