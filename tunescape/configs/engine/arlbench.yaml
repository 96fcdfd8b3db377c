cuda: null  # whether the environment that is made has CUDA; null means for a cluster's GPUs
