"""An attendant that callers can talk to. An application is `await attend(call)`."""

from offhook.attendant.dialogue import attend

__all__ = ["attend"]
