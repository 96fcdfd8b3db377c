hyperparameters:
  buffer_alpha: {type: uniform_float, lower: 0.01, upper: 1}
  buffer_beta: {type: uniform_float, lower: 0.01, upper: 1}
  buffer_batch_size: {type: categorical, choices: [256, 512, 1024]}
  buffer_epsilon: {type: uniform_float, lower: 1.0e-9, upper: 1.0e-4, log: true}
  buffer_prio_sampling: {type: categorical, choices: [true, false]}
  buffer_size: {type: uniform_int, lower: 1024, upper: 120_000}
  learning_rate: {type: uniform_float, lower: 1.0e-6, upper: 0.1, log: true}
  learning_starts: {type: uniform_int, lower: 0, upper: 8_192}
  reward_scale: {type: uniform_float, lower: 0.1, upper: 10, log: true}
  tau: {type: uniform_float, lower: 0.01, upper: 1}
  use_target_network: {type: categorical, choices: [true, false]}
