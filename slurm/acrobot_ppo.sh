#!/bin/sh
# PPO on Acrobot.
profile=${1:?usage: $0 PROFILE [key=value ...]}
shift
exec tunescape generate task=cc_acrobot_ppo n_configs=2048 n_seeds=30 \
    out="${RUNS:-runs}/acrobot_ppo" launcher=slurm launcher.profile="$profile" "$@"
