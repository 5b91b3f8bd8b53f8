"""A directory kiosk: say a name, and be put through."""

from offhook.attendant import attend
from offhook.call import Call


async def run(call: Call) -> None:
    await attend(call)
