hyperparameters:
  clip_eps: {type: uniform_float, lower: 0, upper: 0.5}
  ent_coef: {type: uniform_float, lower: 0, upper: 0.5}
  gae_lambda: {type: uniform_float, lower: 0.8, upper: 0.9999}
  learning_rate: {type: uniform_float, lower: 1.0e-6, upper: 0.1, log: true}
  max_grad_norm: {type: uniform_float, lower: 0, upper: 1}
  minibatch_size: {type: categorical, choices: [128, 256, 512]}
  normalize_advantage: {type: categorical, choices: [true, false]}
  vf_clip_eps: {type: uniform_float, lower: 0, upper: 0.5}
  vf_coef: {type: uniform_float, lower: 0, upper: 1}
