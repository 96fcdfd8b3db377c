defaults:
  - ppo_classic_control
  - _self_

hyperparameters:
  minibatch_size: {type: categorical, choices: [32, 64, 128]}
