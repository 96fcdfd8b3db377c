"""The batched engine: runs are lanes of one compiled program."""
