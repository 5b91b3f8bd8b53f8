"""SRGS 1.0: its two forms, its tags, and the references between its files."""
