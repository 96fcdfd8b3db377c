# One GPU for each task. Copy this file and fill in your site's names; docs/cluster.md has more.

partition: gpu  # `sinfo -o "%P %l %G"` lists the partitions with their time limits and GPUs
account:        # if your site bills to one
qos:
constraint:     # a node feature, if that is how your site tells GPU models apart
gpu_type:       # such as h100, for --gres=gpu:h100:1

minutes: 240    # each task's time limit. A shorter one gives more tasks, which may start sooner.
cpus: 4
memory_gb: 32
max_jobs: 16    # tasks at once; empty for no cap

# Shell commands that run before each task.
setup: []
# setup:
#   - export XDG_CACHE_HOME=/scratch/$USER/cache

# Any other option of sbatch.
sbatch: {}
# sbatch:
#   mail-type: FAIL
