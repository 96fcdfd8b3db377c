# The surrogate paper's reduced space "HS" (section 7.3). The rest take their baselines.
hyperparameters:
  ent_coef: {type: uniform_float, lower: 0.0, upper: 0.5}
  gae_lambda: {type: uniform_float, lower: 0.8, upper: 0.9999}
  normalize_advantage: {type: categorical, choices: [true, false]}
