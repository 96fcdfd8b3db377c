#!/bin/sh
# LPI at the best, the 25th-percentile and the median configuration, with ground truth at 30 seeds.
# LANDSCAPES names others that the sweeps have made.
set -e
profile=${1:?usage: $0 PROFILE [key=value ...]}
shift
for name in ${LANDSCAPES:-lunar_lander_ppo lunar_lander_dqn lunar_lander_ppo_expert \
    lunar_lander_ppo_hypershap}; do
    tunescape explain landscape="${RUNS:-runs}/$name" method=lpi percentile=0,25,50 \
        ground_truth=true n_seeds=30 launcher=slurm launcher.profile="$profile" "$@"
done
