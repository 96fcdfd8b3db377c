# Idle GPUs that their owners may take back. A preempted task is requeued and goes on.

partition: scavenger
qos:
minutes: 60        # short tasks fit into more gaps
max_requeues: 100  # after time-outs; preemptions mostly do not count
cpus: 4
memory_gb: 32
