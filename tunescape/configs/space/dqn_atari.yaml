defaults:
  - dqn_classic_control
  - _self_

hyperparameters:
  buffer_batch_size: {type: categorical, choices: [16, 32, 64]}
  buffer_size: {type: uniform_int, lower: 1024, upper: 1_000_000}
  learning_starts: {type: uniform_int, lower: 1024, upper: 32_768}
  target_update_interval: {type: uniform_int, lower: 1, upper: 2_000}
