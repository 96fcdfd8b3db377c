"""Step one of envpool's tasks for a program that cannot import envpool.

Usage: envpool_server.py TASK N_ENVS SEED

Writes the first observations, then answers each (environment ids, actions) with (observations,
rewards, dones, seconds spent in envpool). Messages are pickled lists, on stdin and stdout.
"""

import pickle
import sys
import time

import envpool
import numpy as np


def send(message: object) -> None:
    pickle.dump(message, sys.stdout.buffer)
    sys.stdout.buffer.flush()


def main(task: str, n_envs: int, seed: int) -> None:
    # One worker: callers run one server for each core.
    pool = envpool.make(task, env_type="gymnasium", num_envs=n_envs, num_threads=1, seed=seed)
    send(pool.reset()[0].tolist())
    requests = sys.stdin.buffer
    while requests.peek(1):
        ids, actions = pickle.load(requests)
        ids, actions = np.array(ids, np.int32), np.array(actions, pool.action_space.dtype)
        started = time.perf_counter()
        observations, rewards, terminated, truncated, _ = pool.step(actions, ids)
        seconds = time.perf_counter() - started
        send((observations.tolist(), rewards.tolist(), (terminated | truncated).tolist(), seconds))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
