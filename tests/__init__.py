"""Run these with `tests/run`."""
