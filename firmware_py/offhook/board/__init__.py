"""A board: `boot` picks a release, which answers a `handset` or listens to a `microphone`."""

# Each import inside another takes 1 KB of a stack that may be 8 KB, so the deepest go first.
for _name in ("offhook.kernels", "offhook.recognizer", "offhook.call"):
    __import__(_name)
