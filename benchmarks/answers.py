"""Made-up answers to each built-in type, in the varied ways that callers put them.

Each function gives words and their value. None of them reads the grammars.
"""

import calendar
from collections.abc import Callable
from datetime import date as Date  # noqa: N812
from random import Random

from unicode_rbnf import RbnfEngine

type Answer = tuple[str, str]

NUMBERS = RbnfEngine.for_language("en")
OPENINGS = ("um, ", "uh, ", "it's ", "okay, ", "that's ")
CLOSINGS = (" please", ", thanks", ", thank you")
YES = ["yes"] * 4 + "yeah|yep|sure|okay|correct|that's right|yes it is|yes please".split("|")
YES += "yeah, that's right|of course|absolutely|that is correct|yes, that's the one".split("|")
NO = ["no"] * 4 + "nope|no thanks|no, the other one|that's wrong|incorrect|no it isn't".split("|")
NO += "that's not right|no, sorry|not really|no, that's wrong|definitely not".split("|")
NATO = (
    "alpha bravo charlie delta echo foxtrot golf hotel india juliet kilo lima mike november oscar "
    "papa quebec romeo sierra tango uniform victor whiskey x-ray yankee zulu"
).split()
# As a synthesiser must be given them, to say their names.
LETTERS = (
    "A. bee see dee E. eff gee aitch eye jay kay ell em en oh pea cue are ess tea you vee "
    "double-you ex why zee"
).split()


def spelled(number: int, rules: str = "spellout-numbering") -> str:
    return NUMBERS.format_number(number, ruleset_names=[rules]).text.replace("-", " ")


def whole(rng: Random, number: int) -> str:
    text = spelled(number, rng.choice(["spellout-numbering", "spellout-numbering-verbose"]))
    is_plain = rng.random() < 0.7 or not text.startswith(("one hundred", "one thousand"))
    return text if is_plain else "a" + text.removeprefix("one")


def singly(rng: Random, digits: str) -> str:
    zero = rng.choice(["zero", "oh"])
    return " ".join(spelled(int(one)) if one != "0" else zero for one in digits)


def pair(rng: Random, digits: str) -> str:
    return "oh " + singly(rng, digits[1]) if digits[0] == "0" else spelled(int(digits))


def grouped(rng: Random, digits: str) -> str:
    """A group of two to four digits."""
    way = rng.random()
    if digits[1:] in ("00", "000") and digits[0] != "0":
        return spelled(int(digits))
    if way < 0.4:
        return " ".join([singly(rng, digits[: len(digits) % 2]), *_pairs(rng, digits)]).strip()
    if digits[-1] == digits[-2] and way < 0.8:
        return f"{singly(rng, digits[:-2])} double {singly(rng, digits[-1])}".strip()
    return singly(rng, digits)


def _pairs(rng: Random, digits: str) -> list[str]:
    return [pair(rng, digits[at : at + 2]) for at in range(len(digits) % 2, len(digits), 2)]


def figures(rng: Random, count: int) -> str:
    return "".join(rng.choices("0123456789", k=count))


def boolean(rng: Random) -> Answer:
    return (rng.choice(YES), "true") if rng.random() < 0.5 else (rng.choice(NO), "false")


def digits(rng: Random) -> Answer:
    groups = [figures(rng, rng.randint(2, 4)) for _ in range(rng.randint(1, 3))]
    if rng.random() < 0.1:
        groups[-1] = str(rng.randint(1, 9)) + rng.choice(["00", "000"])
    return rng.choice([", ", ", ", " dash "]).join(grouped(rng, g) for g in groups), "".join(groups)


def number(rng: Random) -> Answer:
    size = int(10 ** rng.uniform(0, 6.5))
    size = round(size, -3) if size > 20_000 else size
    text, value = whole(rng, size), str(size)
    if size < 1000 and rng.random() < 0.4:
        decimals = figures(rng, rng.randint(0, 1)) + str(rng.randint(1, 9))
        text, value = f"{text} point {singly(rng, decimals)}", f"{value}.{decimals}"
    if rng.random() < 0.15:
        return f"{rng.choice(['minus', 'negative'])} {text}", f"-{value}"
    return text, value


def currency(rng: Random) -> Answer:
    size, cents, way = int(10 ** rng.uniform(0.31, 3.7)), rng.randint(10, 99), rng.random()
    said, change = whole(rng, size), spelled(cents)
    unit, code = rng.choice([("dollars", "USD")] * 4 + [("euros", "EUR"), ("pounds", "GBP")])
    if way < 0.35:
        return f"{said} {unit}", f"{code}{size}.00"
    if way < 0.65:
        return f"{said} dollars {rng.choice(['and ', ''])}{change} cents", f"USD{size}.{cents}"
    if way < 0.8:
        return f"{said} {unit} {change}", f"{code}{size}.{cents}"
    if way < 0.9:
        return f"{change} cents", f"USD0.{cents}"
    return f"{spelled(size % 98 + 1)} {change}", f"{size % 98 + 1}.{cents}"


def date(rng: Random) -> Answer:
    day = Date.fromordinal(rng.randint(Date(1930, 1, 1).toordinal(), Date(2030, 1, 1).toordinal()))
    month, nth = calendar.month_name[day.month], spelled(day.day, "spellout-ordinal")
    year = f"{spelled(day.year // 100)} {pair(rng, f'{day:%y}')}"
    if 2000 <= day.year < rng.choice([2010, 2020]):
        year = whole(rng, day.year)
    return rng.choice(
        [
            *[(f"{month} {nth}, {year}", f"{day:%Y%m%d}")] * 4,
            *[(f"the {nth} of {month}, {year}", f"{day:%Y%m%d}")] * 2,
            (f"{month} {spelled(day.day)}, {year}", f"{day:%Y%m%d}"),
            (f"{spelled(day.month)}, {spelled(day.day)}, {year}", f"{day:%Y%m%d}"),
            (f"{month} {nth}", f"????{day:%m%d}"),
            (f"{day:%A} the {nth} of {month}", f"????{day:%m%d}"),
            (f"{month} {year}", f"{day:%Y%m}??"),
        ]
    )


def time(rng: Random) -> Answer:
    hour, minute = rng.randint(1, 11), rng.choice([rng.randint(1, 59), 5 * rng.randint(1, 11)])
    said, minutes = spelled(hour), pair(rng, f"{minute:02}")
    half, mark = rng.choice(
        [("", "?"), (" A. M.", "a"), (" P. M.", "p"), (" in the morning", "a")]
        + [(" in the afternoon" if hour < 6 else " in the evening", "p")]
    )
    return rng.choice(
        [
            *[(f"{said} {minutes}{half}", f"{hour:02}{minute:02}{mark}")] * 5,
            *[(f"{said}{half or " o'clock"}", f"{hour:02}00{mark}")] * 2,
            (f"half past {said}{half}", f"{hour:02}30{mark}"),
            (f"ten past {said}{half}", f"{hour:02}10{mark}"),
            (f"quarter to {spelled(hour + 1)}", f"{hour:02}45?"),
            (f"{spelled(hour + 12)} {minutes}", f"{hour + 12}{minute:02}h"),
            rng.choice([("noon", "1200p"), ("midnight", "1200a")]),
        ]
    )


def phone(rng: Random) -> Answer:
    groups = [str(rng.randint(201, 989)), str(rng.randint(201, 989)), figures(rng, 4)]
    groups = rng.choice([groups] * 6 + [groups[1:], ["800", *groups[1:]]])
    text, value = ", ".join(grouped(rng, group) for group in groups), "".join(groups)
    if len(groups) == 3 and rng.random() < 0.15:
        text = f"area code {text}"
    if rng.random() < 0.15:
        extension = str(rng.randint(11, 499))
        return f"{text}, extension {grouped(rng, extension)}", f"{value}x{extension}"
    return text, value


def code(rng: Random) -> Answer:
    places, tail = rng.choices(range(26), k=2), figures(rng, 3)
    ways = [lambda n: LETTERS[n]] * 2 + [
        lambda n: NATO[n],
        lambda n: f"{LETTERS[n]} as in {NATO[n]}",
    ]
    letters = ", ".join(map(rng.choice(ways), places))
    return f"{letters}, {grouped(rng, tail)}", "".join(chr(ord("A") + n) for n in places) + tail


KINDS: dict[str, Callable[[Random], Answer]] = {
    **{kind.__name__: kind for kind in (boolean, digits, number, currency, date, time, phone)},
    "code:AA999": code,
}


def answers(grammar: str, count: int, seed: int = 0) -> list[Answer]:
    """One in six has a word before it, and one in ten a word after."""
    rng, made = Random(seed), []
    for _ in range(count):
        text, value = KINDS[grammar](rng)
        opening = rng.choice(OPENINGS[: 2 if grammar == "boolean" else None])
        closing = rng.choice(CLOSINGS) * (grammar != "boolean")
        made.append(
            (opening * (rng.random() < 1 / 6) + text + closing * (rng.random() < 0.1), value)
        )
    return made
