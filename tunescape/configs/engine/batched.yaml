lanes: null  # runs trained at once on one core or GPU; null chooses from the device
