"""The experiments of the two papers, on whatever landscapes are given."""
