defaults:
  - dqn_classic_control
  - _self_

hyperparameters:
  buffer_batch_size: {type: categorical, choices: [32, 64, 128]}
  buffer_size: {type: uniform_int, lower: 1024, upper: 1_000_000}
