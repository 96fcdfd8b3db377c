# No GPUs: a task trains on all of its cores at once.

partition: cpu
account:
gpus: 0
cpus: 16
memory_gb: 24  # at least 1 for each core
minutes: 240
max_jobs: 32
