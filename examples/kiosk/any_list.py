"""The application for a bare list: after each beep, the answer is shown and logged."""

from offhook.call import NO_INPUT, Call

MOST_SILENCES = 3


async def run(call: Call) -> None:
    silences = 0
    while silences < MOST_SILENCES:
        answer = await call.ask("beep", "entries")
        silences = silences + 1 if answer.status == NO_INPUT else 0
        if not answer.is_secret:  # a board's display is its log
            call.show(answer.text)
