"""The board's voice: text -> sayings -> prosody -> diphones -> filter -> samples."""
