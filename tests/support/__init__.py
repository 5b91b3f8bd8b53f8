"""Clips, callers and servers that the tests and the benchmarks share."""
