defaults:
  - common
  - _self_

algorithm: ppo
