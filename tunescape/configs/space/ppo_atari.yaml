defaults:
  - ppo_classic_control
  - _self_
