hyperparameters:
  buffer_alpha: {type: uniform_float, lower: 0.01, upper: 1}
  buffer_beta: {type: uniform_float, lower: 0.01, upper: 1}
  buffer_batch_size: {type: categorical, choices: [64, 128, 256]}
  buffer_epsilon: {type: uniform_float, lower: 1.0e-7, upper: 1.0e-3, log: true}
  buffer_prio_sampling: {type: categorical, choices: [true, false]}
  buffer_size: {type: uniform_int, lower: 1024, upper: 120_000}
  initial_epsilon: {type: uniform_float, lower: 0.5, upper: 1}
  learning_rate: {type: uniform_float, lower: 1.0e-6, upper: 0.1, log: true}
  learning_starts: {type: uniform_int, lower: 0, upper: 2_048}
  target_epsilon: {type: uniform_float, lower: 0.001, upper: 0.2}
  target_update_interval: {type: uniform_int, lower: 1, upper: 100}
  use_target_network: {type: categorical, choices: [true, false]}
