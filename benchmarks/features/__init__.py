"""The time and memory of every feature, as a command and from Python, beside its peer."""
