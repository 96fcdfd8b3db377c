defaults:
  - sac_classic_control
  - _self_

hyperparameters:
  buffer_batch_size: {type: categorical, choices: [512, 1024, 2048]}
  buffer_size: {type: uniform_int, lower: 2048, upper: 2_000_000}
  learning_starts: {type: uniform_int, lower: 0, upper: 16_384}
