"""What a sentence means: its value and slots, from its words and its compiled tags.

Tags are straight-line code for a stack. A value is a string, a number in thousandths, an object,
or None. An object is flat: `{a: {b: 1}}` has the one key "a.b".
"""

from micropython import const

from offhook.checks import CHECKS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

# The kinds of word. A surplus one is heard only to find out that the caller gave no answer.
PLAIN = const(0)
ENTRY = const(1)
SURPLUS = const(2)
# The kinds of tag, and what their two strings are.
CAPTURE = const(0)  # slot: put the words of the item before it there
LITERAL = const(1)  # slot, text
ENTER = const(2)  # a rule starts, with variables of its own
LEAVE = const(3)  # name, check: it ends, and its value goes by this name, if it passes the check
TEXT = const(4)  # text: push it
NUMBER = const(5)  # decimal: push it
LOAD = const(6)  # variable, property: push it
STORE = const(7)  # pop `out`
OBJECT = const(8)  # push an empty one
PUT = const(9)  # property: pop it, and set it in a copy of the object beneath
EITHER = const(10)  # pop two, and push the first unless it is empty
ADD = const(11)  # or join, unless both are numbers
MULTIPLY = const(12)
# A rule's variables. A name after the last two means that rule's, and none the latest rule's.
OUT, OWN_WORDS, VALUE_OF, WORDS_OF = "out", "words", "$", "@"
_BEGAN = const(0)  # the key of where it began, in the sentence's words and value

ONE = const(1000)
_LARGEST = ONE * 10**18  # a loop can square a number, or double a string, with each word
_LONGEST = const(1024)


class Sentence:
    def __init__(self) -> None:
        self.words: list[str] = []
        self.value = ""
        self.slots: dict[str, str] = {}
        self.phonemes = bytearray()
        self.unreported = bytearray()  # the phonemes of fillers and surplus words
        self.entries = ""  # what tells its lists' entries apart: a value, or else the text
        self.surplus: list[str] = []
        self.weight_cost = 0  # how unlikely the grammar holds its words to be
        self.failed = ""  # the name of a check
        self._depths = bytearray()  # how many tags have yet to capture each word
        self._is_apart = False  # the value's last piece is whole, so a space must follow it
        self._rules: list[dict[object, Any]] = []

    def add_word(self, word: "tuple[int, int, str, str]") -> None:
        kind, depth, text, value = word
        if kind == SURPLUS:
            self.surplus.append(text)
        else:
            self.words.append(text)
            self._depths.append(depth)
        if kind == ENTRY:
            self.entries += (value or text) + "\n"
        if kind == ENTRY or self._is_apart:
            self._add_apart(value, kind == ENTRY)
        else:
            self.value += value

    def run(self, tags: "Iterable[tuple[int, int, str, str]]") -> None:
        stack: list[Any] = []
        try:
            for kind, depth, first, second in tags:
                if kind >= EITHER:
                    right = stack.pop()
                    stack.append(_combined(kind, stack.pop(), right))
                elif kind == ENTER:
                    self._rules.append({_BEGAN: (len(self.words), len(self.value))})
                elif kind == LEAVE:
                    self._leave(first, second)
                elif kind == LOAD:
                    stack.append(self._load(first, second))
                elif kind == TEXT:
                    stack.append(first)
                elif kind == STORE:
                    self._rules[-1][OUT] = stack.pop()
                elif kind == NUMBER:
                    stack.append(_number(first))
                elif kind == OBJECT:
                    stack.append({})
                elif kind == PUT:
                    value = stack.pop()
                    stack.append(_with(stack.pop(), first, value))
                elif kind == LITERAL:
                    self.slots[first] = second
                else:
                    self._capture(first, depth)
        except (ValueError, IndexError):  # no number, or too big; after that, no rule to leave
            self.failed = "arithmetic"

    def _add_apart(self, value: str, is_whole: bool) -> None:
        if value:
            self.value += " " + value if self.value else value
            self._is_apart = is_whole

    def _capture(self, slot: str, depth: int) -> None:
        first, depths = len(self.words), self._depths
        while first and depths[first - 1] >= depth:
            first -= 1
            depths[first] = depth - 1
        if first < len(self.words):
            self.slots[slot] = " ".join(self.words[first:])

    def _load(self, variable: str, name: str) -> "Any":
        rule = self._rules[-1]
        value = rule.get(variable)
        if variable == OWN_WORDS:
            value = rule[_BEGAN][0], len(self.words)
        if isinstance(value, tuple):  # words are joined only when they are wanted
            return " ".join(self.words[value[0] : value[1]])
        if not name:
            return value
        if not isinstance(value, dict):
            return None
        start = name + "."
        inner = {key[len(start) :]: value[key] for key in value if key.startswith(start)}
        return value.get(name, inner or None)

    def _leave(self, name: str, check: str) -> None:
        """A rule that set no `out` has its latest rule's value, its words' values, or its words."""
        rule = self._rules.pop()
        first_word, start = rule[_BEGAN]
        value = rule.get(OUT, rule.get(VALUE_OF))
        if value is None and OUT not in rule:
            value = self.value[start:].strip() or " ".join(self.words[first_word:])
        if check and not CHECKS[check](_text(value)):
            self.failed = check
        self.value = self.value[:start]
        if self._rules:
            caller = self._rules[-1]
            caller[VALUE_OF] = caller[VALUE_OF + name] = value
            caller[WORDS_OF] = caller[WORDS_OF + name] = first_word, len(self.words)
        elif isinstance(value, dict):
            for key in value:
                self.slots[key] = _text(value[key])
        else:
            self._add_apart(_text(value), True)
            if name:
                self.slots[name] = _text(value)


def _combined(kind: int, left: "Any", right: "Any") -> "Any":
    if kind == EITHER:
        return left or right
    if kind == MULTIPLY:
        value: int | str = _number(left) * _number(right) // ONE
    elif isinstance(left, str) or isinstance(right, str):
        value = _text(left) + _text(right)
    else:
        value = _number(left) + _number(right)
    if len(value) > _LONGEST if isinstance(value, str) else abs(value) > _LARGEST:
        raise ValueError
    return value


def _with(old: "Any", name: str, value: "Any") -> "dict[str, Any]":
    start = name + "."
    new = {}
    for key in old if isinstance(old, dict) else ():
        if key != name and not key.startswith(start):
            new[key] = old[key]
    if isinstance(value, dict):
        for key in value:
            new[start + key] = value[key]
    elif value is not None:
        new[name] = value
    if sum(map(len, new)) > _LONGEST:
        raise ValueError
    return new


def _number(value: "Any") -> int:
    if not isinstance(value, str):
        return value if isinstance(value, int) else 0
    whole, _, fraction = value.partition(".")
    return int(whole + (fraction + "000")[:3], 10)


def _text(value: "Any") -> str:
    if not isinstance(value, int):
        return value if isinstance(value, str) else ""
    whole, fraction = divmod(abs(value), ONE)
    text = str(whole) + ("." + str(ONE + fraction)[1:].rstrip("0") if fraction else "")
    return "-" + text if value < 0 else text
