"""Scripted callers of mixed kinds ring the attendant of a large directory, from a public place."""

import random
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from benchmarks import table
from benchmarks.callers import Person, say, staff, write_directory
from benchmarks.people import PEOPLE, WAYS, Request, requests, strangers
from benchmarks.recordings import Recordings
from offhook_tools.audio import SAMPLE_RATE, Samples
from offhook_tools.evaluation.mixing import gain
from offhook_tools.evaluation.places import active_level
from offhook_tools.evaluation.player import LINES, Lines
from offhook_tools.kiosk.file import kiosk_of_list
from offhook_tools.vocabulary import load_vocabulary
from tests.support.conversation import Conversation
from tests.support.telephone import echo_path, keyed

CALLS_A_WAY, KEYING, ASKING_FOR_HELP, UNLISTED = 68, 12, 12, 40
OPERATOR, TALKER_DB, ECHO_LOSS_DB, LEVEL = "0", -30, 20, 2000
INTERRUPTING_SHARE = 0.2
HELP = "Operator", "Operator please", "Can I speak to a person"
BY_KEYS, FOR_HELP, FOR_STRANGERS = "Keys an extension", "Asks for the operator", "Not listed"
KEYPAD = str.maketrans("abcdefghijklmnopqrstuvwxyz", "22233344455566677778889999")


class Outcome(NamedTuple):
    reached: str  # "right", "wrong" or "operator"
    seconds: float
    questions: int


class Switchboard:
    def __init__(self, data: Recordings, lines: Lines) -> None:
        model, self.people = data.model, staff(data.speech, PEOPLE)
        with TemporaryDirectory() as folder:
            names = load_vocabulary(model, write_directory(self.people, Path(folder, "staff.csv")))
        self.line = Conversation(kiosk_of_list(bytes(names.blob.data), model).open(model))
        commands = data.takes("commands", lines)
        self._replies = {
            word: [audio for clip, audio in commands if clip.text == word] for word in ("yes", "no")
        }
        talk = [audio for _, audio in data.takes("sentences", lines)]
        self._talk = np.concatenate([_levelled(one) for one in talk]) * gain(TALKER_DB)

    def ring(self, kind: str, request: Request, seed: int) -> Outcome:
        line, rng = self.line, random.Random(seed)
        line.rng = np.random.default_rng(seed)
        start = rng.randrange(len(self._talk) - 120 * SAMPLE_RATE)
        line.lift(echo_path(ECHO_LOSS_DB, 30, line.rng), background=self._talk[start:])
        interrupts = rng.random() < INTERRUPTING_SHARE
        while line.call.is_active:
            line.reply(
                self._answer(kind, request, rng), rng.uniform(1, 1.5) if interrupts else None
            )
            interrupts = False
        wanted = OPERATOR if kind == FOR_HELP else request.person.extension
        if line.errors or len(line.dialled) != 1:
            raise RuntimeError(f"{request} reached nobody: {line.errors}")
        reached = {OPERATOR: "operator", wanted: "right"}.get(line.dialled[0], "wrong")
        return Outcome(reached, line.connected_at, len(line.questions))

    def _answer(self, kind: str, request: Request, rng: random.Random) -> np.ndarray:
        """The caller knows the name and the department, and understands every question."""
        line, person = self.line, request.person
        if line.is_asking("did_you_want"):
            is_right = line.shown[-1].rstrip("?").split()[-1] == person.extension
            if line.is_asking("yes_or_no"):
                return keyed("1" if is_right else "2")
            return _levelled(rng.choice(self._replies["yes" if is_right else "no"]))
        if kind == FOR_HELP and line.is_asking("key_in"):
            return keyed(OPERATOR)
        if kind == BY_KEYS:
            return keyed(person.extension, off_ms=200)
        if line.is_asking("key_in"):
            return keyed((person.surname + person.first).lower().translate(KEYPAD), off_ms=300)
        answers = {
            "say_again": f"{person.first} {person.surname}",
            "spell": " ".join(f"{letter}," for letter in person.surname.upper()).rstrip(","),
            "ask_first": person.first,
            "ask_surname": person.surname,
            "ask_department": person.department,
        }
        asked = [text for name, text in answers.items() if line.is_asking(name)]
        return _levelled(
            say(request.voice, asked[0] if asked and kind != FOR_HELP else request.text)
        )


def script(speech: Path, people: list[Person]) -> dict[str, list[Request]]:
    """None of these is among the requests on which the recogniser's settings were chosen."""
    kinds = {way: (2 * requests(people, way)[LINES["even"]])[:CALLS_A_WAY] for way in WAYS}
    some = kinds["First Last"]
    kinds[BY_KEYS] = some[:KEYING]
    kinds[FOR_HELP] = [
        _for_nobody(one)._replace(text=HELP[index % len(HELP)])
        for index, one in enumerate(some[:ASKING_FOR_HELP])
    ]
    unlisted = strangers(speech, people)[LINES["even"]][:UNLISTED]
    kinds[FOR_STRANGERS] = list(map(_for_nobody, unlisted))
    return kinds


def _for_nobody(request: Request) -> Request:
    return request._replace(person=request.person._replace(extension=""))


def measure(speech: Path, quick: bool) -> str:
    switchboard = Switchboard(Recordings(speech, False), "even")
    outcomes = {
        kind: [
            switchboard.ring(kind, one, seed)
            for seed, one in enumerate(each[: 2 if quick else None])
        ]
        for kind, each in script(speech, switchboard.people).items()
    }
    unlisted = outcomes.pop(FOR_STRANGERS)
    outcomes["**All of those**"] = [one for each in outcomes.values() for one in each]
    outcomes[FOR_STRANGERS] = unlisted
    header = "Caller", "Calls", "Right", "Wrong", "Operator", "Median time", "Questions"
    return f"""## The attendant

Scripted callers ring the attendant of {PEOPLE:,} people, with the default settings, on a simulated
line whose prompt echoes {ECHO_LOSS_DB} dB down. A recorded talker is {-TALKER_DB} dB down
throughout, and one caller in five speaks over the first prompt. Names are said by two **synthetic**
voices that training never heard, and "yes" and "no" are recordings of people. Each way of asking
has 40 different requests, so most are made twice, against other talk and another echo. A caller
understands every question and knows the whole name and the department, which real ones may not.
The time runs from the call's start to the transfer, without dialling. The targets are 95% right,
0.5% wrong and 12 s.

{table(header, [_row(kind, each) for kind, each in outcomes.items()])}
"""


def _row(kind: str, outcomes: list[Outcome]) -> list[object]:
    counts = Counter(one.reached for one in outcomes)
    return [
        kind,
        len(outcomes),
        *(f"{counts[one] / len(outcomes):.1%}" for one in ("right", "wrong", "operator")),
        f"{np.median([one.seconds for one in outcomes]):.1f} s",
        f"{np.mean([one.questions for one in outcomes]):.1f}",
    ]


def _levelled(samples: Samples) -> np.ndarray:
    return samples * (LEVEL / active_level(samples))
