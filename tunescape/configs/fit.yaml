model: auto
metric: final
curves: false
n_folds: null  # 5, or 10 for a search
n_trials: null  # 200, or 50 for gp
n_repeats: null  # 5
seed: 0
workers: null  # all cores
