"""Damaged files of every kind that digline reads. See `python -m benchmarks.fuzz --help`."""
