# The ranges printed in the surrogate paper's Table 3.
defaults:
  - sac_box2d
  - _self_

hyperparameters:
  buffer_epsilon: {type: uniform_float, lower: 1.0e-7, upper: 1.0e-3, log: true}
  buffer_size: {type: uniform_int, lower: 1024, upper: 1_000_000}
  learning_starts: {type: uniform_int, lower: 1, upper: 2_048}
