defaults:
  - dqn_classic_control
  - _self_
