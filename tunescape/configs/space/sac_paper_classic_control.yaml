defaults:
  - sac_paper_box2d
  - _self_

hyperparameters:
  buffer_batch_size: {type: categorical, choices: [256, 512, 1024]}
