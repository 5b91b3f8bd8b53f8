"""The attendant's side of a call.

name -> name again -> spelling -> keys -> operator        each step only if the last one failed
  each answer: sure -> dial;  unsure -> confirm, or the next;  several -> one more question
"""

from micropython import const

from offhook.attendant import namesakes
from offhook.attendant.extensions import EXTENSIONS_FILE, is_extension
from offhook.call import KEYS, NO_INPUT, SPEECH, Answer, Call
from offhook.keypad import by_keys
from offhook.result import Hypothesis, Settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Prompt = list[str | bytes]

NAMES, REPLIES = "names", "replies"  # the kiosk's lists
YES, NO = "yes", "no"  # the replies' values

_STEPS = ("say_name", "say_again", "spell", "key_in")  # each is the name of its prompt
_LEAST_OFFERED = const(300)  # the confidence at which a no-match is still worth a question
_ONE_KEY = {"between_keys_ms": 1000}  # but waited out: the 1 of 1234 is no yes
_MOST_SILENCES = const(2)  # in a row
_MOST_REFUSALS = const(7)
_MOST_IN_TURN = const(4)  # of the namesakes that no question parts


class _WantsOperator(Exception):  # noqa: N818 (it is no error)
    pass


async def attend(call: Call) -> None:
    """Find out whom the caller wants and put them through, or else to the operator."""
    try:
        entry = await _Dialogue(call).find()
    except _WantsOperator:
        entry = None
    lead: Prompt = []
    if entry and call.can_dial(entry.value):
        call.show((entry.text + " " + entry.value).strip())
        await call.say(["calling"] + _name_or_number(call, entry))
        if await call.dial(entry.value, entry.text):
            return
        lead = ["busy"]
    elif entry:
        lead = ["no_number"]
    operator = call.options["operator"]
    if operator and not (entry and entry.value == operator):
        await call.say(lead + ["operator"])
        if await call.dial(operator):
            return
        lead = ["busy"]
    await call.say(lead + ["goodbye"])


def _is_likely(answer: Answer) -> bool:
    return answer.status in (SPEECH, KEYS) or answer.confidence >= _LEAST_OFFERED


def _name_or_number(call: Call, entry: Hypothesis) -> "Prompt":
    if entry.text:
        return namesakes.name_of(call, entry)
    prompt: Prompt = ["extension"]
    return prompt + call.speak(entry.value)


class _Dialogue:
    """An entry is what the caller wants; None leads to the next step.

    Nothing here recurses: each await inside another takes some of a board's small stack.
    """

    def __init__(self, call: Call) -> None:
        self._call = call
        self._names = call.kiosk.vocabularies[NAMES]
        self._refused: list[int] = []  # entries
        self._refused_numbers: list[str] = []
        self._lead: Prompt = ["welcome"]  # opens the next question, so that it can be cut short
        self._silences = 0
        self._is_wary = False  # something has gone wrong, so nothing is dialled unconfirmed
        self._is_keying = False

    async def find(self) -> "Hypothesis | None":
        kind = "" if self._names.has_people else "_entry"
        for step in _STEPS if self._names.can_spell else _STEPS[:2]:
            self._is_keying = step == "key_in"
            answer = await self._ask([step + kind], NAMES, {"spelled": step == "spell"})
            if answer.status == SPEECH and answer.is_sure and step != "spell" and not self._is_wary:
                return answer.result.alternatives[0]
            entry = await self._settle(answer, self._candidates(answer))
            if entry:
                return entry
            self._lead = self._lead or ["no_match"]
        return None

    def _candidates(self, answer: Answer) -> "list[Hypothesis]":
        """A number counts only as a whole: no part of 412-555-0100 is extension 4125."""
        if answer.status != KEYS:
            if not _is_likely(answer):
                return []
            self._lead = []
            return answer.result.alternatives
        keys = answer.value
        if self._is_keying:
            named = by_keys(self._names, keys, Settings(refused=tuple(self._refused))).alternatives
            if named:
                return named
        extensions = self._call.kiosk.extras[EXTENSIONS_FILE]
        if is_extension(extensions, keys) and keys not in self._refused_numbers:
            return [Hypothesis("", keys, b"", 0)]
        self._lead, self._is_wary = ["no_extension"], True
        return []

    async def _settle(self, answer: Answer, candidates: "list[Hypothesis]") -> "Hypothesis | None":
        """Offer each likely candidate. One that stands for several is narrowed down first."""
        asked: list[str] = []
        groups = namesakes.groups(candidates, self._refused)
        while groups:
            heard, people = groups.pop(0)
            if not (heard.text or self._is_wary or self._is_keying):
                return heard  # an extension, keyed with no slip before it
            reply = await self._narrow(heard, people, asked) if len(people) > 1 else None
            if reply:
                answer, groups = reply, namesakes.groups(self._candidates(reply), self._refused)
            elif len(people) <= _MOST_IN_TURN or not heard.slots:
                for person in people:
                    if await self._confirm(answer, person, people):
                        return person
            else:
                break
        return None

    async def _narrow(
        self, heard: Hypothesis, people: "list[Hypothesis]", asked: "list[str]"
    ) -> "Answer | None":
        """Ask what best parts the namesakes, and failing a reply, what next best does."""
        slots = [person.slots for person in people]
        name = namesakes.shared_name(slots)
        if name and not asked:
            self._lead = self._lead + ["several"] + self._call.speak(name) + ["."]
        while heard.namesakes and not (self._is_keying and len(people) <= _MOST_IN_TURN):
            field = namesakes.best_field(self._call, slots, asked)
            if field is None:
                break
            asked.append(field)
            reply = await self._ask(["ask_" + field], NAMES, {"among": heard.namesakes})
            if _is_likely(reply):
                return reply
        return None

    async def _confirm(self, answer: Answer, entry: Hypothesis, others: "list[Hypothesis]") -> bool:
        """Anything but a yes is a refusal, but only a no is passed on as one."""
        call = self._call
        call.show((entry.text + " " + entry.value).strip() + "?")
        question: Prompt = ["did_you_want"]
        question += _name_or_number(call, entry) + namesakes.details(call, entry, others)
        question.append("?")
        hint = self._is_keying
        for _ in range(2):
            reply = await self._ask(question + ["yes_or_no"] * hint, REPLIES, dict(_ONE_KEY))
            if reply.value in (YES, "1"):
                call.note_confirmation(answer, entry, True)
                return True
            if reply.value in (NO, "2"):
                call.note_confirmation(answer, entry, False)
                self._lead = ["sorry"]
                break
            hint = True
        self._is_wary = True
        self._refused_numbers.append(entry.value)
        if entry.text:
            self._refused.append(entry.entry)
        if len(self._refused_numbers) == _MOST_REFUSALS:
            raise _WantsOperator
        return False

    async def _ask(self, question: "Prompt", name: str, settings: "dict[str, Any]") -> Answer:
        settings["operator"] = True
        if name == NAMES:
            settings["refused"] = tuple(self._refused)
        answer = await self._call.ask(self._lead + question, name, settings)
        self._silences = self._silences + 1 if answer.status == NO_INPUT else 0
        heard = answer.result.alternatives
        is_asked_for = heard and _is_likely(answer) and namesakes.is_operator(heard[0])
        is_keyed = answer.status == KEYS and answer.value == "0"
        if is_asked_for or is_keyed or self._silences == _MOST_SILENCES:
            raise _WantsOperator
        self._lead = []
        if answer.status not in (SPEECH, KEYS):
            self._lead = ["no_input" if answer.status == NO_INPUT else "no_match"]
        return answer
