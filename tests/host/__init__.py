"""The host tools and their commands."""
