defaults:
  - common
  - _self_

algorithm: sac
hidden_size: 256
