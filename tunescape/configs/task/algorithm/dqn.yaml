defaults:
  - common
  - _self_

algorithm: dqn
