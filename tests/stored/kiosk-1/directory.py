"""A directory kiosk: say a name, and be put through."""

from offhook.call import KEYS, NO_INPUT, SPEECH, Answer, Call

TRIES = 2


async def run(call: Call) -> None:
    found = await ask_for_name(call)
    if not (found and can_dial(found[1])):
        found = await ask_for_extension(call, ["no_number"] if found else [])
    if found:
        name, extension = found
        call.show(name + " " + extension)
        await call.say("calling")
        if await call.dial(extension, name):
            return
        await call.say("busy")
    await call.say("goodbye")


async def ask_for_name(call: Call) -> tuple[str, str] | None:
    lead = ["welcome"]  # part of the question, so that the caller may speak over it
    for _ in range(TRIES):
        answer = await call.ask(lead + ["say_name"], "names", keys=call.options["extension_digits"])
        if answer.status == KEYS and is_extension(call, answer.value):
            return "", answer.value
        if answer.status == SPEECH:
            for entry in answer.result.sound_alikes():
                if answer.is_sure or await confirm(call, entry.text, entry.value):
                    return entry.text, entry.value
        lead = apology(answer)
    return None


async def ask_for_extension(call: Call, lead: list[str]) -> tuple[str, str] | None:
    prompt = lead + ["say_extension"]
    for _ in range(TRIES):
        answer = await call.ask(prompt, "extension", keys=call.options["extension_digits"])
        number = answer.value
        if is_extension(call, number) and (answer.is_sure or await confirm(call, "", number)):
            return "", number
        prompt = apology(answer) + ["say_extension"]
    return None


async def confirm(call: Call, name: str, extension: str) -> bool:
    """Play the entry's recording if it has one, or spell its last word: "R, E, I, D"."""
    call.show(name + " " + extension + "?")
    recording = "entries/" + extension
    who = [recording] if call.has_prompt(recording) else call.spell(name.split(" ")[-1])
    where = ["extension"] + call.spell(extension) if can_dial(extension) else []
    prompt = ["did_you_want"] + who + where + ["yes_or_no"]
    for _ in range(TRIES):
        answer = await call.ask(prompt, "yesno", keys=1)
        if answer.value:
            return answer.value in ("yes", "1")
        prompt = apology(answer) + ["yes_or_no"]
    return False


def apology(answer: Answer) -> list[str]:
    return ["no_input" if answer.status == NO_INPUT else "no_match"]


def can_dial(number: str) -> bool:
    """A directory may have a blank, or "ask reception", in place of a number."""
    bare = number.strip(" -.()")
    return 0 < len(bare) <= 32 and not bare.strip("0123456789*# -.()")


def is_extension(call: Call, number: str) -> bool:
    return (
        number.isdigit()
        and len(number) == call.options["extension_digits"]
        and any(number.startswith(start) for start in call.options["extensions_begin"])
    )
