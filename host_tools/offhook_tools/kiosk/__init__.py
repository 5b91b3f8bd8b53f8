"""Kiosks: the file that describes one, and its prompts."""
