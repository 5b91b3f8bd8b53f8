"""The firmware's own source, on the host's simulator."""
