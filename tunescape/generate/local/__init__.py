"""Training on this machine: a worker process on each core or GPU."""
