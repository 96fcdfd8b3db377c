n_checkpoints: 10
n_eval_episodes: 128
gamma: 0.99
hidden_size: 64
activation: tanh
normalize_observations: false
float64: false
