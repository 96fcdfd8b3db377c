"""Training on a cluster: each task of an array trains its share of the runs as `local` does."""
