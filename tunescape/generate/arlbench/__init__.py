"""The unmodified ARLBench release as an engine, in a Python environment of its own."""
