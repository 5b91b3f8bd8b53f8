"""Until every benchmark and test imports `player`."""

from offhook_tools.evaluation.player import Lines, Take, read_clips, read_takes
from offhook_tools.evaluation.player import Player as Listener

__all__ = ["Lines", "Listener", "Take", "read_clips", "read_takes"]
