"""Directories of people, asked for in each way; fillers around words; and spelling."""

import random
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import table
from benchmarks.callers import VOICES, Person, say, staff, write_directory
from benchmarks.recordings import Recordings, recordings
from offhook.result import AMBIGUOUS, MATCH, Result
from offhook.vocabulary import Vocabulary
from offhook_tools.audio import Samples
from offhook_tools.evaluation import mixing
from offhook_tools.evaluation.player import LINES, Lines, Player, Take
from offhook_tools.model import ModelFolder
from offhook_tools.vocabulary import load_vocabulary, vocabulary_of_texts
from offhook_tools.vocabulary.language import read_name_customs

PEOPLE, CALLERS_A_WAY, STRANGERS = 3000, 80, 400
OPENINGS = (
    *("Can I speak to", "I'd like to talk to", "Um,", "Hi, I'm looking for", "Could I have"),
    *("Uh, I need", "Yes, put me through to", "May I please speak with"),
)
CLOSINGS = "please", "thank you", "thanks"
SMALL_DIRECTORY, QUICK_CALLERS, GAP_SAMPLES = 45, 4, 800
WAYS = {
    "First Last": "{first} {surname}",
    "... please": "{first} {surname} please",
    "With a lead-in": "{opening} {first} {surname}",
    "Doctor Last": "Doctor {surname}",
    "By a nickname": "{nickname} {surname}",
    "... in a department": "{first} {surname} in {department}",
    "The surname alone": "{surname}",
}


class Request(NamedTuple):
    voice: str
    text: str
    person: Person


def requests(people: list[Person], way: str) -> list[Request]:
    """Settings were chosen on the odd ones, so only the even ones are published."""
    rng, pattern = random.Random(way), WAYS[way]
    nicknames = dict(line.split()[:2] for line in read_name_customs(ModelFolder()).nicknames)
    fit = [
        one
        for one in people
        if (one.title or "Doctor" not in pattern)
        and (one.first.lower() in nicknames or "nickname" not in pattern)
    ]
    return [
        Request(
            VOICES[index // 2 % len(VOICES)],
            pattern.format(
                **one._asdict(),
                opening=rng.choice(OPENINGS),
                nickname=nicknames.get(one.first.lower(), "").title(),
            ),
            one,
        )
        for index, one in enumerate(rng.sample(fit, CALLERS_A_WAY))
    ]


def strangers(speech: Path, people: list[Person]) -> list[Request]:
    """Pairs of names as common as the staff's, that none of them has."""
    listed = {(one.first, one.surname) for one in people}
    others = [one for one in staff(speech, 2 * STRANGERS, 1) if one[1:3] not in listed]
    return [
        Request(VOICES[index // 2 % len(VOICES)], f"{one.first} {one.surname}", one)
        for index, one in enumerate(others[:STRANGERS])
    ]


def measure(speech: Path, quick: bool, lines: Lines = "even") -> str:
    data = recordings(speech, quick)
    return "\n\n".join(["## People, fillers and spelling", *(part(data, lines) for part in PARTS)])


def directory(model: ModelFolder, people: list[Person]) -> Vocabulary:
    with tempfile.TemporaryDirectory() as folder:
        return load_vocabulary(model, write_directory(people, Path(folder, "staff.csv")))


def reaches(result: Result, person: Person) -> bool:
    return person.extension in [result.value, *(one.value for one in result.choices)]


def _percent(flags: Iterable[bool]) -> str:
    return f"{np.mean(list(flags) or [0]):.1%}"


def _heard(
    data: Recordings, player: Player, asked: list[Request], lines: Lines
) -> list[tuple[Request, Result]]:
    chosen = asked[LINES[lines]][: QUICK_CALLERS if data.quick else None]
    return [(one, player.hear(say(one.voice, one.text))) for one in chosen]


def _ways(data: Recordings, lines: Lines) -> str:
    people, rows = staff(data.speech, PEOPLE), []
    player = Player(data.model, directory(data.model, people), explain=False)
    for way in WAYS:
        heard = _heard(data, player, requests(people, way), lines)
        right = [(reaches(result, one.person), result) for one, result in heard]
        rows.append(
            (
                way,
                _percent(is_right for is_right, _ in right),
                _percent(result.status == AMBIGUOUS for _, result in right),
                _percent(result.sure for ok, result in right if ok and result.status == MATCH),
                sum(result.sure for is_right, result in right if not is_right),
            )
        )
    header = "Asked as", "The answer or a choice", "Ambiguous", "Right matches that are sure"
    return (
        f"### Asking for a person\n\n{PEOPLE:,} made-up staff with US Census names. Callers are "
        "**synthetic**, in two voices that training never heard (Piper's cori and Festival's ked), "
        f"in the telephone band over hiss: {len(heard)} for each way. The target is 95%, and 85% "
        "for a surname alone.\n\n" + table((*header, "Wrong and sure"), rows)
    )


def _strangers(data: Recordings, lines: Lines) -> str:
    people, rows = staff(data.speech, PEOPLE), []
    unlisted, listed = strangers(data.speech, people), requests(people, "First Last")
    few = [one.person for one in listed[LINES[lines]]]
    few += people[: SMALL_DIRECTORY - len(few)]
    for some in few, people:
        names = [f"{one.first} {one.surname}" for one in some]
        kinds = {
            "Directory": directory(data.model, some),
            "Plain list": vocabulary_of_texts(data.model, list(dict.fromkeys(names))),
        }
        for kind, vocabulary in kinds.items():
            player = Player(data.model, vocabulary, explain=False)
            wrong = [result for _, result in _heard(data, player, unlisted, lines)]
            right = [result for _, result in _heard(data, player, listed, lines)]
            rows.append(
                (
                    f"{kind}, {len(some):,}",
                    f"{sum(one.sure for one in wrong)} of {len(wrong)}",
                    _percent(one.status in (MATCH, AMBIGUOUS) for one in wrong),
                    _percent(one.sure for one in right if one.status != AMBIGUOUS),
                )
            )
    header = "Names", "Unlisted and sure", "Unlisted and offered", "Listed and sure"
    return (
        "### People who are not listed\n\nThe same voices say pairs of names as common as the "
        "staff's. The targets are 0.5% of unlisted pairs and 90% of listed ones, leaving out "
        "those that are ambiguous.\n\n" + table(header, rows)
    )


def among_fillers(takes: Sequence[Take]) -> list[Take]:
    """Each gets a lead-in, and every second one a closing too."""
    rng, filled = np.random.default_rng(0), []
    for index, (clip, audio) in enumerate(takes):
        voice = str(rng.choice(VOICES))
        opening, closing = (say(voice, str(rng.choice(some))) for some in (OPENINGS, CLOSINGS))
        parts = [_trimmed(one) for one in (opening, audio, closing)[: 2 + index % 2]]
        joined = np.pad(mixing.join_at_one_level(parts), 3 * GAP_SAMPLES)
        filled.append((clip, joined // 2 + mixing.quiet_line(audio, len(joined), rng) // 4))
    return filled


def _trimmed(audio: Samples) -> Samples:
    span = mixing.speech_span(audio)
    return audio[max(span.start - GAP_SAMPLES, 0) : span.stop + GAP_SAMPLES]


def _wrong(player: Player, takes: Sequence[Take]) -> str:
    firsts = ((clip, player.hear(audio).alternatives[:1]) for clip, audio in takes)
    return _percent(
        [one.text.lower() for one in first] != [clip.text.lower()] for clip, first in firsts
    )


def _fillers(data: Recordings, lines: Lines) -> str:
    rows = []
    for name, size in ("words", 10_000), ("commands", 35), ("commands", 10_000):
        takes = data.takes(name, lines)
        vocabularies = (
            vocabulary_of_texts(data.model, data.texts(size), fillers=one) for one in (False, True)
        )
        bare, default = (Player(data.model, one, explain=False) for one in vocabularies)
        errors = _wrong(bare, takes), _wrong(default, takes), _wrong(default, among_fillers(takes))
        rows.append((f"`{name}`, {size:,}", *errors))
    three = ["yes", "no", "stop"]
    player = Player(data.model, vocabulary_of_texts(data.model, three), explain=False)
    matched = [
        (clip.text in three, player.hear(audio).status == MATCH)
        for clip, audio in data.takes("commands", lines)
    ]
    others, own = (_percent(ok for is_own, ok in matched if is_own == n) for n in (False, True))
    return (
        "### Fillers and lead-ins\n\nFirst-choice error. The words are recorded; the lead-in "
        "before each, and the closing after every second one, are synthetic. The target for "
        "`words` is within 2 points of the bare word.\n\n"
        + table(("Set, entries", "Bare, `--no-fillers`", "Bare", "With fillers"), rows)
        + f"\n\nA list of yes, no and stop accepts {others} of the other `commands` (the target is "
        f"2%), and {own} of its own."
    )


def _spelling(data: Recordings, lines: Lines) -> str:
    rows = []
    for name, file in ("surnames", "surnames.txt"), ("spelled", "people.txt"):
        path = data.speech / "test" / "lists" / file
        vocabulary = load_vocabulary(data.model, path, spelled=True)
        player = Player(data.model, vocabulary, spelled=True, explain=False)
        takes = data.takes(name, lines)
        accepted = _percent(player.hear(audio).status == MATCH for _, audio in takes)
        rows.append((f"`{name}`", len(takes), _wrong(player, takes), accepted))
    return (
        "### Spelling\n\nReal speakers spell a surname, or both names, among 10,000 entries. The "
        "target is 5% wrong; the sets are too small to show that closely.\n\n"
        + table(("Set", "Clips", "First choice wrong", "Accepted"), rows)
    )


PARTS = _ways, _strangers, _fillers, _spelling
