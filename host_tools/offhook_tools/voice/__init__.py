"""The host's side of the board's voice: cutting its diphones, and turning text into sayings."""

from offhook_tools.voice.sayer import Sayer, say

__all__ = ["Sayer", "say"]
