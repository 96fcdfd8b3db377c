size: 3
metric: null  # the surrogate's, or final
n_refits: 10
n_sources: 100
seed: 0
