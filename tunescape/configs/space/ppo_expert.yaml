# The surrogate paper's reduced space "SMALL" (section 7.3). The rest take their baselines.
hyperparameters:
  clip_eps: {type: uniform_float, lower: 0.0, upper: 0.5}
  gae_lambda: {type: uniform_float, lower: 0.8, upper: 0.9999}
  learning_rate: {type: uniform_float, lower: 1e-6, upper: 0.1, log: true}
