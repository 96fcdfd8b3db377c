"""The batched engine: runs are lanes of one compiled program."""

NAME = "batched"
REVISION = 1  # part of every run's identity: raise it when training semantics change
