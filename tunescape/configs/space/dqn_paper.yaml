# The ranges printed in the surrogate paper's Table 2, for Box2D and classic control.
defaults:
  - dqn_classic_control
  - _self_

hyperparameters:
  buffer_size: {type: uniform_int, lower: 1024, upper: 1_000_000}
  learning_starts: {type: uniform_int, lower: 1, upper: 2_048}
  target_update_interval: {type: uniform_int, lower: 1, upper: 2_000}
