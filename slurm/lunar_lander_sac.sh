#!/bin/sh
# SAC on continuous Lunar Lander.
profile=${1:?usage: $0 PROFILE [key=value ...]}
shift
exec tunescape generate task=box2d_continuous_lunar_lander_sac n_configs=2048 n_seeds=30 \
    out="${RUNS:-runs}/lunar_lander_sac" launcher=slurm launcher.profile="$profile" "$@"
