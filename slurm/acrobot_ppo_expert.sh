#!/bin/sh
# PPO on Acrobot, in the space that experts reduced.
profile=${1:?usage: $0 PROFILE [key=value ...]}
shift
exec tunescape generate task=cc_acrobot_ppo space=ppo_expert n_configs=2048 n_seeds=30 \
    out="${RUNS:-runs}/acrobot_ppo_expert" launcher=slurm launcher.profile="$profile" "$@"
