#!/bin/sh
# PPO on Lunar Lander.
profile=${1:?usage: $0 PROFILE [key=value ...]}
shift
exec tunescape generate task=box2d_lunar_lander_ppo n_configs=2048 n_seeds=30 \
    out="${RUNS:-runs}/lunar_lander_ppo" launcher=slurm launcher.profile="$profile" "$@"
