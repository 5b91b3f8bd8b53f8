"""Written forms whose reading depends on what is around them: `5 Av`, `500 mg`, `$4.99`, `9:30`.

They are the `notations` and `tables` of a language's spoken.toml, which explains them.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from itertools import islice, product

from offhook_tools.errors import OffhookError
from offhook_tools.lexicon.customs import CUSTOMS_FILE, Customs

MOST_WAYS = 16  # of one template

# Never within a word or a number, but `500mg` may be split after its digits.
_EDGE = r"(?!(?<=[^\W\d_])[^\W_]|(?<=\d)[.,]?\d)"
_TABLE = re.compile(r"<(\w+)>")
_FIELD = re.compile(r"\{(\d)(?::(\w+))?\}")

Manner = Callable[[str], list[str]]  # gives the ways to read some text


class Notations:
    def __init__(self, customs: Customs, manners: Mapping[str, Manner]) -> None:
        """`manners` are what a field may name besides a table; "" is the usual reading."""
        self._customs, self._manners = customs, manners
        self._readings: dict[tuple[str | None, ...], tuple[str, ...]] = {}

    def split(self, text: str) -> Iterator[str | tuple[str, ...]]:
        """Give the text in pieces, with each notation as the ways to say it."""
        done = 0
        if self._customs.notations and self._may_hold_one(text):
            for found in self._pattern.finditer(text):
                if readings := self._read(found):
                    yield text[done : found.start()]
                    yield readings
                    done = found.end()
        yield text[done:]

    def _may_hold_one(self, text: str) -> bool:
        """Most names cannot, and searching them would slow a large directory's compilation."""
        words = text.lower().replace(",", " ").split()
        if all(word.isalpha() and len(word) > 1 for word in words):
            return len(words) > 1 and not self._keys.isdisjoint(words)
        return True

    @cached_property
    def _keys(self) -> set[str]:
        return set(self._customs.readings).union(*self._customs.tables.values())

    def _read(self, found: re.Match[str]) -> tuple[str, ...]:
        name = found.lastgroup or ""
        groups = found.groups("")[self._pattern.groupindex[name] - 1 :][:10]
        if (key := (name, *groups)) not in self._readings:
            templates = self._customs.notations[int(name[1:])]["said"]
            ways = (way for template in templates for way in self._filled(template, groups))
            self._readings[key] = tuple(dict.fromkeys(ways))
        return self._readings[key]

    def _filled(self, template: str, groups: tuple[str, ...]) -> Iterator[str]:
        fields = [self._ways(groups[int(at)], manner) for at, manner in _FIELD.findall(template)]
        form = _FIELD.sub("{}", template)
        return (form.format(*ways) for ways in islice(product(*fields), MOST_WAYS))

    def _ways(self, typed: str, manner: str) -> list[str]:
        """None, if it is not in the table: then its template does not apply."""
        if not typed:
            return [""]
        if manner in self._manners:
            return self._manners[manner](typed)
        return self._table(manner).get(typed.lower().lstrip("0") or "0", [])

    def _table(self, name: str) -> dict[str, list[str]]:
        if name not in self._customs.tables:
            raise OffhookError(f"{CUSTOMS_FILE} has no table named {name!r}")
        return self._customs.tables[name]

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        def keys(name: re.Match[str]) -> str:
            longest_first = sorted(self._table(name[1]), key=len, reverse=True)
            return f"(?:{'|'.join(map(re.escape, longest_first))})"

        choices = [
            f"(?P<n{at}>{_TABLE.sub(keys, notation['typed'])})"
            for at, notation in enumerate(self._customs.notations)
        ]
        try:
            return re.compile(f"{_EDGE}(?:{'|'.join(choices)}){_EDGE}", re.IGNORECASE)
        except re.PatternError as error:
            raise OffhookError(f"{CUSTOMS_FILE}: a notation's pattern: {error.msg}") from None
