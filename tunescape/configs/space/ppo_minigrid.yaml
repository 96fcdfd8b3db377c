defaults:
  - ppo_box2d
  - _self_
