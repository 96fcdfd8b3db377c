defaults:
  - sac_classic_control
  - _self_

hyperparameters:
  buffer_batch_size: {type: categorical, choices: [128, 256, 512]}
  buffer_size: {type: uniform_int, lower: 1024, upper: 500_000}
