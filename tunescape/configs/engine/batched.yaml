lanes: null  # runs trained at once on one core or GPU; null chooses from the device
snapshot_seconds: 60  # a checkpoint saves its runs' state if that keeps this much work
